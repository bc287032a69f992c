"""Holds what a person asked for against the recording, before anything is drawn."""

from collections.abc import Sequence
from dataclasses import replace

from statecast.errors import InputError
from statecast.media import gif
from statecast.recording import Recording
from statecast.recording.sightings import first_sighting
from statecast.render.painter import Painter
from statecast.replay.cameras import read_rig
from statecast.replay.edits import Edits
from statecast.replay.job import Replay
from statecast.replay.outputs import Output
from statecast.replay.staging import Staging, Viewpoint
from statecast.replay.timeline import Span, cues, survey


def plan_replay(
    recording: Recording,
    output: Output,
    span: Span,
    painters: Sequence[Painter],
    *,
    views: Sequence[int] = (),
    cameras: Sequence[str] = (),
    edits: Edits | None = None,
    size: tuple[int, int] | None = None,
    supersampling: int = 1,
) -> Replay:
    """`cameras` take the place of the first view, and the other `views` stand beside them."""
    if output.file.suffix == ".gif":
        span = replace(span, fps=span.fps or gif.USUAL_FPS)
        if span.fps and span.fps > gif.MOST_FPS:
            raise InputError(f"a GIF has at most {gif.MOST_FPS} frames a second, not {span.fps:g}")
    found, edits = survey(recording, span), edits or Edits()
    recording = Recording(recording.location, on_damage=lambda _: None)  # It has been told.
    for view in views[1:]:
        if next(cues(recording, replace(span, view=view)), None) is None:
            raise InputError(f"no tick of {recording.location} has a camera for view {view}")
    for who in (*edits.hidden, *(who for who, _ in edits.categories)):
        first_sighting(recording, who)
    opening = next(recording.since_index(found.first.update)).shot(found.first.view)
    rigs = [read_rig(text, recording, opening, found.first.seconds) for text in cameras]
    viewpoints = (*(Viewpoint(rig=rig) for rig in rigs or [None]), *map(Viewpoint, views[1:]))
    return Replay(
        recording=recording.location,
        output=output,
        span=span,
        survey=found,
        staging=Staging(viewpoints, edits, size, supersampling),
        painters=tuple(painters),
        size=size or (opening.camera.width, opening.camera.height),
    )
