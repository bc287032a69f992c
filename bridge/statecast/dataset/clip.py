"""Writes one clip: its videos, its tables and, last of all, its row."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from statecast.dataset import layout
from statecast.dataset.captions import Sightings, fill_slots, slot_caption
from statecast.dataset.scanning import picture_of
from statecast.dataset.selection import Pick
from statecast.dataset.tables import Step, write_tables
from statecast.errors import InputError, StatecastError
from statecast.media.lossless import lossless_video
from statecast.media.video import VideoWriter
from statecast.recording import Moment, Recording
from statecast.recording.replay import draw_shots
from statecast.render.contract import Frame, Shot
from statecast.render.painter import Painter
from statecast.render.scaling import stretched
from statecast.replay.blending import poses_in
from statecast.scene.snapshot import Event
from statecast.storage import Location

ROW = "clip.json"
# Motion adds up over the ticks of a frame. Of other input, the strongest counts.
_SUMMED = "mouse/"


@dataclass(frozen=True)
class Style:
    """What all clips of a data set share."""

    fps: float
    size: tuple[int, int] | None  # None is each recording's own.
    painter: Painter
    lossy_color: bool
    categories: tuple[str, ...]  # Entry 0 is background.
    actions: tuple[str, ...]


def write_clip(pick: Pick, style: Style, folder: Location) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        steps, sightings = _write_videos(pick, style, scratch)
        write_tables(scratch, steps, style.actions)
        folder.make_folder()
        for path in sorted(scratch.iterdir()):
            with (folder / path.name).output() as partial:
                shutil.copyfile(path, partial)
    slots, first = fill_slots(steps, sightings), steps[0]
    row: dict[str, Any] = {
        "first_tick": first.shot.tick,
        "seconds": first.seconds,
        "width": first.shot.camera.width,
        "height": first.shot.camera.height,
        "events": sorted({event.name for step in steps for event in step.shot.events}),
        "slots": slots,
        "slot_caption": slot_caption(slots),
        "semantic_caption": None,
    }
    (folder / ROW).write_json(row)


def _write_videos(pick: Pick, style: Style, folder: Path) -> tuple[list[Step], Sightings]:
    moments = _moments(pick)
    sightings, index = Sightings(), {name: row for row, name in enumerate(style.categories)}
    steps: list[Step] = []
    with ExitStack() as stack:
        path = folder / layout.color_file(style.lossy_color)
        write_color = (
            stack.enter_context(VideoWriter(path, style.fps, repeatable=True)).write
            if style.lossy_color
            else stack.enter_context(lossless_video(path, style.fps))
        )
        writers = {
            name: stack.enter_context(lossless_video(folder / f"{name}.mkv", style.fps))
            for name in layout.MAPS
        }
        for step, frame in (_photographed if pick.pictured else _drawn)(pick, style, moments):
            maps = replace(step.shot).maps  # On a copy, which does not keep them.
            ours = np.array([0, *map(index.__getitem__, maps.categories[1:])])
            write_color(frame.rgb)
            writers["depth"](np.asarray(maps.depth if frame.depth is None else frame.depth, "<f4"))
            writers["identity"](maps.identity)
            writers["semantic"](ours.astype(np.uint32)[maps.semantic])
            writers["direction"](maps.direction)
            writers["box_depth"](maps.depth)
            sightings.take(maps)
            steps.append(step)
    return steps, sightings


def _moments(pick: Pick) -> Iterator[tuple[Moment, Step]]:
    """Each frame's moment, and its step as the recorded camera sees it."""
    wanted, before = set(pick.indices), None
    events: list[Event] = []
    held: dict[str, float] = {}
    for moment in Recording(pick.recording, on_damage=lambda _: None).since_index(pick.lead):
        scene = moment.scene
        events += moment.events
        for name, strength in scene.input.items():
            old = held.get(name, 0.0)
            held[name] = old + strength if name.startswith(_SUMMED) else max(old, strength, key=abs)
        if moment.index in wanted:
            camera, previous = moment.state.camera(pick.view), poses_in(scene, before or scene)
            shot = Shot(scene, camera, moment.tick, moment.state.time, previous, tuple(events))
            yield moment, Step(shot, moment.time, held)
            events, held, before = [], {}, scene
        if moment.index == pick.indices[-1]:
            return
    raise StatecastError(f"{pick.recording} has changed since the export began")


def _photographed(
    pick: Pick, style: Style, moments: Iterable[tuple[Moment, Step]]
) -> Iterator[tuple[Step, Frame]]:
    for moment, step in moments:
        capture = picture_of(moment.entry, pick.view)
        assert capture is not None
        picture = capture.picture(moment.state)
        assert picture.rgb is not None
        camera = picture.shot.camera
        width, height = style.size or (camera.width, camera.height)
        if abs(width * camera.height / (height * camera.width) - 1) > 0.02:
            raise InputError(
                f"the pictures in {pick.recording} are {camera.width}x{camera.height}, "
                f"and {width}x{height} has another shape"
            )
        frame = stretched(Frame(moment.tick, camera, picture.rgb, picture.depth), width, height)
        yield replace(step, shot=replace(step.shot, camera=frame.camera)), frame


def _drawn(
    pick: Pick, style: Style, moments: Iterable[tuple[Moment, Step]]
) -> Iterator[tuple[Step, Frame]]:
    steps = [step for _, step in moments]
    if style.size:
        for number, step in enumerate(steps):
            camera = step.shot.camera.reframed(*style.size)
            steps[number] = replace(step, shot=replace(step.shot, camera=camera))
    shots = ((replace(step.shot), False) for step in steps)
    frames = (frame for frame, _ in draw_shots(shots, style.painter.open_stream()))
    for step in steps:
        if (frame := next(frames, None)) is None or frame.tick != step.shot.tick:
            raise StatecastError(f"the renderer gave no frame for tick {step.shot.tick}")
        yield step, stretched(frame, step.shot.camera.width, step.shot.camera.height)
