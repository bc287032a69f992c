"""How large an input may be. Past a limit the answer is a refusal, before memory is taken."""

from statecast.errors import InputError

FRAME_SIDE = 8192
FRAME_PIXELS = 7680 * 4320
PARTS = 1_000_000
PROXY_TRIANGLES = 5_000_000
MESSAGE_BYTES = 256 * 2**20
VIEWS = 16
CLIENTS = 32
LAMPS = 1024
DECALS = 1024


def check(count: int, limit: int, what: str) -> None:
    """Refuses `count` of `what` if that is more than `limit`."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}")
