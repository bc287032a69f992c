"""How large an input may be. Past a limit the answer is a refusal, before memory is taken."""

from statecast.errors import InputError

FRAME_SIDE = 8192
FRAME_PIXELS = 7680 * 4320
PARTS = 1_000_000
PROXY_TRIANGLES = 5_000_000
MESSAGE_BYTES = 256 * 2**20
MESSAGE_ITEMS = 10_000_000  # Inner messages and entries of lists, each up to 100 bytes when parsed.
VIEWS = 16
CLIENTS = 32
LAMPS = 1024
DECALS = 1024
ENTITIES = 1_000_000
KINDS = 1_000_000  # In one connection, as are categories.
CATEGORIES = 1_000_000
PROXY_VERTICES = 3 * PROXY_TRIANGLES
JOINTS = 4096  # Of one skin, whose triangles and vertices count as a proxy's do.
JOINTS_A_VERTEX = 8
SURFACES = 256  # Of one skin.
NAME_CHARACTERS = 1024
TEXT_CHARACTERS = 65_536  # An attribute's value.
ATTRIBUTES = 1024  # Of one entity or event; also a renderer's options.
RELATIONS = 1024  # Of one entity.
RELATION_TARGETS = 65_536
EVENTS = 16_384  # In one update, and kept for a view's next shot.
ACTIONS = 1024
GREETING_BYTES = 2**20  # A message from a client that has not been welcomed.
PROJECT_BYTES = 16 * 2**20  # A project.godot.
LOCKSTEP_ORDERS = 64  # Waiting to be drawn, for one client.
MAGNITUDE = 1e12  # Of a number in a light or a camera. Its cube still fits a float32.


def check(count: int, limit: int, what: str) -> None:
    """Refuses `count` of `what` if that is more than `limit`."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}")
