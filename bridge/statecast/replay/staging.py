"""Turns cues into the shots of each viewpoint."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from statecast.recording import Moment, Recording
from statecast.render.contract import Shot
from statecast.replay.blending import blend_cameras, blend_scenes, poses_in
from statecast.replay.cameras import Rig
from statecast.replay.edits import Editor, Edits
from statecast.replay.timeline import Cue
from statecast.scene.camera import Camera
from statecast.scene.snapshot import Event


@dataclass(frozen=True)
class Viewpoint:
    view: int | None = None  # None is the one that sets the pace.
    rig: Rig | None = None  # In place of that view's camera.


@dataclass(frozen=True)
class Staging:
    viewpoints: tuple[Viewpoint, ...] = (Viewpoint(),)
    edits: Edits = field(default_factory=Edits)
    size: tuple[int, int] | None = None  # None is each view's own.
    supersampling: int = 1


def stage(
    recording: Recording, staging: Staging, lead: Cue | None, cues: Sequence[Cue]
) -> Iterator[list[tuple[Shot, bool] | None]]:
    """For each cue and viewpoint, a shot and whether it follows a cut; None if it has no camera.

    Previous poses and events reach back to the frame before, which for the first is `lead`.
    """
    moments, editor = recording.since_index((lead or cues[0]).update), Editor(staging.edits)
    ahead: list[Moment] = []  # From the present moment on, as far as they have been read.
    before, reached = None, -1
    for cue in [lead, *cues] if lead else cues:
        events: list[Event] = []
        cut_views: set[int] = set()
        while not ahead or ahead[-1].index < max(cue.update, cue.towards):
            ahead.append(next(moments))
        for moment in ahead:
            if reached < moment.index <= cue.update:
                events += moment.events
                cut_views.update(view.id for view in moment.entry.update.views if view.cut)
        ahead, reached = [each for each in ahead if each.index >= cue.update], cue.update
        now, then = ahead[0], ahead[-1]
        scene, time = now.scene, now.state.time
        if cue.share:
            scene = blend_scenes(scene, then.scene, cue.share, then.time - now.time)
            time += cue.seconds - now.time
        scene = editor.apply(scene)
        previous, before = poses_in(scene, scene if cue.cut or not before else before), scene
        if cue is lead:
            continue
        shots: list[tuple[Shot, bool] | None] = []
        for viewpoint in staging.viewpoints:
            view = cue.view if viewpoint.view is None else viewpoint.view
            if view not in now.state.views:
                shots.append(None)
                continue
            camera = _recorded_camera(view, now, then, cue.share)
            if viewpoint.rig:
                camera = viewpoint.rig.camera(scene, cue.seconds, camera)
            shot = Shot(scene, _sized(camera, staging), now.tick, time, previous, tuple(events))
            shots.append((shot, cue.cut or view in cut_views))
        yield shots


def _recorded_camera(view: int, now: Moment, then: Moment, share: float) -> Camera:
    camera = now.state.camera(view)
    if share and any(each.id == view and not each.cut for each in then.entry.update.views):
        return blend_cameras(camera, then.state.camera(view), share, then.time - now.time)
    return camera


def _sized(camera: Camera, staging: Staging) -> Camera:
    if staging.size and staging.size != (camera.width, camera.height):
        camera = camera.reframed(*staging.size)
    factor = staging.supersampling
    return camera.resized(factor * camera.width, factor * camera.height) if factor > 1 else camera
