"""Reads a data set's clips as arrays."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statecast.arrays import F32
from statecast.dataset import layout
from statecast.errors import InputError
from statecast.media.lossless import read_lossless
from statecast.media.video import read_video
from statecast.scene.who import is_meant
from statecast.storage import Location

STREAMS = ("color", *layout.MAPS)
_FIELDS = ("fps", "frames", "categories", "actions", "clips", "lossy_color")  # Of the manifest.

Row = dict[str, Any]  # Of clips.parquet.


class DataSet:
    """A folder that `statecast export` wrote, by path or URL. It holds no open file."""

    def __init__(self, folder: Location | Path | str) -> None:
        layout.require_pyarrow()
        self.folder = Location.of(folder)
        if not (self.folder / layout.MANIFEST).exists():
            raise InputError(f"{folder} is no finished data set: it has no {layout.MANIFEST}")
        self.manifest: dict[str, Any] = (self.folder / layout.MANIFEST).read_json()
        found = self.manifest.get("format") if isinstance(self.manifest, dict) else None
        if found != layout.VERSION:
            raise InputError(
                f"{folder} has data set format {found!r:.20}, and this Statecast reads format "
                f"{layout.VERSION}; upgrade Statecast"
            )
        if missing := [name for name in _FIELDS if name not in self.manifest]:
            raise InputError(f"{folder} is damaged: its {layout.MANIFEST} has no {missing[0]}")
        self.fps: float = self.manifest["fps"]
        self.frames: int = self.manifest["frames"]
        self.categories: list[str] = self.manifest["categories"]  # What `semantic` indexes.
        self.actions: list[str] = self.manifest["actions"]  # The columns of `input`.

    def clips(self, split: str | None = None) -> list[Row]:
        if split is not None and split not in self.manifest["clips"]:
            splits = ", ".join(self.manifest["clips"])
            raise InputError(f"{self.folder} has no split {split!r}; it has {splits}")
        rows = _read_table(self.folder / layout.CLIPS).to_pylist()
        return [row for row in rows if split in (None, row["split"])]

    def table(self, clip: Row, name: str) -> Any:
        """`frames`, `entities` or `boxes`, as a `pyarrow.Table`."""
        return _read_table(self._file(clip, f"{name}.parquet"))

    def video(self, clip: Row, name: str) -> NDArray[Any]:
        """One of `STREAMS`: (T, H, W, 3) for colour, and else (T, H, W)."""
        if name not in STREAMS:
            raise InputError(f"a clip has {', '.join(STREAMS)}, not {name!r}")
        is_color = name == "color"
        file = layout.color_file(self.manifest["lossy_color"]) if is_color else f"{name}.mkv"
        with self._file(clip, file).fetched() as path:
            frames = list(read_video(path) if is_color else read_lossless(path, layout.MAPS[name]))
        if len(frames) != self.frames:
            raise InputError(f"{self._file(clip, file)} has {len(frames)} of {self.frames} frames")
        return np.stack(frames)[:, : clip["height"], : clip["width"]]

    def arrays(self, clip: Row) -> dict[str, NDArray[Any]]:
        """`tick` (T,), `input` (T, actions), and the camera's two matrices, (T, 4, 4) each."""
        columns = self.table(clip, "frames").to_pydict()
        arrays: dict[str, NDArray[Any]] = {"tick": np.array(columns["tick"], np.uint64)}
        arrays["input"] = np.array(columns["input"], np.float32)
        for name in ("world_from_camera", "clip_from_camera"):
            arrays[name] = np.array(columns[name], np.float32).reshape(-1, 4, 4)
        return arrays

    def state(self, clip: Row, names: Sequence[str]) -> F32:
        """(T, names). Each is `WHO.ATTRIBUTE`, and NaN while that is no number or not there."""
        values = np.full((self.frames, len(names)), np.nan, np.float32)
        # A fact's own name may have dots.
        wanted = [
            (name.partition if name.startswith("facts.") else name.rpartition)(".")[::2]
            for name in names
        ]
        # Backwards, so that of several entities the lowest id has the last word.
        for row in reversed(self.table(clip, "entities").to_pylist()):
            for column, (who, attribute) in enumerate(wanted):
                if is_meant(who, row["entity"], row["name"], row["category"]):
                    value = json.loads(row["attributes"]).get(attribute)
                    if isinstance(value, int | float):
                        values[row["frame"], column] = value
        return values

    def check_state(self, names: Sequence[str]) -> None:
        """Refuses a name that is a number in no clip, as a misspelt one would be."""
        missing = list(names)
        for clip in self.clips():
            if not missing:
                break
            unknown = np.isnan(self.state(clip, missing)).all(axis=0)
            missing = [missing[column] for column in np.flatnonzero(unknown)]
        if missing:
            raise InputError(
                f"no clip of {self.folder} has a number for {missing[0]!r:.80}, as WHO.ATTRIBUTE"
            )

    def _file(self, clip: Row, name: str) -> Location:
        return self.folder / str(clip["split"]) / str(clip["clip"]) / name


def _read_table(file: Location) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open() as opened:
        try:
            return pq.ParquetFile(pa.BufferReader(opened.read())).read(use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot read the table {file}: {error}") from None
