"""Free rollouts of held-out clips: from a clip's first frame, with only its player's keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from statecast.arrays import F32, U8, Bools
from statecast.files import atomic_output
from statecast_neural.joint.examples import Clip
from statecast_neural.joint.network import JointModel
from statecast_neural.joint.rollout import PASSES, Rollout, Veto

_TOKENS_AT_ONCE = 2048
_SHEET_CLIPS, _SHEET_FRAMES = 5, 6


@dataclass(frozen=True, eq=False)
class Played:
    """One clip as it was predicted. Row 0 is the start that was given."""

    states: F32  # (T, C)
    events: Bools  # (T, E)
    frames: U8 | None = None


def play(
    model: JointModel,
    clips: Sequence[Clip],
    *,
    length: int | None = None,
    passes: int = PASSES,
    veto: Veto | None = None,
    strategies: Sequence[str] | None = None,
    idle: bool = False,
    seed: int = 0,
    advance: Callable[[int], object] = lambda _: None,
) -> list[Played]:
    """`strategies` stand in for the clips' own, and an `idle` player presses nothing."""
    game, played = model.settings.game, []
    length = length or max(clip.trace.frames for clip in clips)
    texts = strategies or [clip.trace.texts.get(game.text, "") for clip in clips]
    at_once = max(_TOKENS_AT_ONCE // (model.settings.shape.tokens if passes else 1), 1)
    for first in range(0, len(clips), at_once):
        some = clips[first : first + at_once]
        keys = torch.zeros(length, len(some), len(game.keys))
        for lane, trace in enumerate(() if idle else (clip.trace for clip in some)):
            keys[: trace.frames, lane] = torch.tensor(trace.table(trace.keys, game.keys))
        starts = [clip.trace.table(clip.trace.values, game.channels)[0] for clip in some]
        rollout = Rollout(
            model,
            torch.tensor(np.array(starts)),
            texts[first : first + at_once],
            keys=keys[0],
            frames=torch.tensor(np.array([clip.frames[0] for clip in some])),
            passes=passes,
            veto=veto,
            seed=seed + first,
        )
        rows = []
        for frame in range(length):
            if frame:
                rollout.step(keys[frame])
            rows.append([rollout.state, rollout.events, *([rollout.frames] if passes else [])])
        columns = (torch.stack(each, dim=1).cpu().numpy() for each in zip(*rows, strict=True))
        played += [Played(*each) for each in zip(*columns, strict=True)]
        advance(len(some))
    return played


def write_sheet(path: Path, clips: Sequence[Clip], played: Sequence[Played]) -> None:
    """For a clip of each label, a row of its true frames above a row of the model's."""
    firsts = {clip.label: (clip, each) for clip, each in zip(clips, played, strict=True)}
    rows = []
    for clip, each in list(firsts.values())[:_SHEET_CLIPS]:
        assert each.frames is not None
        shown = np.linspace(1, len(each.frames) - 1, _SHEET_FRAMES).round().astype(int)
        true = clip.frames[np.minimum(shown, len(clip.frames) - 1)]
        rows += [np.hstack(list(true)), np.hstack(list(each.frames[shown]))]
        rows.append(np.zeros_like(rows[-1][:2]))
    with atomic_output(path) as partial:
        Image.fromarray(np.vstack(rows[:-1])).save(partial, "PNG")
