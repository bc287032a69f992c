"""What a recording's channels are called and what they hold. See docs/reference/recordings.md."""

import numpy as np
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BytesValue
from mcap import records

from statecast import limits
from statecast.errors import InputError
from statecast.wire import recording_pb2, wire_pb2

VERSION = 1
VERSION_KEY = "statecast.format"  # In each channel's metadata, which MCAP tools carry along.

UPDATES = "/updates"
CAPTURED = "/captured"
PIXELS = "/captured/pixels"  # One message for each part that followed the last `Captured`.
SETUP = "/setup"
FRAMES = "/frames"
GAPS = "/gaps"
REMAINDERS = "/remainders"
KEYFRAMES = "/keyframes"
KINDS = "/keyframes/kinds"  # Only where they differ from the last keyframe's.
STATE = "/keyframes/state"

MESSAGES: dict[str, type[Message]] = {
    UPDATES: wire_pb2.Update,
    CAPTURED: wire_pb2.Captured,
    PIXELS: BytesValue,
    SETUP: recording_pb2.Setup,
    FRAMES: recording_pb2.Drawn,
    GAPS: recording_pb2.Gap,
    REMAINDERS: recording_pb2.Remainder,
    KEYFRAMES: recording_pb2.Keyframe,
    KINDS: wire_pb2.Update,
    STATE: wire_pb2.Update,
}
CHANNELS = {topic: number for number, topic in enumerate(MESSAGES, 1)}

LIBRARY = "statecast"  # In the header of a file whose chunks are as Statecast laid them out.
NANOSECONDS = 10**9  # Of log time, in a second.
MAGIC = b"\x89MCAP0\r\n"
CHUNK_BYTES = 2**20  # A chunk ends with the first entry that takes it past this.
LARGEST_RECORD = limits.MESSAGE_BYTES + 2 * CHUNK_BYTES


def schemas_and_channels() -> tuple[list[records.Schema], list[records.Channel]]:
    schemas: dict[type[Message], records.Schema] = {}
    channels = []
    for topic, kind in MESSAGES.items():
        if kind not in schemas:
            files = FileDescriptorSet()
            files.file.add().ParseFromString(kind.DESCRIPTOR.file.serialized_pb)  # No imports.
            schemas[kind] = records.Schema(
                id=len(schemas) + 1,
                name=kind.DESCRIPTOR.full_name,
                encoding="protobuf",
                data=files.SerializeToString(),
            )
        channels.append(
            records.Channel(
                id=CHANNELS[topic],
                schema_id=schemas[kind].id,
                topic=topic,
                message_encoding="protobuf",
                metadata={VERSION_KEY: str(VERSION)},
            )
        )
    return list(schemas.values()), channels


def pack_pixels(pixels: bytes, width: int, height: int) -> bytes:
    """Splits pixels into a plane for each of their bytes, and subtracts the row above from each.

    Smooth pictures become mostly zeros, which the chunk's zstd packs several times faster than PNG.
    """
    check_pixels(pixels, width, height)
    planes = np.frombuffer(pixels, np.uint8).reshape(height, width, -1).transpose(2, 0, 1).copy()
    planes[:, 1:] = planes[:, 1:] - planes[:, :-1]
    return planes.tobytes()


def unpack_pixels(packed: bytes, width: int, height: int) -> bytes:
    check_pixels(packed, width, height)
    planes = np.frombuffer(packed, np.uint8).reshape(-1, height, width).copy()
    for row in range(1, height):  # Whole rows at a time: `cumsum` does not vectorise this way.
        planes[:, row] += planes[:, row - 1]
    return np.stack(list(planes), axis=-1).tobytes()


def check_pixels(pixels: bytes, width: int, height: int) -> None:
    if not pixels or len(pixels) not in (3 * width * height, 4 * width * height):
        raise InputError(f"{len(pixels):,} bytes are not a picture of {width}x{height} pixels")
