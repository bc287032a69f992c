"""The files that a replay writes. Each is made of pieces, which can be written apart."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from statecast.arrays import U8
from statecast.errors import InputError
from statecast.files import OutputError
from statecast.media import gif
from statecast.media.video import VideoWriter, join_videos
from statecast.storage import Location

_NUMBER = re.compile(r"%(0\d{1,2})?d")
_STILLS = (".png", ".jpg", ".jpeg")


class Slot(NamedTuple):
    """A frame's place in the output."""

    number: int
    seconds: float


@dataclass(frozen=True)
class Output:
    """An MP4 file, a GIF, or images whose name has a place for their number."""

    file: Location

    @classmethod
    def of(cls, text: str) -> "Output":
        file = Location.of(text)
        if file.suffix in (".mp4", ".gif"):
            return cls(file)
        if file.suffix in _STILLS:
            name = Path(file.name)
            return cls(
                file
                if _NUMBER.search(file.name)
                else file.parent / f"{name.stem}_%06d{name.suffix}"
            )
        if text.endswith(("/", "\\")) or file.is_folder():
            return cls(file / "%06d.png")
        raise InputError(f"{text} should end in .mp4, .gif, .png or .jpg, or in / for a folder")

    @property
    def is_stills(self) -> bool:
        return self.file.suffix in _STILLS

    def beside(self, word: str) -> "Output":
        name = Path(self.file.name)
        return Output(self.file.parent / f"{name.stem}.{word}{name.suffix}")

    def check(self) -> None:
        """Refuses now what could not be written at the end."""
        if self.is_stills:
            return
        if self.file.is_folder():
            raise OutputError(self.file.url, "it is a folder")
        if self.file.local and not self.file.parent.is_folder():
            raise OutputError(self.file.url, f"the folder {self.file.parent} does not exist")

    def piece_in(self, folder: Location, first: int) -> Location:
        return folder / f"{first:09d}{'.done' if self.is_stills else self.file.suffix}"

    def write_piece(self, piece: Location, frames: Iterable[tuple[Slot, U8]], fps: float) -> None:
        with piece.output() as partial:
            if self.is_stills:
                for slot, rgb in frames:
                    self._write_still(slot.number, rgb)
            elif self.file.suffix == ".gif":
                with partial.open("wb") as file:
                    file.writelines(gif.frame(rgb, slot.number, fps) for slot, rgb in frames)
            else:
                with VideoWriter(partial, fps, repeatable=True) as video:
                    for slot, rgb in frames:
                        video.write(rgb, slot.seconds)

    def join(self, pieces: Sequence[tuple[Location, float]], size: tuple[int, int]) -> None:
        """Takes each piece with the time at which it starts."""

        def fetched() -> Iterator[tuple[Path, float]]:
            for piece, seconds in pieces:
                with piece.fetched() as path:
                    yield path, seconds

        if self.is_stills:
            return
        with self.file.output() as partial:
            if self.file.suffix == ".mp4":
                join_videos(fetched(), partial)
                return
            with partial.open("wb") as file:
                file.write(gif.opening(*size))
                file.writelines(path.read_bytes() for path, _ in fetched())
                file.write(gif.ENDING)

    def still(self, number: int) -> Location:
        return self.file.parent / _NUMBER.sub(lambda found: found[0] % number, self.file.name)

    def _write_still(self, number: int, rgb: U8) -> None:
        with self.still(number).output() as partial:
            Image.fromarray(rgb).save(partial, quality=95, compress_level=3)
