"""A replay as pieces of a fixed length, which workers draw and a later run need not draw again.

Where the pieces begin does not depend on who draws them, so neither does the result.
"""

import hashlib
import itertools
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version

from statecast import limits
from statecast.arrays import U8
from statecast.media.video import LONGEST_FRAME
from statecast.recording import Recording
from statecast.render.painter import Painter
from statecast.replay.outputs import Output, Slot
from statecast.replay.sheet import MOST_PANELS, draw_sheets, grid
from statecast.replay.staging import Staging, stage
from statecast.replay.timeline import Cue, Span, Survey, cues
from statecast.storage import Location
from statecast.workers import Workers

log = logging.getLogger(__name__)

PIECE_FRAMES = 120

Advance = Callable[[int], object]  # Is told of so many more frames.


@dataclass(frozen=True)
class Replay:
    recording: Location
    output: Output
    span: Span
    survey: Survey
    staging: Staging
    painters: tuple[Painter, ...]
    size: tuple[int, int]  # Of one panel.

    def __post_init__(self) -> None:
        limits.check(len(self.staging.viewpoints) * len(self.painters), MOST_PANELS, "panels")
        factor = self.staging.supersampling
        for width, height in (self.sheet_size, [factor * side for side in self.size]):
            limits.check(max(width, height), limits.FRAME_SIDE, "pixels a side")
            limits.check(width * height, limits.FRAME_PIXELS, "pixels a frame")
        self.output.check()

    @property
    def sheet_size(self) -> tuple[int, int]:
        across, down = grid(len(self.staging.viewpoints), len(self.painters))
        return across * self.size[0], down * self.size[1]


@dataclass(frozen=True)
class _Piece:
    file: Location
    lead: Cue | None
    cues: Sequence[Cue]
    slots: Sequence[Slot]


def run_replay(replay: Replay, workers: Workers, advance: Advance = lambda _: None) -> int:
    """Returns how many frames an earlier run had left ready."""
    absolute = Output(replay.output.file.absolute())
    replay = replace(replay, recording=replay.recording.absolute(), output=absolute)
    folder = _open_folder(replay)
    there = set(folder.children())
    starts: list[tuple[Location, float]] = []
    kept = 0

    def missing() -> Iterator[_Piece]:
        nonlocal kept
        for piece in _pieces(replay, folder):
            starts.append((piece.file, piece.slots[0].seconds))
            if piece.file in there:
                kept += len(piece.cues)
                advance(len(piece.cues))
            else:
                yield piece

    try:
        count = -(-replay.survey.frames // PIECE_FRAMES) - len(there)
        runs: Iterator[list[_Piece]] = ([piece] for piece in missing())
        if any(painter.has_history for painter in replay.painters):
            runs, count = _unbroken(missing()), 1
        is_here = workers.are_here(count)
        tasks = (partial(_draw, replay, run, advance if is_here else None) for run in runs)
        for frames in workers.run(tasks, count):
            advance(0 if is_here else frames)
        replay.output.join(starts, replay.sheet_size)
    except BaseException:
        if not any(piece.exists() for piece, _ in starts):
            folder.remove()
        raise
    folder.remove()
    if absolute.is_stills and (stale := absolute.still(replay.survey.frames)).exists():
        log.warning("%s and any later frames are left from an earlier run", stale)
    return kept


def _open_folder(replay: Replay) -> Location:
    """Its name tells what its pieces were drawn from. Those of other settings are thrown away."""
    settings = repr((version("statecast"), replay.recording.stamp(), replay))
    digest = hashlib.sha256(settings.encode(errors="replace")).hexdigest()[:12]
    name, parent = replay.output.file.name.replace("%", ""), replay.output.file.parent
    folder = parent / f"{name}.{digest}.parts"
    for other in parent.children():
        if other != folder and re.fullmatch(
            rf"{re.escape(name)}\.[0-9a-f]{{12}}\.parts", other.name
        ):
            other.remove()
    folder.make_folder()
    for child in folder.children():
        if not re.fullmatch(r"\d+\.\w+", child.name):  # It was being written.
            child.remove()
    return folder


def _pieces(replay: Replay, folder: Location) -> Iterator[_Piece]:
    every = cues(Recording(replay.recording, on_damage=lambda _: None), replay.span)
    every = itertools.islice(every, replay.survey.frames)  # The file may still be growing.
    last, number, seconds = None, 0, 0.0
    while taken := list(itertools.islice(every, PIECE_FRAMES)):
        lead, slots = last, []
        for cue in taken:
            if last:
                step = cue.seconds - last.seconds
                seconds += min(step, LONGEST_FRAME) if step > 0 else 1 / replay.survey.fps
            slots.append(Slot(number, seconds))
            last, number = cue, number + 1
        yield _Piece(replay.output.piece_in(folder, slots[0].number), lead, taken, slots)


def _unbroken(pieces: Iterator[_Piece]) -> Iterator[list[_Piece]]:
    """The pieces that follow one another, which one stream can draw."""
    numbered = enumerate(pieces)
    runs = itertools.groupby(numbered, lambda n: n[1].slots[0].number - n[0] * PIECE_FRAMES)
    return ([piece for _, piece in run] for _, run in runs)


def _draw(replay: Replay, pieces: Sequence[_Piece], advance: Advance | None) -> int:
    recording, staging = Recording(replay.recording, on_damage=lambda _: None), replay.staging
    every = [cue for piece in pieces for cue in piece.cues]
    shots = stage(recording, staging, pieces[0].lead, every)
    sheets = draw_sheets(
        shots, len(staging.viewpoints), replay.painters, replay.size, staging.supersampling
    )

    def frames(piece: _Piece) -> Iterator[tuple[Slot, U8]]:
        for slot in piece.slots:
            yield slot, next(sheets)
            if advance:
                advance(1)

    for piece in pieces:
        replay.output.write_piece(piece.file, frames(piece), replay.survey.fps)
    return len(every)
