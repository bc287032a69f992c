"""Reads the messages of an MCAP file from its start or from a chunk, as far as it is sound.

It needs no index, and takes the whole messages out of a chunk that was cut short. No length in the
file is believed before it has been held against a limit.
"""

import io
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel

from statecast.recording.layout import LARGEST_RECORD, MAGIC

RECORD = struct.Struct("<BQ")  # Opcode, length.
_CHUNK = struct.Struct("<16xQII")  # Uncompressed size, its CRC, length of the compression's name.
_MESSAGE = struct.Struct("<H4xQ8x")  # Channel, log time.


class DamageError(Exception):
    """The file cannot be read past this point. The message says why."""


def read_messages(
    file: BinaryIO, known: Mapping[int, Channel] | None = None
) -> Iterator[tuple[Channel, int, bytes]]:
    """Each message's channel, log time and data. Raises `DamageError` after the last sound one.

    `file` stands at a record, and `known` has the channels that were declared before it.
    """
    channels = dict(known or {})
    try:
        for opcode, body in _file_records(file):
            if opcode == Opcode.CHANNEL:
                channel = Channel.read(ReadDataStream(io.BytesIO(body)))
                channels[channel.id] = channel
            elif opcode == Opcode.MESSAGE:
                channel_id, time = _MESSAGE.unpack_from(body)
                if channel_id not in channels:
                    raise DamageError("a message belongs to no channel")
                yield channels[channel_id], time, body[_MESSAGE.size :]
    except (struct.error, UnicodeError, McapError, zstandard.ZstdError) as error:
        raise DamageError("a record is malformed") from error


def _file_records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    for opcode, body, whole in _records(file):
        if opcode == Opcode.CHUNK:
            inner = _records(io.BytesIO(_decompress(body, whole)))
            yield from ((code, content) for code, content, complete in inner if complete)
        elif whole:
            yield opcode, body
            if opcode == Opcode.FOOTER and file.read(len(MAGIC)) == MAGIC:
                return
    raise DamageError("it is cut short")


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes, bool]]:
    """Each record's opcode and body, and whether all of the body is there."""
    while len(head := file.read(RECORD.size)) == RECORD.size:
        opcode, length = RECORD.unpack(head)
        check_length(length)
        body = file.read(length)
        yield opcode, body, len(body) == length


def _decompress(chunk: bytes, whole: bool) -> bytes:
    try:
        size, crc, name_length = _CHUNK.unpack_from(chunk)
        start = _CHUNK.size + name_length + 8
        (length,) = struct.unpack_from("<Q", chunk, start - 8)
    except struct.error:
        if whole:
            raise
        return b""
    check_length(size)
    compression, data = chunk[_CHUNK.size : start - 8], chunk[start : start + length]
    complete = whole or len(data) == length
    if compression == b"zstd":
        reader = zstandard.ZstdDecompressor().stream_reader(data)
        pieces, left = [], size
        while left and (piece := reader.read(left)):
            pieces.append(piece)
            left -= len(piece)
        data = b"".join(pieces)
    elif compression:
        raise DamageError("a chunk has a compression other than zstd")
    if complete and (len(data) != size or crc not in (0, zlib.crc32(data))):
        raise DamageError("a chunk fails its checksum")
    return data


def check_length(length: int) -> None:
    if length > LARGEST_RECORD:
        raise DamageError(f"a record of {length:,} bytes is past the limit of {LARGEST_RECORD:,}")
