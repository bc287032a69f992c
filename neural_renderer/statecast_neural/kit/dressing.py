"""From a scene's boxes to a kit's pieces. The look and its teacher both draw what this gives."""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32, F64, I64, Bools
from statecast.render.contract import Shot
from statecast.scene.snapshot import Snapshot
from statecast_neural.kit.anatomy import find_rigs
from statecast_neural.kit.casting import Caster
from statecast_neural.kit.chance import chance
from statecast_neural.kit.figures import Tailor, Worn
from statecast_neural.kit.fitting import Fitted, fit
from statecast_neural.kit.grouping import group
from statecast_neural.kit.model import HABITS, MOST_SWINGS, USES
from statecast_neural.kit.names import Matcher
from statecast_neural.kit.poses import compose, half_sizes, scaled, spread
from statecast_neural.kit.sprinkling import sprinkle
from statecast_neural.kit.wardrobe import Wardrobe

_BOX_TRIANGLES = 12
_CHARRED = (0.12, 0.11, 0.1)
_FALLEN = (USES.index("dead"), USES.index("destroyed"))


@dataclass(frozen=True, eq=False)
class Dressed:
    """An owner is a row of the scene's boxes."""

    model: I64  # (N,) of each of those; -1 is none.
    kept: I64  # The rows that keep their own shape, covered or not.
    covering: I64  # For each of those; -1 is none.
    piece: I64  # (P,) into `Wardrobe.keys`.
    world_from_piece: F32  # (P, 3, 4)
    paint: F32  # (P, 3)
    tint: F32  # (P, 3)
    owner: I64  # (P,)
    halo: I64  # (H,) into `Wardrobe.halos`.
    world_from_halo: F32  # (H, 3, 4)
    halo_owner: I64  # (H,)


class Dresser:
    """What it gives depends on the shot's scene and camera alone."""

    def __init__(self, wardrobe: Wardrobe, matcher: Matcher, overrides: str = "") -> None:
        self._wardrobe = wardrobe
        self._caster = Caster(wardrobe, matcher, overrides)
        self._tailor = Tailor(wardrobe)

    def dress(self, shot: Shot, free: Bools | None = None) -> Dressed:
        """Parts that are not `free` are kept as they are."""
        wardrobe, scene, boxes = self._wardrobe, shot.scene, shot.scene.boxes
        finite = np.asarray(np.isfinite(boxes.world_from_box).all(axis=(1, 2)))
        skinned, shaped = _own_shapes(scene)
        free = (finite if free is None else free & finite) & ~skinned
        rigs = find_rigs(scene, free & ~shaped)
        cast = self._caster.cast(scene, free, shaped, rigs)
        model, replaced = cast.model, wardrobe.has_forms[cast.model]
        kept = np.flatnonzero(~replaced)
        covering = wardrobe.covering[model[kept]]
        worn = Worn.nothing()
        if rigs and (suited := self._tailor.suits(rigs, model[rigs.rows])).any():
            worn = self._tailor.dress(scene, rigs.take(suited), cast)
            replaced[rigs.rows[suited]] = False

        rows, poses, use = group(wardrobe, scene, cast, np.flatnonzero(replaced))
        ids = boxes.ids[rows].astype(np.int64)
        velocities = np.nan_to_num(boxes.velocities[rows].astype(np.float64), posinf=0, neginf=0)
        fitted = fit(wardrobe, poses, ids, model[rows], use, velocities, cast.strafes[rows])
        owner = rows[fitted.source]
        paint, tint = cast.paint[owner], self._tints(fitted, ids, model[rows], use)
        if (wardrobe.sprinkles[model[kept]] >= 0).any():
            tufts, colors = sprinkle(wardrobe, shot, kept[covering >= 0], model)
            fitted, owner = Fitted.joined(fitted, tufts), np.append(owner, tufts.source)
            paint, tint = np.vstack([paint, colors]), np.vstack([tint, wardrobe.tint[tufts.form]])

        forms, number = spread(wardrobe.piece_count[fitted.form])
        pieces = wardrobe.first_piece[fitted.form[forms]] + number
        swung = self._swung(pieces, fitted.phase[forms], fitted.vigour[forms])
        placed = np.vstack([compose(fitted.world_from_form[forms], swung), worn.world_from_piece])
        haloed = (wardrobe.halo[fitted.form] >= 0) & (half_sizes(fitted.world_from_form) > 0).all(
            axis=1
        )
        halos = scaled(fitted.world_from_form[haloed], wardrobe.halo_reach[fitted.form[haloed]])
        with np.errstate(over="ignore"):  # The marcher leaves out what is not finite.
            return Dressed(
                model=model,
                kept=kept,
                covering=covering,
                piece=np.append(wardrobe.key[pieces], worn.piece),
                world_from_piece=placed.astype(np.float32),
                paint=np.vstack([paint[forms], worn.paint]).astype(np.float32),
                tint=np.vstack([tint[forms], worn.tint]).astype(np.float32),
                owner=np.append(owner[forms], worn.owner),
                halo=wardrobe.halo[fitted.form[haloed]],
                world_from_halo=halos.astype(np.float32),
                halo_owner=owner[haloed],
            )

    def _tints(self, fitted: Fitted, ids: I64, model: I64, use: I64) -> F64:
        wardrobe, source = self._wardrobe, fitted.source
        own = (
            1
            + (0.2 * chance(ids, 9) - 0.1)[:, None]
            + np.outer(chance(ids, 10) - 0.5, (0.1, 0, -0.1))
        )
        own[wardrobe.habit[model] == HABITS.index("repeats")] = 1  # Walls that meet must match.
        tints = own[source] * wardrobe.tint[fitted.form]
        # What has no form for its ruin is charred instead.
        tints[np.isin(use[source], _FALLEN) & (wardrobe.use[fitted.form] == 0)] *= _CHARRED
        return np.asarray(tints)

    def _swung(self, pieces: I64, phase: F64, vigour: F64) -> F64:
        poses = self._wardrobe.form_from_box[pieces]
        moving = np.flatnonzero(vigour > 0)
        for joint in range(MOST_SWINGS if len(moving) else 0):
            y, z, angle, lead, one_way = self._wardrobe.swings[pieces[moving], joint].T
            wave = np.sin(phase[moving] + lead)
            angle = angle * vigour[moving] * np.where(one_way, (wave + 1) / 2, wave)
            cos, sin, zero = np.cos(angle), np.sin(angle), 0 * angle
            turn = [
                (zero + 1, zero, zero, zero),
                (zero, cos, -sin, y - cos * y + sin * z),
                (zero, sin, cos, z - sin * y - cos * z),
            ]
            poses[moving] = compose(np.array(turn).transpose(2, 0, 1), poses[moving])
        return np.asarray(poses)


def _own_shapes(scene: Snapshot) -> tuple[Bools, Bools]:
    """Which parts have a skin, and which a proxy that is more than a box. Those are no blockout."""
    names, proxies = scene.boxes.kind_names, scene.proxies
    skinned = np.array([name in scene.skins for name in names], bool)
    shaped = [name in proxies and len(proxies[name].triangles) > _BOX_TRIANGLES for name in names]
    return skinned[scene.boxes.kind_index], np.array(shaped, bool)[scene.boxes.kind_index]
