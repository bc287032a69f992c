"""What becomes of an entity of several parts: one thing in the box round them, or a jointed one."""

from functools import lru_cache

import numpy as np

from statecast.arrays import F64, I64
from statecast.scene.snapshot import Snapshot
from statecast_neural.kit.casting import Cast
from statecast_neural.kit.model import HABITS, USES
from statecast_neural.kit.poses import half_sizes, scaled, shifted
from statecast_neural.kit.wardrobe import Wardrobe
from statecast_neural.words import label_of, words_of

_FEWEST_JOINTS = 5
_MOST_MERGED = 24
_SPARSEST = 0.1  # Parts that fill less of the box round them are separate things, as in a grid.
_JOINT_WORDS = {
    "head": ("head", "skull"),
    "torso": ("torso", "chest", "spine", "body", "hips", "hip", "pelvis", "belly", "waist"),
    "arm": ("arm", "forearm", "upperarm", "shoulder", "elbow"),
    "leg": ("leg", "thigh", "shin", "calf", "knee", "tail"),
    "hand": ("hand", "fist", "neck"),
    "foot": ("foot", "boot", "toe", "paw"),
}
_HEAD, _TORSO, _ARM, _LEG = map(USES.index, ("head", "torso", "arm", "leg"))


def group(wardrobe: Wardrobe, scene: Snapshot, cast: Cast, rows: I64) -> tuple[I64, F64, I64]:
    """The rows that are left of `rows`, with the box and the use of each."""
    boxes = scene.boxes.world_from_box[rows].astype(np.float64)
    keys = scene.boxes.ids[rows].astype(np.int64) << 16 | cast.model[rows]
    if len(np.unique(keys)) == len(keys):
        return rows, boxes, cast.use[rows]
    volumes = half_sizes(boxes).prod(axis=1)
    order = np.lexsort((-volumes, keys))
    rows, boxes, volumes = rows[order], boxes[order], volumes[order]
    _, firsts, owner, counts = np.unique(keys[order], True, True, True)
    model, use = cast.model[rows[firsts]], cast.use[rows]

    # The largest part gives the axes.
    local = np.linalg.pinv(boxes[firsts, :, :3])[owner] @ np.concatenate(
        [boxes[:, :, :3], boxes[:, :, 3:] - boxes[firsts][owner, :, 3:]], axis=2
    )
    centres, reach = local[:, :, 3], np.abs(local[:, :, :3]).sum(axis=2)
    low, high = (
        np.minimum.reduceat(centres - reach, firsts),
        np.maximum.reduceat(centres + reach, firsts),
    )
    whole = scaled(shifted(boxes[firsts], (low + high) / 2), (high - low) / 2)
    dense = np.add.reduceat(volumes, firsts) > _SPARSEST * half_sizes(whole).prod(axis=1)
    walks = wardrobe.habit[model] == HABITS.index("walks")
    jointed = wardrobe.jointed[model] & (counts >= _FEWEST_JOINTS)
    merged = ~jointed & (walks | dense & (counts <= _MOST_MERGED))
    merged &= wardrobe.habit[model] != HABITS.index("repeats")
    boxes[firsts[merged]] = whole[merged]

    if jointed.any():
        names = scene.boxes.kind_names
        which, kinds = np.unique(scene.boxes.kind_index[rows], return_inverse=True)
        named = np.array([_joint(label_of(scene, names[k])) for k in which])
        joints = np.where(named[kinds] > 0, named[kinds], _by_place(boxes, centres, firsts, owner))
        use = np.where(jointed[owner], joints, use)
    kept = ~merged[owner]
    kept[firsts] = True
    return rows[kept], boxes[kept], use[kept]


def _by_place(boxes: F64, centres: F64, firsts: I64, owner: I64) -> I64:
    """The largest part is the torso, and the largest stout one above it the head."""
    half = half_sizes(boxes)
    joints = np.where(centres[:, 1] < -1, _LEG, _ARM)
    stout = half.max(axis=1) < 1.6 * half.min(axis=1)
    candidates = np.flatnonzero(stout & (centres[:, 1] > 0.8))
    joints[candidates[np.unique(owner[candidates], return_index=True)[1]]] = _HEAD
    joints[firsts] = _TORSO
    return joints


@lru_cache(4096)
def _joint(label: str) -> int:
    for word in reversed(words_of(label)):
        for joint, words in _JOINT_WORDS.items():
            if word in words:
                return USES.index(joint)
    return 0
