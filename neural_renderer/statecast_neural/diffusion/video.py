"""The `video` renderer: any length, a chunk at a time.

Each chunk starts with the last frames of the one before, which carries motion across the join. A
reference picture carries appearance further than that.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32, U8
from statecast.render.contract import Frame, Shot
from statecast.scene.camera import Camera
from statecast.scene.snapshot import Snapshot, Value
from statecast_neural.branch.cells import Guide
from statecast_neural.branch.slots import Slots
from statecast_neural.controls.renderer import open_encoder
from statecast_neural.controls.sight import Sight, observe
from statecast_neural.diffusion.canvas import canvas_size, resized, to_frame
from statecast_neural.diffusion.caption import Captioner, digest, state_digest
from statecast_neural.diffusion.options import Options, parse
from statecast_neural.diffusion.vace import Chunk, VideoPainter, blank
from statecast_neural.look.renderer import LookRenderer, LookStream


@dataclass(frozen=True, eq=False)
class VideoRenderer:
    painter: VideoPainter
    look: LookRenderer
    reference: U8 | None = None

    def open_stream(self, options: Mapping[str, Value]) -> "VideoStream":
        return VideoStream(self, self.look.open_underlay(options), parse(options))


@dataclass(frozen=True, eq=False)
class _Waiting:
    tick: int
    camera: Camera
    control: U8
    depth: F32


@dataclass(frozen=True, eq=False)
class _Anchor:
    """A painted frame, which stands as the reference for as long as what it shows is so."""

    rgb: U8
    states: Mapping[int, int | None]

    def holds_in(self, scene: Snapshot) -> bool:
        return _states(scene, list(self.states)) == self.states


class VideoStream:
    def __init__(self, renderer: VideoRenderer, look: LookStream, options: Options) -> None:
        self._renderer, self._painter, self._options = renderer, renderer.painter, options
        self._look = look
        self.reset()

    def reset(self) -> None:
        self._waiting: list[_Waiting] = []
        self._tail: list[U8] = []
        self._sight: Sight | None = None
        self._anchor: _Anchor | None = None
        self._size, self._chunks = (0, 0), 0
        self._caption = Captioner()
        control, options = self._painter.control, self._options
        self._encode = open_encoder(control.name, options.white, options.datum) if control else None
        self._slots = None if control else Slots(self._painter.slots, options.seed)
        self._guides: list[Guide] = []  # For a branch: of the tail, and then of those waiting.

    def push(self, shot: Shot) -> list[Frame]:
        resolution = self._options.resolution or self._painter.resolution
        size = canvas_size(shot.camera, resolution, self._painter.multiple)
        frames = []
        if size != self._size:
            frames, self._size = self.flush(), size
            self._tail = [resized(rgb, size) for rgb in self._tail]
            if self._slots:  # The tail's maps cannot be resized.
                self._tail, self._guides = [], []
        self._sight = sight = observe(self._look, shot, size)
        control = self._encode(sight) if self._encode else blank(size)
        self._waiting.append(_Waiting(shot.tick, shot.camera, control, sight.depth))
        if self._slots:
            self._guides.append(self._slots.guide_for(shot, size, self._painter.span))
        if len(self._tail) + len(self._waiting) == self._options.chunk:
            frames += self.flush()
        return frames

    def flush(self) -> list[Frame]:
        waiting, self._waiting = self._waiting, []
        if not waiting or self._sight is None:
            return []
        options, sight, scene = self._options, self._sight, self._sight.shot.scene
        if self._anchor and not self._anchor.holds_in(scene):
            self._anchor = None
        reference = self._renderer.reference
        if reference is None and self._anchor:
            reference = self._anchor.rgb
        controls = [each.control for each in waiting]
        padding = (1 - len(self._tail) - len(controls)) % 4
        controls += controls[-1:] * padding
        guides = self._guides + self._guides[-1:] * padding
        prompt = self._caption(options.prompt, sight) if options.describe else options.prompt
        seed, self._chunks = digest(f"{options.seed} {self._chunks}"), self._chunks + 1
        chunk = Chunk(self._tail, controls, reference, prompt, seed, guides)
        painted = self._painter.paint(chunk, options)[: len(waiting)]

        self._tail = [*self._tail, *painted][-options.overlap :]
        # A latent frame holds four pictures after the first, and is kept or painted whole.
        self._tail = self._tail[(len(self._tail) - 1) % 4 :]
        self._guides = self._guides[-len(self._tail) :]
        if self._anchor is None:
            shown = np.unique(scene.boxes.ids[sight.rows]).tolist()
            self._anchor = _Anchor(painted[-1], _states(scene, shown))
        return [
            to_frame(each.tick, each.camera, rgb, each.depth)
            for each, rgb in zip(waiting, painted, strict=True)
        ]


def _states(scene: Snapshot, ids: list[int]) -> dict[int, int | None]:
    """None for an entity that has gone."""
    present = np.isin(ids, scene.boxes.ids).tolist()
    return {
        key: state_digest(scene, key) if there else None
        for key, there in zip(ids, present, strict=True)
    }
