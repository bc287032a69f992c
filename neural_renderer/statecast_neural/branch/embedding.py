"""Identity, semantic and direction as learned vectors, side by side, and then depth.

The pose-control picture is added to those channels, so a branch without it has no weights for it.
"""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast import Direction
from statecast_neural.branch.cells import Guide
from statecast_neural.branch.vocabulary import Vocabulary

_IDENTITY, _SEMANTIC, _DIRECTION = 16, 32, 8
CHANNELS = 2 * (_IDENTITY + _SEMANTIC + _DIRECTION) + 2  # By share and by prominence, and nearness.
_FAINT = 0.2  # Identity is new in every sample, so at first it is only noise.


class MapEmbedding(nn.Module):
    def __init__(self, slots: int, vocabulary: Vocabulary, *, bones: bool = False) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.identity = nn.Parameter(_FAINT * torch.randn(slots, _IDENTITY))
        self.semantic = nn.Linear(vocabulary.vectors.shape[1], _SEMANTIC)
        self.direction = nn.Parameter(_FAINT * torch.randn(len(Direction) - 1, _DIRECTION))
        self.bones = _PoseEmbedding() if bones else None

    def forward(self, guide: Guide, maps: Collection[str]) -> Tensor:
        """(CHANNELS, h, w). Background is zero, and so is any map that is not among `maps`."""
        cells, device = guide.cells, self.identity.device
        slots, directions, texts, marks, starts, weights, nearness = (
            torch.tensor(each, device=device)
            for each in (
                *(guide.slots, cells.directions, self.vocabulary(cells.phrases)),
                *(cells.marks, cells.starts, cells.weights, cells.nearness),
            )
        )
        vectors = {
            "identity": functional.embedding((slots - 1).clamp(min=0), self.identity),
            "semantic": self.semantic(texts),
            "direction": functional.embedding((directions.long() - 1).clamp(min=0), self.direction),
        }
        # Times zero, and not left out: processes that train together need every gradient.
        table = torch.cat([each * (name in maps) for name, each in vectors.items()], dim=1)
        table = table * (slots > 0)[:, None]
        pooled = [
            functional.embedding_bag(marks, table, starts, mode="sum", per_sample_weights=each)
            for each in weights
        ]
        planes = torch.cat(pooled, dim=1).T.unflatten(1, nearness.shape[1:])
        planes = torch.cat([planes, nearness * ("depth" in maps)])
        if self.bones is not None:
            pose: Tensor = self.bones(torch.tensor(cells.pose, device=device))
            planes = planes + pose * ("bones" in maps)
        return planes


class _PoseEmbedding(nn.Module):
    """Height, depth and cover are amounts. A bone's green is a name, so it has a vector."""

    def __init__(self) -> None:
        super().__init__()
        self.amounts = nn.Linear(3, CHANNELS, bias=False)
        self.greens = nn.Parameter(_FAINT * torch.randn(256, CHANNELS))

    def forward(self, pose: Tensor) -> Tensor:
        green = pose[3].long()
        named = functional.embedding(green, self.greens) * (green > 0)[..., None]
        amounts: Tensor = self.amounts(pose[:3].permute(1, 2, 0) / 255)
        return (amounts + named).permute(2, 0, 1)
