"""A look's kit, and a shot that was dressed from it, in the form that the marcher reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from statecast.arrays import F32
from statecast.render.contract import Shot
from statecast_neural.kit.dressing import Dressed
from statecast_neural.kit.model import HALO_SIDE, Kit
from statecast_neural.kit.names import Matcher
from statecast_neural.kit.terrain import corner_normals
from statecast_neural.kit.wardrobe import Wardrobe
from statecast_neural.kit.weather import weather_of

_BY_BOX = ("world_from_box", "colors", "tints", "field", "mesh", "traits", "skin", "joint", "ids")


class LoadedKit:
    def __init__(self, kit: Kit, fields: Mapping[str, int]) -> None:
        self.wardrobe = wardrobe = Wardrobe(kit)
        self.matcher = Matcher(kit.models)
        self.outdoors = kit.clouds is not None
        self._field = np.array([fields[key] for key in wardrobe.keys], np.int32)
        self._coats = np.array([*(each.roughness for each in wardrobe.coverings), 0])
        self.arrays = {
            "coverings": wardrobe.coverings,
            "clouds": kit.clouds,
            "halos": np.array(wardrobe.halos, np.uint8).reshape(-1, HALO_SIDE, HALO_SIDE),
            "weights": kit.weights,
        }

    def stage(self, shot: Shot, dressed: Dressed, plain: Mapping[str, Any]) -> dict[str, Any]:
        """`plain` has a row for each of the scene's boxes. This has the kept ones, then pieces."""
        kept, count = dressed.kept, len(dressed.kept)
        rows = np.append(kept, dressed.owner)
        stage = {**plain}
        for name in _BY_BOX:
            stage[name] = plain[name][rows]
        stage["world_from_box"][count:] = dressed.world_from_piece
        stage["tints"][count:] = dressed.tint
        stage["field"][count:] = self._field[dressed.piece]
        stage["mesh"][count:] = -1

        covered = np.flatnonzero(dressed.covering >= 0)
        poses, meshes = stage["world_from_box"][covered], stage["mesh"][covered]
        proxies = list(shot.scene.proxies.values())
        normals: list[F32 | None] = [None] * len(proxies)
        for mesh, first in zip(*np.unique(meshes, return_index=True), strict=True):
            if mesh >= 0 and stage["meshes"][mesh] is proxies[mesh].mesh:
                normals[mesh] = corner_normals(proxies[mesh], poses[first])

        finishes = np.zeros((len(rows), 7), np.float32)  # As `Finish` in native/marcher/kit.h.
        finishes[count:, :3] = dressed.paint
        finishes[:, 3] = np.append(
            self._coats[dressed.covering], self.wardrobe.roughness[dressed.piece]
        )
        finishes[:count, 4], finishes[count:, 4:6] = dressed.covering, (-1, 1)
        finishes[:, 6] = rows
        return stage | {
            "rows": rows,
            "finishes": finishes,
            "normals": normals,
            "halos": np.column_stack([dressed.halo, dressed.halo_owner]).astype(np.float32),
            "world_from_halo": dressed.world_from_halo,
            "weather": weather_of(shot.scene.environment).colors,
        }
