"""Trains a joint model. Each step takes a few pictures, and many more states without them."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from statecast.arrays import F32
from statecast.dataset import DataSet
from statecast.errors import InputError, StatecastError
from statecast_neural.branch.vocabulary import Vocabulary
from statecast_neural.interruptions import interruptions
from statecast_neural.joint import coding, file, landmarks, losses, measures, traces, trials
from statecast_neural.joint.examples import Clip, Meter, Steps, metered, read_clips
from statecast_neural.joint.games import find_game, parse_state
from statecast_neural.joint.network import TRAINING, JointModel, load_model, tiled
from statecast_neural.joint.optimizer import Optimizer
from statecast_neural.joint.recipe import Recipe
from statecast_neural.torch_device import choose_device

_WARM_STEPS = 30
_COOLING = 0.6  # The share of the steps, at the end, over which the learning rate falls to zero.
_LONGEST_GRADIENT = 2.0
_PICTURE_WEIGHT, _JOINT_STATE_WEIGHT = 8.0, 0.1  # Beside 1 for the states without pictures.
_HARDEST = 2.0  # A loss above this makes a step of state no likelier to come again.
_SAMPLED_CLIPS = 16


class Training:
    """It goes on from its recipe's checkpoint, if there is one."""

    def __init__(self, recipe: Recipe, data: DataSet, meter: Meter) -> None:
        self.recipe, device = recipe, choose_device(recipe.device)
        rows, state = data.clips("train"), parse_state(recipe.state)
        # A misspelt name is told before the long reading.
        if state or recipe.player or recipe.text:
            some = [traces.of_clip(data, row) for row in rows[:: -(-len(rows) // 32)]]
            find_game(data, some, state, recipe.player, recipe.text)
        size = recipe.settings(data).shape.size
        clips = read_clips(data, rows, size, meter)
        played = _all_play(data, clips, meter)
        settings = recipe.settings(data, find_game(data, played, state, recipe.player, recipe.text))
        self._states = Steps(played, settings.game, device)
        self._pictured = Steps([clip.trace for clip in clips], settings.game, device)
        self._frames = torch.from_numpy(np.concatenate([clip.frames for clip in clips]))
        if not len(self._pictured.rows):
            raise InputError(f"every training clip of {recipe.data} begins as its game ends")
        if recipe.checkpoint.exists():
            recipe.check_resumes(settings, ("game",))
            self.model = load_model(recipe.checkpoint, device)
        else:
            tables = self._tables(settings, data, played[0])
            torch.manual_seed(recipe.seed)
            self.model = JointModel(settings, tables).to(device)
        self.step, self._seconds = self.model.settings.step, self.model.settings.seconds
        self._optimizer = Optimizer(self.model)
        self._hardness = torch.full((len(self._states.rows),), _HARDEST)
        self._rarity = _rarity(self._pictured.states[self._pictured.rows].cpu())
        if self.step:
            self._restore()
        splits = (n for n in ("validation", "train") if data.manifest["clips"].get(n))
        self._split = next(splits)
        held_out = measures.spread(data.clips(self._split), _SAMPLED_CLIPS)
        self._held_out = read_clips(data, held_out, size, meter) if recipe.sample_every else []
        self._losses: list[tuple[float, float]] = []
        self.figures: dict[str, Any] = {}  # The latest of each.

    def _tables(self, settings: file.Settings, data: DataSet, one: traces.Trace) -> dict[str, F32]:
        game, rows, states = settings.game, self._states.rows, self._states.states
        now, after = states[rows - 1].cpu().numpy(), states[rows].cpu().numpy()
        found = coding.survey(now, after, game.channels, np.array(game.maxima, np.float32))
        lenses = map(data.arrays, measures.spread(data.clips("train"), 32))
        cameras = [e["clip_from_camera"] @ np.linalg.inv(e["world_from_camera"]) for e in lenses]
        some = self._frames[:: -(-len(self._frames) // 500)]
        phrases = Vocabulary.of(game.strategies).vectors if game.strategies else np.zeros((0, 1))
        return {f"coding.{name}": table for name, table in found.items()} | {
            "landmarks.placing": landmarks.placing(np.concatenate(cameras), one, game.channels),
            "background": tiled(some, settings.shape.patch).median(0).values.float().numpy(),
            "phrases": phrases.astype(np.float32),
        }

    def run(self, advance: Callable[[int], object] = lambda _: None) -> bool:
        """Returns whether it finished. Ctrl-C and SIGTERM end the step, and keep it."""
        recipe = self.recipe
        recipe.folder.mkdir(exist_ok=True)
        with interruptions() as asked:
            while self.step < recipe.steps:
                self._descend()
                stops, is_last = asked.is_set(), self.step == recipe.steps
                if stops or is_last or self.step % recipe.save_every == 0:
                    self._save()
                if stops:
                    return False
                if recipe.sample_every and (is_last or self.step % recipe.sample_every == 0):
                    self._sample()
                advance(1)
        self.model.save(recipe.output)
        return True

    def _descend(self) -> None:
        recipe, model, began = self.recipe, self.model, time.process_time()
        seed = np.random.SeedSequence([recipe.seed, self.step]).generate_state(1)[0]
        dice = torch.Generator().manual_seed(int(seed))
        # Half at random, and half by their last loss: the frames that decide a game are few.
        drawn = _lots(self._hardness + self._hardness.mean(), recipe.state_batch, dice)
        chosen = _lots(self._rarity, recipe.batch, dice)
        try:
            states = losses.state_losses(model, self._states, self._states.rows[drawn], dice)
            picture, beside = losses.joint_losses(
                model, self._pictured, self._frames, self._pictured.rows[chosen], dice
            )
            loss = states.mean() + _PICTURE_WEIGHT * picture + _JOINT_STATE_WEIGHT * beside
            torch.autograd.backward(loss)
        except torch.OutOfMemoryError:
            raise StatecastError("out of memory: lower --batch, --resolution or --width") from None
        if not math.isfinite(nn.utils.clip_grad_norm_(model.parameters(), _LONGEST_GRADIENT)):
            raise StatecastError(
                f"step {self.step + 1:,} gave NaN or infinite numbers, and was not kept; start "
                "again with a lower --learning-rate"
            )
        warm, cool = (self.step + 1) / _WARM_STEPS, (1 - self.step / recipe.steps) / _COOLING
        self.step += 1
        self._optimizer.step(recipe.learning_rate * min(warm, cool, 1), self.step)
        hardness = states.detach().cpu().clamp(0, _HARDEST)
        self._hardness.scatter_reduce_(0, drawn, hardness, "amax", include_self=False)
        self._losses.append((picture.item(), states.mean().item()))
        self._seconds += time.process_time() - began

    def _save(self) -> None:
        progress = {"step": self.step, "seconds": self._seconds}
        self.model.settings = self.model.settings.model_copy(update=progress)
        more = self._optimizer.moments | {"hardness": self._hardness}
        self.model.save(self.recipe.checkpoint, more)
        picture, state = map(fmean, zip(*self._losses, strict=True))
        self._losses = []
        figures = {"picture_loss": picture, "state_loss": state}
        self._record(figures, f"loss {picture:.4f} on pictures, {state:.4f} on states")

    def _restore(self) -> None:
        path = self.recipe.checkpoint
        found = {
            k.removeprefix(TRAINING): torch.tensor(v) for k, v in file.read_tensors(path).items()
        }
        try:
            self._optimizer.restore(found)
            self._hardness.copy_(found["hardness"])
        except (KeyError, RuntimeError):
            raise InputError(f"{path} is no checkpoint of this training") from None

    def _sample(self) -> None:
        trial = trials.play(self.model, self._held_out)
        path = self.recipe.sheet(self.step)
        trials.write_sheet(path, self._held_out, trial)
        aligned = measures.alignment(self.model.settings.game, self._held_out, trial)
        words = f"state alignment {aligned:.3f} on the {self._split} split; wrote {path}"
        self._record({f"{self._split}_alignment": aligned}, words)

    def _record(self, figures: dict[str, Any], words: str) -> None:
        self.figures |= figures
        self.recipe.record(self.step, figures, words)


def _lots(weights: Tensor, count: int, dice: torch.Generator) -> Tensor:
    shares = (weights + 1e-6).cumsum(0, dtype=torch.float64)
    lots = torch.rand(count, generator=dice, dtype=torch.float64)
    return torch.searchsorted(shares, lots * shares[-1])


def _rarity(states: Tensor) -> Tensor:
    """A picture of an unusual state, such as a jump or a fall, is shown more often."""
    squares = (states - states.mean(0)).square()
    return (squares / (squares.mean(0) + 1e-9)).mean(1) + 0.25


def _all_play(data: DataSet, clips: Sequence[Clip], meter: Meter) -> list[traces.Trace]:
    """The training episodes in full, and the clips of any other recording."""
    episodes = traces.episodes(data, "train")
    names = {each.name for each in episodes}
    rows = zip(data.clips("train"), clips, strict=True)
    whole = [traces.of_episode(e, data.fps) for e in metered(episodes, "Reading episodes", meter)]
    return whole + [clip.trace for row, clip in rows if row["recording"] not in names]
