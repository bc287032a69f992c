"""Writes an indexed MCAP file whose zstd chunks can be read up to any cut.

The mcap library compresses a chunk in one go, so a cut anywhere in it loses all of it. Here each
entry ends a zstd block. Later entries still refer back to earlier ones, and any MCAP reader sees an
ordinary chunk. The records themselves are the library's.
"""

import struct
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from statecast.recording.layout import CHUNK_BYTES, LIBRARY, MAGIC

_INDEX_IN_MEMORY = 2**16  # Bytes.


class _Chunk:
    """The chunk that is being filled."""

    def __init__(self, compressor: zstandard.ZstdCompressor, time: int) -> None:
        self.stream = compressor.compressobj()
        self.blocks: list[bytes] = []
        self.size = self.crc = 0  # Before compression.
        self.start_time = self.end_time = time
        self.offsets: dict[int, list[tuple[int, int]]] = {}  # (time, offset) by channel.

    def add(self, messages: Sequence[records.Message]) -> None:
        for message in messages:
            data = _encode([message])
            self.offsets.setdefault(message.channel_id, []).append((message.log_time, self.size))
            self.size += len(data)
            self.crc = zlib.crc32(data, self.crc)
            self.end_time = message.log_time
            self.blocks.append(self.stream.compress(data))
        self.blocks.append(self.stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))


class ChunkWriter:
    """Messages come in order of time. Nothing is ever written twice, so `file` may be a pipe.

    `file` is open for appending. What it holds already is kept until the first entry comes.
    """

    def __init__(
        self, file: BinaryIO, schemas: Sequence[records.Schema], channels: Sequence[records.Channel]
    ) -> None:
        self._file = file
        self._schemas = schemas
        self._channels = channels
        self._position = 0
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._chunk: _Chunk | None = None
        # It grows for as long as play lasts, so it waits in a file.
        self._chunk_index = tempfile.SpooledTemporaryFile(_INDEX_IN_MEMORY)  # noqa: SIM115
        self._chunk_count = 0
        self._counts: Counter[int] = Counter()
        self._start_time = self._end_time = 0
        self._holds_earlier = file.seekable() and file.tell() > 0
        if not self._holds_earlier:
            self._begin()

    def add(self, messages: Sequence[records.Message]) -> None:
        """Adds one entry: messages that belong together, and stay in one chunk."""
        if self._holds_earlier:
            self._holds_earlier = False
            self._file.truncate(self._file.seek(0))
            self._begin()
        if self._chunk is None:
            self._chunk = _Chunk(self._compressor, messages[0].log_time)
        self._chunk.add(messages)
        if self._chunk.size >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Ends the open chunk and hands it to the operating system."""
        chunk, self._chunk = self._chunk, None
        if chunk is None:
            return
        data = b"".join([*chunk.blocks, chunk.stream.flush()])
        record = records.Chunk(
            compression="zstd",
            data=data,
            message_start_time=chunk.start_time,
            message_end_time=chunk.end_time,
            uncompressed_crc=chunk.crc,
            uncompressed_size=chunk.size,
        )
        start = self._position
        self._write(_encode([record]))
        end = self._position
        index_offsets = {}
        for channel, offsets in chunk.offsets.items():
            index_offsets[channel] = self._position
            self._write(_encode([records.MessageIndex(channel_id=channel, records=offsets)]))
            self._counts[channel] += len(offsets)
        index = records.ChunkIndex(
            chunk_start_offset=start,
            chunk_length=end - start,
            compression="zstd",
            compressed_size=len(data),
            uncompressed_size=chunk.size,
            message_start_time=chunk.start_time,
            message_end_time=chunk.end_time,
            message_index_offsets=index_offsets,
            message_index_length=self._position - end,
        )
        self._chunk_index.write(_encode([index]))
        if not self._chunk_count:
            self._start_time = chunk.start_time
        self._end_time = chunk.end_time
        self._chunk_count += 1

    def finish(self) -> None:
        """Writes the summary, through which readers seek."""
        if self._holds_earlier:
            return
        self.flush()
        self._write(_encode([records.DataEnd(data_section_crc=0)]))
        statistics = records.Statistics(
            attachment_count=0,
            metadata_count=0,
            schema_count=len(self._schemas),
            channel_count=len(self._channels),
            chunk_count=self._chunk_count,
            message_count=self._counts.total(),
            channel_message_counts=self._counts,
            message_start_time=self._start_time,
            message_end_time=self._end_time,
        )
        # The footer's checksum covers the summary and the footer's own earlier fields.
        footer = struct.pack("<BQQQ", Opcode.FOOTER, 20, self._position, 0)
        piece, crc = _encode([*self._schemas, *self._channels, statistics]), 0
        self._chunk_index.seek(0)
        while piece:
            self._write(piece)
            piece, crc = self._chunk_index.read(_INDEX_IN_MEMORY), zlib.crc32(piece, crc)
        self._write(footer + struct.pack("<I", zlib.crc32(footer, crc)) + MAGIC)

    def close(self) -> None:
        self._chunk_index.close()
        self._file.close()

    def _begin(self) -> None:
        header = records.Header(profile="", library=LIBRARY)
        self._write(MAGIC + _encode([header, *self._schemas, *self._channels]))

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        self._position += len(data)


def _encode(items: Iterable[records.McapRecord]) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    data: bytes = builder.end()
    return data
