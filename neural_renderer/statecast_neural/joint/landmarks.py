"""Tells each patch of a picture where the state's entities are from it.

Attention alone takes long to learn that a number is a place. With a camera that never moves, the
entities' positions are projected, and a patch gets its offset from each as weights on a small grid.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from statecast.arrays import F32
from statecast_neural.joint.file import MOST_LANDMARKS, Shape
from statecast_neural.joint.traces import Trace

# From an entity's foot, in heights of the picture: first, last and count.
_ACROSS, _DOWN = (-0.5, 0.5, 29), (-0.65, 0.15, 12)
_GAIN = 8.0  # Few of the features are lit at once.


def placing(cameras: F32, trace: Trace, channels: Sequence[str]) -> F32:
    """(entities, 4, C + 1): from a state and a 1, to clip x, y and w and whether it is drawn.

    `cameras` are every frame's `clip_from_world`. `trace` gives the values that never change.
    """
    placed = (name.rpartition(".") for name in channels)
    entities = dict.fromkeys(who for who, _, axis in placed if who and axis in ("x", "y", "z"))
    is_fixed = np.allclose(cameras, cameras[0], atol=1e-4)
    names = list(entities)[: MOST_LANDMARKS * is_fixed]
    result = np.zeros((len(names), 4, len(channels) + 1), np.float32)
    for rows, who in zip(result, names, strict=True):
        for row, key in zip(rows, ("x", "y", "z", "visible"), strict=True):
            if (name := f"{who}.{key}") in channels:
                row[channels.index(name)] = 1
            else:
                row[-1] = np.nan_to_num(trace.values.get(name, [key == "visible"])[0])
        point = np.vstack([rows[:3], np.eye(len(channels) + 1)[-1]])
        rows[:3] = (cameras[0] @ point)[[0, 1, 3]]
    return result


class Landmarks(nn.Module):
    """It has no weights."""

    placing: Tensor

    def __init__(self, table: F32, shape: Shape, channels: int) -> None:
        super().__init__()
        table = table.reshape(len(table), 4, channels + 1)
        self.register_buffer("placing", torch.tensor(table, dtype=torch.float32))
        self._shape = shape
        self.features = len(table) * _ACROSS[2] * _DOWN[2]

    def forward(self, state: Tensor, places: Tensor, dtype: torch.dtype) -> Tensor:
        """(B, patches, features), for the patches whose numbers are `places`, (B, patches)."""
        (width, height), patch = self._shape.size, self._shape.patch
        clip = (self.placing[..., :-1] * state[:, None, None]).sum(-1) + self.placing[..., -1]
        x, y, w, drawn = clip[:, None].unbind(-1)
        columns, rows = (
            (places % (width // patch))[..., None],
            (places // (width // patch))[..., None],
        )
        drawn, w = drawn.clamp(0, 1) * (w > 0), w.clamp(min=1e-3)
        across = _tents(((columns + 0.5) * patch - (1 + x / w) * width / 2) / height, *_ACROSS)
        down = _tents((rows + 0.5) * patch / height - (1 - y / w) / 2, *_DOWN) * drawn[..., None]
        return (down.to(dtype)[..., None] * (_GAIN * across).to(dtype)[..., None, :]).flatten(2)


def _tents(offsets: Tensor, first: float, last: float, count: int) -> Tensor:
    place = (offsets - first) * (count - 1) / (last - first)
    return (1 - (place[..., None] - torch.arange(count, device=place.device)).abs()).clamp(min=0)
