"""What the state says that a frame should show: where each character is, and how much of it."""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32
from statecast.projector import Projector
from statecast.render.contract import Shot
from statecast.scene.boxes import Boxes
from statecast_neural import pixels

PEOPLE = ("person", "soldier", "knight", "fighter")  # Models of the built-in look.
_PLAIN, _GONE = 0.7, 0.02


@dataclass(frozen=True, eq=False)
class Presence:
    entity: int
    alive: bool
    bounds: F32  # Left, top, right and bottom of its projected boxes, within the frame.
    share: float  # Of its boxes' outline that is in the frame and in front of all other boxes.

    @property
    def visible(self) -> bool:
        return self.share >= 0.5

    @property
    def doubtful(self) -> bool:
        """Partly hidden, so that a count of what is visible could fairly go either way."""
        return _GONE < self.share < _PLAIN


def presences(shot: Shot, categories: set[str]) -> list[Presence]:
    """Of every entity of these categories, in view or not."""
    boxes = shot.scene.boxes
    chosen = np.isin(boxes.category_names, list(categories))[boxes.category_index]
    return [_presence(shot, int(entity)) for entity in np.unique(boxes.ids[chosen])]


def _presence(shot: Shot, entity: int) -> Presence:
    camera, described = shot.camera, shot.scene.entities.get(entity)
    alive = bool(described.attributes.get("alive", True)) if described else True
    poses = shot.scene.boxes.world_from_box[shot.scene.boxes.ids == entity]
    corners = [pixels.project(camera, pixels.affine(pose), pixels.BOX_CORNERS) for pose in poses]
    x, y, depth = np.concatenate(corners, axis=1)
    whole = np.array([x.min(), y.min(), x.max(), y.max()], np.float32)
    bounds = whole.clip(0, (camera.width, camera.height) * 2).astype(np.float32)
    if not (depth.min() > 0 and area(bounds) > 0):
        return Presence(entity, alive, bounds, 0.0)
    own = Boxes(ids=[entity] * len(poses), world_from_box=poses, categories=["own"] * len(poses))
    alone = np.count_nonzero(Projector().compile(own, camera).identity)
    unhidden = np.count_nonzero(shot.maps.identity == entity) / max(int(alone), 1)
    return Presence(entity, alive, bounds, float(unhidden * area(bounds) / area(whole)))


def area(bounds: F32) -> float:
    return float(np.prod((bounds[2:] - bounds[:2]).clip(0)))
