"""A whole branch: the maps' embedding, and the network that fits its backbone."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from statecast.arrays import F32
from statecast.errors import InputError
from statecast_neural.branch import file
from statecast_neural.branch.cells import Guide
from statecast_neural.branch.embedding import MapEmbedding
from statecast_neural.branch.file import Settings
from statecast_neural.branch.schedules import Diffusion
from statecast_neural.branch.unet import UNetBranch
from statecast_neural.branch.vocabulary import Vocabulary
from statecast_neural.branch.wan import WanBranch
from statecast_neural.diffusion.plan import Plan

_PROBES = 8  # Values from each of the backbone's tensors.
_ROUNDING = 2**-6  # Two roundings to bfloat16 stay within this.


class Branch(nn.Module):
    def __init__(self, settings: Settings, vocabulary: Vocabulary, plan: Plan, denoiser: Any):
        super().__init__()
        self.settings, self.maps = settings, settings.maps
        self.embedding = MapEmbedding(settings.slots, vocabulary, bones="bones" in self.maps)
        self.network: UNetBranch | WanBranch
        if settings.layout == "vace":
            self.network = WanBranch(denoiser, settings.width, max(settings.layers, 1))
        else:
            self.network = UNetBranch(denoiser, settings.width, Diffusion(plan).reach)
        self._fingerprint = fingerprint(denoiser)

    def steering(
        self,
        denoiser: Any,
        clips: Sequence[Sequence[Guide]],
        maps: Sequence[Collection[str]] | None = None,
    ) -> AbstractContextManager[None]:
        """For each sample of a batch: its frames, and which maps it is shown."""
        planes = [
            torch.stack([self.embedding(guide, shown) for guide in clip])
            for clip, shown in zip(clips, maps or [self.maps] * len(clips), strict=True)
        ]
        return self.network.steering(denoiser, torch.stack(planes))

    def save(self, path: Path, step: int, others: Mapping[str, Tensor] | None = None) -> None:
        tensors = {
            name: each.detach().cpu().contiguous().numpy()
            for name, each in {**self.state_dict(), **(others or {})}.items()
        }
        tensors["vocabulary"] = self.embedding.vocabulary.vectors
        tensors["fingerprint"] = self._fingerprint
        file.write(path, self.settings.model_copy(update={"step": step}), tensors)


def load_branch(path: Path, plan: Plan, denoiser: Any) -> Branch:
    """On the CPU. It refuses any denoiser but the one that the branch was trained on."""
    settings, tensors = file.read_settings(path), file.read_tensors(path)
    missing: NDArray[Any] = np.zeros(0, np.float32)
    theirs, ours = tensors.pop("fingerprint", missing), fingerprint(denoiser)
    if theirs.shape != ours.shape or not np.allclose(ours, theirs, rtol=_ROUNDING, atol=1e-6):
        raise InputError(
            f"{path} was trained on {settings.backbone} as it was then, and {plan.model} has "
            "other weights"
        )
    vectors = tensors.pop("vocabulary", missing)
    if vectors.ndim != 2 or len(vectors) != len(settings.phrases) or not vectors.size:
        raise InputError(f"{path} is damaged: its phrases have no vectors")
    branch = Branch(settings, Vocabulary(settings.phrases, vectors), plan, denoiser)
    shapes = {name: tuple(each.shape) for name, each in branch.state_dict().items()}
    if shapes != {name: each.shape for name, each in tensors.items()}:
        raise InputError(f"{path} is damaged: its tensors do not fit its settings")
    if not all(np.isfinite(each).all() for each in (vectors, *tensors.values())):
        raise InputError(f"{path} is damaged: it holds NaN or infinite numbers")
    branch.load_state_dict({name: torch.from_numpy(each) for name, each in tensors.items()})
    return branch


def fingerprint(denoiser: nn.Module) -> F32:
    """A hash would tell a model from its own copy in half precision. This does not."""
    values = [
        weights.detach().flatten()[[n * weights.numel() // _PROBES for n in range(_PROBES)]]
        for _, weights in sorted(denoiser.named_parameters())
    ]
    return torch.cat([each.float().cpu() for each in values]).numpy()
