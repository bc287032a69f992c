"""OpenPose's 18 keypoints, from the boxes of a humanoid's bones.

The state has no joints. A limb's box is longest along its bone, so the joints are at its ends.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from statecast.arrays import F64
from statecast_neural.controls.sight import Sight
from statecast_neural.words import label_of, words_of

KEYPOINTS = 18
NOSE, NECK = 0, 1
# Each limb's first keypoint: the shoulder or hip. The next two run down it. Sides are the body's.
_LIMBS = {("right", "arm"): 2, ("left", "arm"): 5, ("right", "leg"): 8, ("left", "leg"): 11}
# In half-sizes of the head: to its left, up and forward. Then the way that each faces.
_FACE = {
    NOSE: ((0, -0.15, 1), (0, 0, 1)),
    14: ((-0.4, 0.15, 0.85), (-0.5, 0, 0.85)),
    15: ((0.4, 0.15, 0.85), (0.5, 0, 0.85)),
    16: ((-1, 0, 0), (-1, 0, 0)),
    17: ((1, 0, 0), (1, 0, 0)),
}
_TURNED_AWAY = -0.3  # The cosine past which a detector would not find a point of the face.

_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_RIG_WORDS = {"mixamorig", "def", "bip", "j", "c", "b", "bone"}
_BONES = {
    **dict.fromkeys(("upperarm", "uparm", "armupper"), "upper arm"),
    **dict.fromkeys(("lowerarm", "forearm", "armlower"), "lower arm"),
    **dict.fromkeys(("upperleg", "upleg", "legupper", "thigh"), "upper leg"),
    **dict.fromkeys(("lowerleg", "leglower", "calf", "shin"), "lower leg"),
    **{name: name for name in ("arm", "leg", "head")},
}

Bone = tuple[str, str]  # A side, or "", and a value of `_BONES`.


def find_skeletons(sight: Sight) -> Iterator[F64]:
    """(18, 3) in the world for each humanoid in view, the farthest first. NaN is not there."""
    scene, eye = sight.shot.scene, sight.shot.camera.world_from_camera[:3, 3]
    boxes = scene.boxes
    rows = np.flatnonzero(np.isin(boxes.ids, boxes.ids[sight.rows]))
    named = {
        kind: bone
        for kind in np.unique(boxes.kind_index[rows]).tolist()
        if (bone := _bone(label_of(scene, boxes.kind_names[kind])))
    }
    bodies: dict[int, dict[Bone, F64]] = defaultdict(dict)
    for row in rows[np.isin(boxes.kind_index[rows], list(named))]:
        body, bone = bodies[int(boxes.ids[row])], named[int(boxes.kind_index[row])]
        box = boxes.world_from_box[row].astype(np.float64)
        # Clothes and eyes have boxes on the same bones.
        if np.isfinite(box).all() and (bone not in body or _size(box) > _size(body[bone])):
            body[bone] = box
    found = [_keypoints(body, eye) for body in bodies.values() if body]
    found = [points for points in found if np.isfinite(points[NECK]).all()]
    yield from sorted(found, key=lambda points: -np.linalg.norm(points[NECK] - eye))


@lru_cache(4096)
def _bone(label: str) -> Bone | None:
    words = [word for word in words_of(label.rpartition("/")[2]) if word not in _RIG_WORDS]
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    name = _BONES.get("".join(word for word in words if word not in _SIDES))
    return (side, name) if name else None


def _size(box: F64) -> float:
    return float(np.square(box[:, :3]).sum())


def _keypoints(body: Mapping[Bone, F64], eye: F64) -> F64:
    points = np.full((KEYPOINTS, 3), np.nan)
    head = body.get(("", "head"))
    trunk = np.mean([box[:, 3] for box in body.values()], axis=0) if head is None else head[:, 3]
    for (side, limb), first in _LIMBS.items():
        # Mixamo's "arm" is the upper one, and its "leg" the lower. A toy has one box for both.
        names = f"upper {limb}", limb, f"lower {limb}"
        chain = [body[side, name] for name in names if (side, name) in body]
        if chain:
            points[first : first + 3] = _joints(_ends(chain[0]), _ends(chain[-1]), trunk)
    points[NECK] = (points[2] + points[5]) / 2  # As OpenPose defines it.
    if head is not None and np.isfinite(points[NECK]).all():
        axes = _head_axes(head, points[5] - points[2], head[:, 3] - points[NECK])
        towards = _unit(eye - head[:, 3])
        for index, (place, facing) in _FACE.items():
            if _unit(axes @ facing) @ towards > _TURNED_AWAY:
                points[index] = head[:, 3] + axes @ place
    return points


def _ends(box: F64) -> F64:
    axis = box[:, np.square(box[:, :3]).sum(axis=0).argmax()]
    return np.stack([box[:, 3] - axis, box[:, 3] + axis])


def _joints(upper: F64, lower: F64, trunk: F64) -> F64:
    if np.array_equal(upper, lower):
        near = np.linalg.norm(upper - trunk, axis=1).argmin()
        return np.linspace(upper[near], upper[1 - near], 3)
    i, j = divmod(int(np.linalg.norm(upper[:, None] - lower, axis=2).argmin()), 2)
    return np.stack([upper[1 - i], (upper[i] + lower[j]) / 2, lower[1 - j]])


def _head_axes(head: F64, left: F64, up: F64) -> F64:
    """Columns: the head's own half-axes that lie nearest to the body's left, up and forward."""
    own = head[:, :3].T
    units = np.array([_unit(axis) for axis in own])
    chosen = []
    for wanted in (left, up, np.cross(left, up)):
        along = units @ wanted
        best = np.abs(along).argmax()
        chosen.append(own[best] * np.sign(along[best]))
        units[best] = 0
    return np.column_stack(chosen)


def _unit(vector: F64) -> F64:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
