"""Trains a branch, in one process or in as many as accelerate was launched with."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from PIL import Image
from torch import Tensor, nn

from statecast import Camera
from statecast.errors import InputError
from statecast.files import atomic_output
from statecast_neural.branch import file, measures
from statecast_neural.branch.backbones import Backbone, load_backbone
from statecast_neural.branch.examples import Example, Examples
from statecast_neural.branch.network import Branch, load_branch
from statecast_neural.branch.recipe import Course
from statecast_neural.branch.vocabulary import Vocabulary
from statecast_neural.diffusion.canvas import canvas_size
from statecast_neural.diffusion.faults import ModelError, within_memory
from statecast_neural.interruptions import interruptions

_WARM_STEPS = 20
_COOLING = 0.4  # The share of the steps, at the end, over which the learning rate falls to zero.
_LONGEST_GRADIENT = 1.0
_MOMENTS = ("exp_avg", "exp_avg_sq")
_SMALLER = "lower --at-once, --resolution, --frames or --layers"


class _Loss(nn.Module):
    """What accelerate wraps. Only the branch's weights are in it, so only they are exchanged."""

    def __init__(self, branch: Branch, backbone: Backbone) -> None:
        super().__init__()
        self.branch, self._backbone = branch, backbone

    def forward(self, examples: Sequence[Example]) -> Tensor:
        losses = self._backbone.losses(self.branch, examples)
        return (losses.errors * losses.weights).sum()


class Training:
    """It goes on from its recipe's checkpoint, if there is one."""

    def __init__(self, course: Course) -> None:
        self.recipe = recipe = course.recipe
        on_cpu = recipe.device == "cpu" if recipe.device else not torch.accelerator.is_available()
        # The backbone is in half precision on a GPU whatever accelerate was told.
        self.accelerator = team = Accelerator(
            cpu=on_cpu, mixed_precision="no", device_placement=False, gradient_accumulation_steps=1
        )
        if recipe.batch % team.num_processes:
            raise InputError(
                f"--batch counts all {team.num_processes} processes, so it must divide by that"
            )
        if team.num_processes > 1 and recipe.device not in (None, "cpu"):
            raise InputError("with several processes accelerate chooses the GPUs, not --device")
        plan = replace(course.plan, device=recipe.device or str(team.device))
        self.backbone = backbone = load_backbone(plan, course.settings.prompt)
        resolution = recipe.resolution or backbone.resolution
        settings = course.settings.model_copy(update={"resolution": resolution})
        if recipe.checkpoint.exists():
            course.check_resumes(settings)
            self.branch = load_branch(recipe.checkpoint, plan, backbone.denoiser)
        else:
            with team.local_main_process_first():
                vocabulary = Vocabulary.of(settings.phrases)
            torch.manual_seed(recipe.seed)
            self.branch = Branch(settings, vocabulary, plan, backbone.denoiser)
        self.step = self._saved = self.branch.settings.step
        self._loss = team.prepare_model(_Loss(self.branch, backbone).to(backbone.device))
        self._optimizer = torch.optim.Adam(self.branch.parameters(), betas=(0.9, 0.99))
        if self.step:
            self._restore_optimizer()

        data, first = course.data, course.data.clips("train")[0]
        shape = Camera.perspective(width=first["width"], height=first["height"])
        size = canvas_size(shape, resolution, backbone.multiple)
        self.split = next(n for n in ("validation", "test", "train") if n in data.manifest["clips"])
        self.examples = Examples(data, "train", settings, size, backbone.span)
        self.held_out = Examples(data, self.split, settings, size, backbone.span)
        self._at_once = recipe.at_once or (1 if settings.frames > 1 else recipe.batch)
        self._losses: list[float] = []
        self.figures: dict[str, Any] = {}  # The latest of each.

    def run(self, advance: Callable[[int], object] = lambda _: None) -> bool:
        """Returns whether it finished. Ctrl-C and SIGTERM end the step, and keep it."""
        recipe, is_main = self.recipe, self.accelerator.is_main_process
        self.accelerator.wait_for_everyone()  # Until all have read the checkpoint.
        recipe.folder.mkdir(exist_ok=True)
        with interruptions() as asked, ThreadPoolExecutor(1) as loader:
            coming = loader.submit(self.share_of, self.step)
            while self.step < recipe.steps:
                examples, coming = coming.result(), loader.submit(self.share_of, self.step + 1)
                self._losses.append(self.find_gradients(examples))
                self._descend()
                stops = self._mean(float(asked.is_set())) > 0
                is_last = self.step == recipe.steps
                if is_main and (stops or is_last or self.step % recipe.save_every == 0):
                    self._save()
                if stops:
                    return False
                if recipe.sample_every and (is_last or self.step % recipe.sample_every == 0):
                    self._sample()
                advance(1)
        if is_main:
            self.branch.save(recipe.output, self.step)
        return True

    def share_of(self, step: int) -> list[Example]:
        """This process's examples."""
        numbers = range(step * self.recipe.batch, (step + 1) * self.recipe.batch)
        ours = numbers[self.accelerator.process_index :: self.accelerator.num_processes]
        return [self.examples.drawn(number) for number in ours]

    def find_gradients(self, examples: Sequence[Example]) -> float:
        """Returns the loss. Both are means over the examples of all processes."""
        self._optimizer.zero_grad()
        total, team = 0.0, self.accelerator
        for start in range(0, len(examples), self._at_once):
            end = start + self._at_once
            alone = team.no_sync(self._loss) if end < len(examples) else nullcontext()
            with alone, within_memory("train", _SMALLER):
                loss = self._loss(examples[start:end]) / len(examples)
                team.backward(loss)
            total += loss.item()
        return self._mean(total)

    def _mean(self, value: float) -> float:
        ours = torch.tensor(value, device=self.accelerator.device)
        return float(self.accelerator.reduce(ours, "mean"))

    def _descend(self) -> None:
        length = float(nn.utils.clip_grad_norm_(self.branch.parameters(), _LONGEST_GRADIENT))
        if not math.isfinite(length + self._losses[-1]):
            raise ModelError(
                f"step {self.step + 1:,} gave NaN or infinite numbers, and was not kept; start "
                "again with a lower --learning-rate"
            )
        warm, cool = (self.step + 1) / _WARM_STEPS, (1 - self.step / self.recipe.steps) / _COOLING
        for group in self._optimizer.param_groups:
            group["lr"] = self.branch.settings.learning_rate * min(warm, cool, 1)
        self._optimizer.step()
        self.step += 1

    def _save(self) -> None:
        moments = {
            f"optimizer.{moment}.{name}": self._optimizer.state[weights][moment]
            for name, weights in self.branch.named_parameters()
            for moment in _MOMENTS
        }
        self.branch.save(self.recipe.checkpoint, self.step, moments)
        loss = fmean(self._losses[self._saved - self.step :])
        self._saved, self._losses = self.step, []
        self._record({"loss": loss}, f"loss {loss:.4f}")

    def _restore_optimizer(self) -> None:
        path = self.recipe.checkpoint
        tensors = file.read_tensors(path, optimizer=True)
        for name, weights in self.branch.named_parameters():
            state = self._optimizer.state[weights]
            state["step"] = torch.tensor(float(self.step))
            for moment in _MOMENTS:
                found = tensors.get(f"optimizer.{moment}.{name}")
                if found is None or found.shape != weights.shape:
                    raise InputError(f"{path} is no checkpoint: it lacks the optimizer's state")
                state[moment] = torch.tensor(found, device=weights.device)

    def _sample(self) -> None:
        """Every process does the same work, since an idle one would time out waiting."""
        is_video = self.branch.settings.frames > 1
        examples = self.held_out.spread(1 if is_video else 6)
        with within_memory("paint samples", _SMALLER):
            found = measures.held_out(self.backbone, self.branch, examples)
            sheet = measures.sample_sheet(self.backbone, self.branch, examples)
        if self.accelerator.is_main_process:
            path = self.recipe.sheet(self.step)
            with atomic_output(path) as partial:
                Image.fromarray(sheet).save(partial)
            words = f"loss {found.loss:.4f} on the {self.split} split; wrote {path}"
            self._record({self.split: asdict(found)}, words)

    def _record(self, figures: dict[str, Any], words: str) -> None:
        self.figures |= figures
        self.recipe.record(self.step, figures, words)
