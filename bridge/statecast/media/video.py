"""Reads video, and writes H.264 that ordinary players show in the right colours."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from statecast.arrays import U8
from statecast.errors import InputError
from statecast.files import OutputError, atomic_output
from statecast.media.pictures import fitted

_CLOCK = 90_000  # Timestamps a second; every usual frame rate divides it.
LONGEST_FRAME = 3600.0  # Seconds. MP4 holds a frame's duration in 32 bits.
_BT709, _SRGB_TRANSFER = 1, 13  # Code points of ITU-T H.273.


class VideoWriter:
    """An MP4 file, which appears when the `with` block ends well.

    The first frame sets the size, rounded up to even numbers as 4:2:0 video needs. A frame of
    another size is scaled to fit, between black bars. A `repeatable` one is encoded on one thread,
    so that its bytes do not depend on the number of cores.
    """

    def __init__(self, path: Path | str, fps: float = 30.0, *, repeatable: bool = False) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() != ".mp4":
            raise InputError(f"{self.path} does not end in .mp4, the only kind of video written")
        if not 0.01 <= fps <= 1000:
            raise InputError(f"a video has from 0.01 to 1,000 frames a second, not {fps}")
        self.frames = 0
        self._fps, self._repeatable = fps, repeatable
        self._output = ExitStack()
        self._partial = self._output.enter_context(atomic_output(self.path))
        self._container: OutputContainer | None = None
        self._stream: VideoStream | None = None
        self._reformatter = VideoReformatter()
        self._size = (0, 0)  # Width and height, before rounding up.
        self._last_time = math.nan
        self._seconds = 0.0
        self._pts = -1

    def write(self, rgb: U8, time: float | None = None) -> None:
        """Adds an (H, W, 3) sRGB frame at `time` seconds of any clock.

        With no time, or one that is no later than the last, it follows 1 / fps after the last.
        """
        with self._reporting():
            stream = self._stream or self._open(rgb.shape[1], rgb.shape[0])
            frame = self._reformatter.reformat(
                av.VideoFrame.from_ndarray(self._fitted(rgb), format="rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts = self._advance(math.nan if time is None else time)
            frame.time_base = Fraction(1, _CLOCK)
            self._encode(stream, frame)
        self.frames += 1

    def close(self) -> None:
        """Finishes the file and puts it in place."""
        with self._output, self._reporting():
            if not self.frames:
                raise OutputError(self.path, "there are no frames")
            stream, self._stream = self._stream, None
            if stream is not None:
                self._encode(stream, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
        else:
            self._output.__exit__(kind, error, traceback)

    def _open(self, width: int, height: int) -> VideoStream:
        self._size = (width, height)
        container = av.open(str(self._partial), "w", "mp4", options={"movflags": "+faststart"})
        self._output.callback(self._close_container, container)
        rate = Fraction(self._fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "17", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2
        codec.pix_fmt = "yuv420p"
        stream.time_base = codec.time_base = Fraction(1, _CLOCK)
        if self._repeatable:
            codec.thread_count = 1
        codec.max_b_frames = 0  # With uneven times, reordered frames give MP4 a wrong duration.
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc = _SRGB_TRANSFER
        codec.color_range = ColorRange.MPEG
        self._container, self._stream = container, stream
        return stream

    def _close_container(self, container: OutputContainer) -> None:
        with self._reporting():
            container.close()

    def _encode(self, stream: VideoStream, frame: av.VideoFrame | None) -> None:
        assert self._container is not None
        for packet in stream.encode(frame):
            # Only the last frame keeps it; the others last until the next one.
            packet.duration = round(_CLOCK / self._fps)
            self._container.mux(packet)

    def _fitted(self, rgb: U8) -> U8:
        width, height = self._size
        rgb = fitted(rgb, width, height)
        if width % 2 or height % 2:
            rgb = np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        return np.ascontiguousarray(rgb)

    def _advance(self, time: float) -> int:
        step, self._last_time = time - self._last_time, time
        if self.frames:
            self._seconds += min(step, LONGEST_FRAME) if step > 0 else 1 / self._fps
        self._pts = max(round(self._seconds * _CLOCK), self._pts + 1)
        return self._pts

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise OutputError(self.path, error.strerror or str(error)) from error


def join_videos(pieces: Iterable[tuple[Path, float]], output: Path) -> None:
    """Joins like files of `VideoWriter`, each from its time in seconds, without encoding again."""
    stream, last = None, -1
    with av.open(str(output), "w", "mp4", options={"movflags": "+faststart"}) as joined:
        for path, seconds in pieces:
            try:
                piece = av.open(str(path.absolute()))
            except av.FFmpegError as error:
                raise InputError(f"cannot read {path}, so delete it: {error.strerror}") from None
            with piece:
                source = piece.streams.video[0]
                if stream is None:
                    stream = joined.add_stream_from_template(source)
                    stream.time_base = source.time_base
                for packet in piece.demux(source):
                    if packet.pts is not None:
                        last = max(packet.pts + round(seconds * _CLOCK), last + 1)
                        packet.pts = packet.dts = last
                        packet.stream = stream
                        joined.mux(packet)


def read_video(path: Path) -> Iterator[U8]:
    # PyAV's shared one has threads, which a forked process such as a loader's waits on for ever.
    reformatter = VideoReformatter()
    try:
        with av.open(str(path.absolute())) as container:
            if not container.streams.video:
                raise InputError(f"{path} has no video in it")
            for frame in container.decode(video=0):
                yield np.asarray(reformatter.reformat(frame, format="rgb24").to_ndarray(), np.uint8)
    except av.FFmpegError as error:
        raise InputError(f"cannot read the video {path}: {error.strerror}") from None
