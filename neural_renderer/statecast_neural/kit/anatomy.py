"""What each box of a rigged character is, by its bone's name, and which way round it lies.

The state has no hierarchy, and rigs disagree on a bone's axes. So both are read from the pose.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from statecast.arrays import F64, I64, Bools
from statecast.scene.snapshot import Snapshot
from statecast_neural.kit.poses import half_sizes, spread
from statecast_neural.words import label_of, words_of

# Each role, the role that it meets, and the words that name it. An elbow can lie nearer to the
# trunk than its shoulder does, so a limb's first bone goes by its second.
_TABLE = {
    "other": ("trunk", ""),
    "trunk": ("trunk", "torso chest spine body hips pelvis belly waist abdomen"),
    "neck": ("trunk", "neck"),
    "head": ("trunk", "head skull"),
    "face": ("head", "eye ear nose brow lip tongue hair"),
    "jaw": ("neck", "jaw muzzle snout"),
    "horn": ("head", "horn antler tusk spike"),
    "arm": ("forearm", "arm upperarm shoulder clavicle"),
    "forearm": ("arm", "forearm lowerarm elbow"),
    "hand": ("forearm", "hand fist wrist finger thumb index ring pinky"),
    "thigh": ("shin", "leg thigh upperleg hip foreleg hindleg"),
    "shin": ("thigh", "shin calf lowerleg knee"),
    "foot": ("shin", "foot boot ankle toe toes paw hoof"),
    "tail": ("trunk", "tail"),
    "spear": ("hand", "spear lance pike javelin staff weapon"),
    "sword": ("hand", "sword blade knife dagger"),
}
ROLES = tuple(_TABLE)
TRUNK, HEAD, ARM, THIGH = map(ROLES.index, ("trunk", "head", "arm", "thigh"))
_LEGS = [ROLES.index(role) for role in ("thigh", "shin", "foot")]
_JOINS = np.array([ROLES.index(other) for other, _ in _TABLE.values()])
_ROLE_OF_WORD = {
    word: role for role, (_, words) in enumerate(_TABLE.values()) for word in words.split()
}
_SIDES = {"l": -1, "left": -1, "r": 1, "right": 1}
_BEASTLY = frozenset(("front", "hind", "rear", "foreleg", "hindleg", "paw", "hoof"))
_FEWEST_BONES = 5
_MOST_NEIGHBOURS = 8  # That a bone is measured against, or a body would cost its bones squared.
_TRUST = 0.4  # How much worse a cosine the usual axis may have, and still be taken.


@dataclass(frozen=True, eq=False)
class Rigs:
    """The bones of characters, each one's together and sorted by role."""

    rows: I64  # Of the scene's boxes.
    body: I64  # Which character, from 0.
    role: I64  # Into ROLES.
    side: I64  # -1 is its left, and 1 its right.
    on_all_fours: Bools

    def mean(self, values: F64, weights: F64 | I64 | Bools) -> F64:
        """(N, 3) for each bone, the mean over its character. It is 0 with no weight."""
        sums = np.stack([np.bincount(self.body, each * weights) for each in values.T], axis=1)
        totals = np.bincount(self.body, weights).clip(1e-30)
        return np.asarray((sums / totals[:, None])[self.body])

    def all_have(self, marks: Bools) -> Bools:
        return np.asarray(np.bincount(self.body, ~marks)[self.body] == 0)

    def take(self, kept: Bools) -> "Rigs":
        body = np.unique(self.body[kept], return_inverse=True)[1]
        return Rigs(
            self.rows[kept], body, self.role[kept], self.side[kept], self.on_all_fours[kept]
        )


def find_rigs(scene: Snapshot, free: Bools) -> Rigs | None:
    """Entities with five or more `free` bones, among which are named a trunk and a leg."""
    boxes = scene.boxes
    if not len(rows := np.flatnonzero(free & (boxes.bones > 0))):
        return None
    which, kinds = np.unique(boxes.kind_index[rows], return_inverse=True)
    labels = (label_of(scene, boxes.kind_names[k]) for k in which)
    read = np.array([_read(label) for label in labels])[kinds]
    order = np.lexsort((boxes.bones[rows], read[:, 0], boxes.ids[rows]))
    rows, (role, side, beastly) = rows[order], read[order].T
    body = np.unique(boxes.ids[rows], return_inverse=True)[1]

    def any_has(marks: Bools | I64) -> Bools:
        return np.asarray(np.bincount(body, marks)[body] > 0)

    whole = (np.bincount(body)[body] >= _FEWEST_BONES) & any_has(role == TRUNK)
    whole &= any_has(role == THIGH)
    rigs = Rigs(rows, body, role, side, any_has(beastly) | ~any_has(role == ARM))
    return rigs.take(whole) if whole.any() else None


def posed_bones(rigs: Rigs, boxes: F64) -> F64:
    """The same boxes with X to the body's right, and Y along the bone and away from its parent.

    A trunk's Y points to the head, and so the Z of one on all fours points up.
    """
    centres, half = boxes[:, :, 3], half_sizes(boxes).clip(1e-9)
    axes, each = boxes[:, :, :3] / half[:, None], np.arange(len(boxes))
    is_trunk, is_head = rigs.role == TRUNK, rigs.role == HEAD
    # Hips and shoulders keep their sides, whatever the hands and feet do.
    roots = np.isin(rigs.role, (ARM, THIGH))
    long = half.argmax(axis=1)
    along = _outward(rigs, centres, boxes[each, :, long])
    left, right = (rigs.mean(centres - along, roots & (rigs.side == k)) for k in (-1, 1))
    paired = np.any(left != 0, axis=1) & np.any(right != 0, axis=1)
    across = _unit(np.where(paired[:, None], right - left, rigs.mean(axes[:, :, 0], is_trunk)))

    # A stout box is not longest along its bone.
    head, trunk = rigs.mean(centres, is_head), rigs.mean(centres, is_trunk)
    headward = np.where(
        head.any(axis=1, keepdims=True), head - trunk, rigs.mean(axes[:, :, 1], is_trunk)
    )
    # An animal may carry its head high, but its back lies across its legs.
    down = _unit(rigs.mean(centres, np.isin(rigs.role, _LEGS)) - trunk) * rigs.on_all_fours[:, None]
    headward -= down * (headward * down).sum(axis=1, keepdims=True)
    stout = is_trunk | is_head & ~rigs.on_all_fours
    along = _unit(np.where((stout | is_head)[:, None], headward, along))
    ups = (axes * along[:, :, None]).sum(axis=1)
    usual = _TRUST * np.outer(~rigs.on_all_fours, (0, 1, 0))
    y = np.where(stout, (np.abs(ups) + usual).argmax(axis=1), long)
    rights = (axes * across[:, :, None]).sum(axis=1)
    fit = np.abs(rights) + np.array([_TRUST, 0, 0])
    fit[each, y] = -1
    x = fit.argmax(axis=1)

    posed = boxes.copy()
    posed[:, :, 0] = boxes[each, :, x] * np.copysign(1, rights[each, x])[:, None]
    posed[:, :, 1] = boxes[each, :, y] * np.copysign(1, ups[each, y])[:, None]
    posed[:, :, 2] = boxes[each, :, 3 - x - y]
    posed[:, :, 2] *= np.copysign(1, np.linalg.det(posed[:, :, :3]))[:, None]
    return posed


def _outward(rigs: Rigs, centres: F64, reach: F64) -> F64:
    """`reach` runs from each bone's centre to an end. This picks the end away from the body."""
    keys, first_key = rigs.body * len(ROLES) + rigs.role, rigs.body * len(ROLES)
    joined = np.where(np.isin(first_key + _JOINS[rigs.role], keys), _JOINS[rigs.role], TRUNK)
    first, last = (np.searchsorted(keys, first_key + joined, side) for side in ("left", "right"))
    bone, number = spread(np.minimum(last - first, _MOST_NEIGHBOURS))
    other = first[bone] + number
    ends = centres[:, None] + reach[:, None] * [[-1], [1]]
    gaps = np.linalg.norm(ends[bone, :, None] - ends[other, None], axis=3).min(axis=2)
    gaps[rigs.side[bone] * rigs.side[other] < 0] = np.inf
    gaps = np.minimum.reduceat(gaps, np.flatnonzero(number == 0))
    meets_child = np.isin(rigs.role, (ARM, THIGH)) & (joined != TRUNK)
    return np.where(((gaps[:, 0] <= gaps[:, 1]) != meets_child)[:, None], reach, -reach)


def _unit(vectors: F64) -> F64:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30))


@lru_cache(4096)
def _read(label: str) -> tuple[int, int, bool]:
    """The role, the side, and whether only an animal has such a bone."""
    words = words_of(label.rpartition("/")[2])
    # The last word that is known counts, with the one before it: `LeftForeArm`, `leg_lower`.
    names = (
        name
        for before, word in reversed(list(zip(["", *words], words, strict=False)))
        for name in (before + word, word + before, word)
    )
    role = next((_ROLE_OF_WORD[name] for name in names if name in _ROLE_OF_WORD), 0)
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    return role, side, not _BEASTLY.isdisjoint(words)
