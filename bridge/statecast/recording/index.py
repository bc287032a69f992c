"""Where a recording's keyframes are: from MCAP's summary, or else by stepping over the chunks."""

import io
import struct
import zlib
from array import array
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Header

from statecast.recording import layout
from statecast.recording.chunk_reader import RECORD, DamageError, check_length

_FOOTER = struct.Struct("<BQQQI8s")  # Opcode, length, the summary's start, unused, CRC, magic.
_CHUNK_INDEX = struct.Struct("<Q8xQ8xI")  # Start time, offset, bytes of its channels' offsets.
_CHANNEL_OFFSET = struct.Struct("<H8x")
_PIECE = 2**16
_UNSOUND = (DamageError, McapError, struct.error, UnicodeError)


@dataclass
class Index:
    """One row a keyframe. A file that another tool has rewritten has none."""

    channels: dict[int, Channel] = field(default_factory=dict)
    times: "array[int]" = field(default_factory=lambda: array("Q"))  # Log time.
    offsets: "array[int]" = field(default_factory=lambda: array("Q"))  # Of its chunk.
    kinds: "array[int]" = field(default_factory=lambda: array("Q"))  # Of the chunk with its kinds.
    _last_kinds: int = 0

    def note(self, time: int, offset: int, channel_ids: list[int]) -> None:
        topics = [self.channels[key].topic for key in channel_ids if key in self.channels]
        if layout.KINDS in topics:
            self._last_kinds = offset
        if layout.STATE in topics and self._last_kinds:
            self.times.append(time)
            self.offsets.append(offset)
            self.kinds.append(self._last_kinds)


def read_index(file: BinaryIO) -> Index:
    """Damage is not reported here: whoever reads on will come to it."""
    index = Index()
    with suppress(*_UNSOUND):
        size = file.seek(0, io.SEEK_END)
        file.seek(len(layout.MAGIC))
        opcode, length = _head(file)
        if opcode != Opcode.HEADER or Header.read(_body(file, length)).library != layout.LIBRARY:
            return index
        start = file.tell()
        _walk(file, _summary_start(file, size) or start, size, index)
    return index


def _summary_start(file: BinaryIO, size: int) -> int | None:
    file.seek(max(size - _FOOTER.size, 0))
    opcode, _, start, _, crc, magic = _FOOTER.unpack(file.read(_FOOTER.size))
    end, found = size - len(magic) - 4, 0
    if opcode != Opcode.FOOTER or magic != layout.MAGIC or not 0 < start < end:
        return None
    file.seek(start)
    for place in range(start, end, _PIECE):
        found = zlib.crc32(file.read(min(_PIECE, end - place)), found)
    return int(start) if found == crc else None


def _walk(file: BinaryIO, place: int, size: int, index: Index) -> None:
    """Reads either the summary or the data before it. In the data, indices follow their chunk."""
    time, offset, channel_ids = 0, 0, list[int]()
    try:
        while place < size:
            file.seek(place)
            opcode, length = _head(file)
            if opcode == Opcode.CHUNK_INDEX:
                body = file.read(length)
                start, chunk, count = _CHUNK_INDEX.unpack_from(body)
                pairs = body[_CHUNK_INDEX.size :][:count]
                index.note(start, chunk, [key for (key,) in _CHANNEL_OFFSET.iter_unpack(pairs)])
            elif opcode == Opcode.CHUNK:
                index.note(time, offset, channel_ids)
                offset, channel_ids = place, []
                (time,) = struct.unpack("<Q", file.read(8))
            elif opcode == Opcode.MESSAGE_INDEX:
                channel_ids += struct.unpack("<H", file.read(2))
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(_body(file, length))
                index.channels[channel.id] = channel
            elif opcode not in (Opcode.SCHEMA, Opcode.STATISTICS):
                return
            place += RECORD.size + length
    finally:
        index.note(time, offset, channel_ids)


def _head(file: BinaryIO) -> tuple[int, int]:
    opcode, length = RECORD.unpack(file.read(RECORD.size))
    check_length(length)
    return opcode, length


def _body(file: BinaryIO, length: int) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(file.read(length)))
