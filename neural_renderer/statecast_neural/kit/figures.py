"""Dresses characters that come as one box a bone, in pieces of the built-in people and wolf."""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import F64, I64, Bools
from statecast.scene.snapshot import Snapshot
from statecast_neural.kit.anatomy import ROLES, TRUNK, Rigs, posed_bones
from statecast_neural.kit.casting import Cast
from statecast_neural.kit.garments import BIPED, FUR, QUADRUPED, TORSO, Garment
from statecast_neural.kit.poses import compose, half_sizes, spread
from statecast_neural.kit.wardrobe import Wardrobe

_PREFIX = "kit/"
_WHOLE_TRUNK = len(ROLES)  # One more role.
_PALEST_FUR = 3.0  # Times its own colour. Past that a pale belly would glare.


@dataclass(frozen=True, eq=False)
class Worn:
    piece: I64  # Into `Wardrobe.keys`.
    world_from_piece: F64
    paint: F64
    tint: F64
    owner: I64  # Rows of the scene's boxes.

    @classmethod
    def nothing(cls) -> "Worn":
        none, colors = np.zeros(0, int), np.zeros((0, 3))
        return cls(none, np.zeros((0, 3, 4)), colors, colors, none)


class Tailor:
    """Holds every model's garments as flat tables."""

    def __init__(self, wardrobe: Wardrobe) -> None:
        self._wardrobe = wardrobe
        keys = {key.removeprefix(_PREFIX): row for row, key in enumerate(wardrobe.keys)}
        self._counts = np.zeros((len(wardrobe.jointed), _WHOLE_TRUNK + 1), int)
        garments: list[Garment] = []
        pieces: list[list[int]] = []
        for name, model in wardrobe.index.items():
            table = QUADRUPED if name == "wolf" else BIPED
            outfit = [*(table.get(role, ()) for role in ROLES), (TORSO,) * (table is BIPED)]
            worn = [garment for role in outfit for garment in role]
            names = [(g.piece.format(name), g.dyed or g.piece.format(name)) for g in worn]
            if wardrobe.jointed[model] and all(key in keys for pair in names for key in pair):
                self._counts[model] = [len(role) for role in outfit]
                garments += worn
                pieces += [[keys[key] for key in pair] for pair in names]
        self._firsts = np.cumsum(self._counts).reshape(self._counts.shape) - self._counts
        self._pieces = np.array(pieces, int).reshape(-1, 2)
        self._places = np.array(
            [self._place(g, p[0]) for g, p in zip(garments, pieces, strict=True)]
        )
        self._past = np.array([g.past for g in garments])
        self._paints = np.array([g.paint or (np.nan,) * 3 for g in garments])
        self._dyes = np.array([g.dyed is not None for g in garments])
        self._uniform = np.array([g.is_uniform for g in garments])
        self._furs = np.array([g.piece.startswith("wolf") for g in garments])

    def suits(self, rigs: Rigs, model: I64) -> Bools:
        """`model` is each bone's. A fox that walks upright fits neither kind of outfit."""
        is_beast = self._counts[model, _WHOLE_TRUNK] == 0
        return rigs.all_have(self._counts[model].any(axis=1) & (is_beast == rigs.on_all_fours))

    def dress(self, scene: Snapshot, rigs: Rigs, cast: Cast) -> Worn:
        """It must suit every one of `rigs`."""
        boxes = posed_bones(rigs, scene.boxes.world_from_box[rigs.rows].astype(np.float64))
        is_trunk = rigs.role == TRUNK
        bulk = np.where(is_trunk, half_sizes(boxes).prod(axis=1), -1)
        starts = np.flatnonzero(np.diff(rigs.body, prepend=-1))
        chests = np.lexsort((-bulk.round(5), rigs.body))[starts]  # Rounded, so that ties hold.
        colors = scene.boxes.colors[rigs.rows]
        own_color = (colors != colors[chests][rigs.body]).any(axis=1)

        bones = np.append(np.arange(len(boxes)), chests)
        boxes = np.concatenate([boxes, _whole_trunks(rigs, boxes, starts)])
        roles = np.append(rigs.role, np.full(len(chests), _WHOLE_TRUNK))
        model = cast.model[rigs.rows[bones]]
        which, number = spread(self._counts[model, roles])
        garment = self._firsts[model, roles][which] + number
        boxes, bones = boxes[which], bones[which]

        half = half_sizes(boxes).clip(1e-9)
        boxes[:, :, 1] *= (1 + self._past[garment] * half[:, ::2].mean(axis=1) / half[:, 1])[
            :, None
        ]
        dyed = own_color[bones] & self._dyes[garment]
        paint = cast.paint[
            rigs.rows[np.where(self._uniform[garment], chests[rigs.body[bones]], bones)]
        ]
        fur = paint / FUR
        fur /= (fur.max(axis=1, keepdims=True) / _PALEST_FUR).clip(1)
        fixed = self._paints[garment]
        return Worn(
            self._pieces[garment, dyed.astype(int)],
            compose(boxes, self._places[garment]),
            np.where(dyed[:, None] | np.isnan(fixed), paint, fixed),
            np.where(self._furs[garment, None], fur, 1),
            rigs.rows[bones],
        )

    def _place(self, garment: Garment, piece: int) -> F64:
        """(3, 4) the bone's box from the piece's."""
        place = np.eye(3, 4)
        if garment.tailored:
            centre, half = map(np.array, garment.tailored)
            # A piece's first use is in the living figure.
            place = self._wardrobe.form_from_box[np.argmax(self._wardrobe.key == piece)].copy()
            place[:, 3] -= centre
            place /= half[:, None]
        (start, end), (wide, deep) = garment.span, garment.girth
        place = np.diag([wide, (end - start) / 2, deep]) @ garment.turn @ place
        place[:, 3] += 0, (start + end) / 2, garment.lift
        return place


def _whole_trunks(rigs: Rigs, boxes: F64, starts: I64) -> F64:
    """One box for each character, along the mean of its trunk's bones and as stout as any."""
    is_trunk, half = rigs.role == TRUNK, half_sizes(boxes).clip(1e-9)
    lengths = is_trunk * half[:, 1]
    centre = rigs.mean(boxes[:, :, 3], lengths)
    axes = np.stack([rigs.mean(boxes[:, :, k] / half[:, k, None], lengths) for k in range(3)], 2)
    axes /= half_sizes(axes).clip(1e-9)[:, None]
    along = ((boxes[:, :, 3] - centre) * axes[:, :, 1]).sum(axis=1)
    reach = np.column_stack([half[:, 0], half[:, 1] + along, half[:, 2], half[:, 1] - along])
    reach = np.maximum.reduceat(reach * is_trunk[:, None], starts)
    shift = (reach[:, 1] - reach[:, 3]) / 2
    reach[:, 1] -= shift
    centres = centre[starts] + axes[starts, :, 1] * shift[:, None]
    return np.concatenate([axes[starts] * reach[:, None, :3], centres[:, :, None]], axis=2)
