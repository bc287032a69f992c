"""The figures of `statecast eval --joint`, each beside what needs no model."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch

from statecast.dataset import DataSet
from statecast.dataset.labels import ORDINARY
from statecast.errors import InputError
from statecast_neural.joint import measures, trials
from statecast_neural.joint.examples import Clip, Meter, read_clips
from statecast_neural.joint.network import JointModel
from statecast_neural.joint.rollout import Veto
from statecast_neural.joint.trials import Played


class Exam:
    """The clips of one split. A rollout lasts as long as a clip."""

    def __init__(
        self, data: DataSet, split: str, most: int, passes: int, seed: int, meter: Meter
    ) -> None:
        by_label = sorted(data.clips(split), key=lambda row: row["label"])
        self._rows = measures.spread(by_label, most)
        if not self._rows or data.frames < 2:
            raise InputError(
                f"the {split} split of {data.folder} has no clip of two frames or more"
            )
        self._data, self._split, self._meter = data, split, meter
        self._passes, self._seed = passes, seed
        self._read: dict[tuple[int, int], list[Clip]] = {}

    def scores(self, model: JointModel, sheet: Path | None = None) -> dict[str, Any]:
        played = self._played(model, "Rolling out", passes=self._passes)
        if sheet:
            trials.write_sheet(sheet, self._clips(model), played)
        settings = model.settings
        return self._scored(model, played) | {
            "weights": sum(each.numel() for each in model.parameters()),
            "steps": settings.step,
            "core_minutes": settings.seconds / 60,
        }

    def in_full(self, model: JointModel, veto: Veto | None, sheet: Path | None) -> dict[str, Any]:
        """The rollouts that only check the state run without their pictures."""
        game, clips, length = model.settings.game, self._clips(model), self._data.frames
        figures = {
            "split": self._split,
            "clips": len(clips),
            "seconds": (length - 1) / game.fps,
            "model": self.scores(model, sheet),
            "unchanging": self._scored(
                model, [measures.unchanging(game, c, length) for c in clips]
            ),
            "no_keys": self._scored(
                model, self._played(model, "With no keys", passes=0, idle=True)
            ),
        }
        if len(known := game.strategies) > 1:
            following = dict(zip(known, (*known[1:], known[0]), strict=True))
            wrong = [following.get(clip.trace.texts.get(game.text, ""), known[0]) for clip in clips]
            played = self._played(model, "With the wrong strategy", passes=0, strategies=wrong)
            figures["wrong_strategy"] = self._scored(model, played)
        if veto:
            played = self._played(model, "With the veto", passes=self._passes, veto=veto)
            figures["with_veto"] = self._scored(model, played)
        return figures

    def _clips(self, model: JointModel) -> list[Clip]:
        game, size, data = model.settings.game, model.settings.shape.size, self._data
        if abs(data.fps / game.fps - 1) > 0.01:
            raise InputError(
                f"the model makes {game.fps:g} frames a second, and {data.folder} has {data.fps:g}"
            )
        if size not in self._read:
            self._read[size] = read_clips(data, self._rows, size, self._meter)
        there = {name for clip in self._read[size] for name in clip.trace.values}
        if missing := [name for name in game.channels if name not in there]:
            raise InputError(
                f"{data.folder} has no number {missing[0]}; it is not the model's game"
            )
        return self._read[size]

    def _played(self, model: JointModel, verb: str, **how: Any) -> list[Played]:
        clips, length = self._clips(model), self._data.frames
        with self._meter(verb, len(clips)) as advance:
            return trials.play(model, clips, length=length, seed=self._seed, advance=advance, **how)

    def _scored(self, model: JointModel, played: Sequence[Played]) -> dict[str, Any]:
        game, clips = model.settings.game, self._clips(model)
        errors = measures.errors(game, clips, played)
        outcomes, commands = (
            f(game, clips, played) for f in (measures.outcomes, measures.commands)
        )
        figures = {
            "alignment": 1 - float(errors.mean()),
            "errors": {game.channels[c]: float(e) for c, e in zip(game.shown, errors, strict=True)},
            "critical": _count(v for label, v in outcomes.items() if label != ORDINARY),
            "outcomes": {label: _count([verdicts]) for label, verdicts in outcomes.items()},
            "commanded": _count(commands.values()),
            "commands": {action: _count([verdicts]) for action, verdicts in commands.items()},
        }
        if played[0].frames is not None:
            background = model.frames(torch.zeros_like(model.background)[None])[0].cpu().numpy()
            figures["psnr"] = measures.psnr(game, clips, played, background)
        return figures


def _count(groups: Iterable[Sequence[bool]]) -> dict[str, int]:
    verdicts = [verdict for group in groups for verdict in group]
    return {"right": sum(verdicts), "of": len(verdicts)}
