"""Builds a data set. A run that is interrupted leaves whole clips, which the next one keeps."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import pyarrow as pa

from statecast.chat.contract import Chat
from statecast.dataset import layout
from statecast.dataset.captions import PICTURES, semantic_caption
from statecast.dataset.clip import ROW, Style, write_clip
from statecast.dataset.layout import EPISODES
from statecast.dataset.planning import Plan, Wishes, plan_clips
from statecast.dataset.scanning import scan_recording
from statecast.dataset.tables import write_table
from statecast.errors import InputError
from statecast.files import OutputError
from statecast.media.video import read_video
from statecast.render.painter import Painter
from statecast.storage import Location
from statecast.workers import Result, Task, Workers

_UNFINISHED = "unfinished.json"

# Takes a verb and a total, and gives a function that counts towards it.
Meter = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
Episode = Callable[[Location], object]  # Writes a recording there. It must survive pickling.

_CLIPS = pa.schema(
    dict.fromkeys(("clip", "split", "recording", "label", "color"), pa.string())
    | {
        "first_tick": pa.uint64(),
        "seconds": pa.float64(),
        "width": pa.int32(),
        "height": pa.int32(),
    }
    | {"events": pa.list_(pa.string())}
    | dict.fromkeys(("slots", "slot_caption", "semantic_caption"), pa.string())
)


@contextmanager
def _unmetered(verb: str, total: int) -> Iterator[Callable[[int], object]]:
    yield lambda _: None


@dataclass(frozen=True)
class Export:
    folder: Location
    wishes: Wishes
    painter: Painter
    workers: Workers
    size: tuple[int, int] | None = None
    lossy_color: bool = False
    chat: Chat | None = None  # It is asked from this process, so that its key stays here.
    meter: Meter = _unmetered
    game: Mapping[str, Any] | None = None  # The keys, actions and HUD of a lone world program.

    def run(
        self, recordings: Sequence[Location], episodes: Mapping[str, Episode] | None = None
    ) -> dict[str, Any]:
        """`episodes` are by a file name that tells what each is made from. Returns the manifest."""
        was_there = self._claim()
        try:
            played = self._play(episodes or {})
            plan = self._plan([*(each.absolute() for each in recordings), *played])
            self._write_clips(plan)
        except InputError:
            if not any(self._holds_anything(name) for name in (EPISODES, *layout.SPLITS)):
                for child in self.folder.children() if was_there else [self.folder]:
                    child.remove()
            raise
        manifest = self._manifest(plan, self._write_rows(plan))
        (self.folder / layout.MANIFEST).write_json(manifest)
        (self.folder / _UNFINISHED).remove()
        return manifest

    def _claim(self) -> bool:
        """Only a folder that is new, empty or an unfinished export is written into."""
        was_there, names = self.folder.exists(), {child.name for child in self.folder.children()}
        if was_there and not self.folder.is_folder():
            raise OutputError(self.folder.url, "it is not a folder")
        if names and _UNFINISHED not in names:
            holds = "a data set" if layout.MANIFEST in names else "other files"
            raise OutputError(self.folder.url, f"it holds {holds}; name a new folder")
        self.folder.make_folder()
        if not names:
            (self.folder / _UNFINISHED).write_json("")
        return was_there

    def _holds_anything(self, name: str) -> bool:
        return bool((self.folder / name).children())

    def _each(self, verb: str, tasks: Sequence[Task[Result]], done: int = 0) -> list[Result]:
        results = []
        with self.meter(verb, done + len(tasks)) as advance:
            advance(done)
            for result in self.workers.run(tasks, len(tasks)):
                results.append(result)
                advance(1)
        return results

    def _play(self, episodes: Mapping[str, Episode]) -> list[Location]:
        folder = self.folder.absolute() / EPISODES
        if episodes:
            folder.make_folder()
            there = {child.name for child in folder.children()}
            tasks = [partial(play, folder / k) for k, play in episodes.items() if k not in there]
            self._each("Playing episodes", tasks, len(episodes) - len(tasks))
        _keep_only(folder, episodes)
        return [folder / name for name in episodes]

    def _plan(self, recordings: Sequence[Location]) -> Plan:
        view, labels = self.wishes.view, self.wishes.labels
        tasks = [partial(scan_recording, each, view, labels) for each in dict.fromkeys(recordings)]
        scans = {scan.recording: scan for scan in self._each("Reading recordings", tasks)}
        return plan_clips([scans[each] for each in dict.fromkeys(recordings)], self.wishes)

    def _write_clips(self, plan: Plan) -> None:
        folder = self.folder.absolute()
        style = Style(
            plan.fps, self.size, self.painter, self.lossy_color, plan.categories, plan.actions
        )
        settings = repr((version("statecast"), style, self.wishes.frames, self.wishes.view))
        settings += repr(self.wishes.pictured)
        digest = hashlib.sha256(settings.encode(errors="replace")).hexdigest()
        is_same = (folder / _UNFINISHED).read_json() == digest
        tasks = []
        for split in layout.SPLITS:
            picks = {pick.name: pick for pick in plan.picks.get(split, ())}
            _keep_only(folder / split, picks if is_same else ())
            for name, pick in picks.items():
                if not (folder / split / name / ROW).exists():
                    tasks.append(partial(write_clip, pick, style, folder / split / name))
        (folder / _UNFINISHED).write_json(digest)
        self._each("Writing clips", tasks, sum(map(len, plan.picks.values())) - len(tasks))

    def _write_rows(self, plan: Plan) -> list[dict[str, Any]]:
        files = [ROW, layout.color_file(self.lossy_color), *(f"{n}.mkv" for n in layout.MAPS)]
        files += [f"{name}.parquet" for name in layout.TABLES]
        picks, rows = [(split, p) for split, each in plan.picks.items() for p in each], []
        with self.meter("Captioning" if self.chat else "Listing clips", len(picks)) as advance:
            for split, pick in picks:
                _keep_only(folder := self.folder / split / pick.name, files)
                row = self._captioned(folder)
                color = "engine" if pick.pictured else self.painter.renderer
                row |= {"clip": pick.name, "split": split, "label": pick.label, "color": color}
                row |= {"recording": pick.recording.name, "slots": json.dumps(row["slots"])}
                rows.append(row)
                advance(1)
        with (self.folder / layout.CLIPS).output() as path:
            write_table(pa.Table.from_pylist(rows, _CLIPS), path)
        return rows

    def _captioned(self, folder: Location) -> dict[str, Any]:
        row: dict[str, Any] = (folder / ROW).read_json()
        if self.chat and row["semantic_caption"] is None:
            shown = set(np.linspace(0, self.wishes.frames - 1, PICTURES).round().tolist())
            with (folder / layout.color_file(self.lossy_color)).fetched() as path:
                pictures = [rgb for frame, rgb in enumerate(read_video(path)) if frame in shown]
            row["semantic_caption"] = semantic_caption(self.chat, pictures, row["slots"])
            (folder / ROW).write_json(row)
        return row

    def _manifest(self, plan: Plan, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
        labels = {split: Counter[str]() for split in plan.picks}
        for row in rows:
            labels[row["split"]][row["label"]] += 1
        return {
            "format": layout.VERSION,
            "fps": plan.fps,
            "frames": self.wishes.frames,
            "lossy_color": self.lossy_color,
            "categories": list(plan.categories),
            "actions": list(plan.actions),
            "clips": {split: dict(sorted(each.items())) for split, each in labels.items()},
            "left_out_for_balance": plan.left_out,
            "recordings": plan.recordings,
            **({"game": self.game} if self.game else {}),
        }


def _keep_only(folder: Location, names: Collection[str]) -> None:
    """What else is there was left by a worker that died, or by a run with other settings."""
    for child in folder.children():
        if child.name not in names:
            child.remove()
    if not names:
        folder.remove()
