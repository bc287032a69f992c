"""What a training is asked to do. Mistakes in it are refused before torch or any weights load."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from statecast.dataset.reader import DataSet
from statecast.errors import InputError
from statecast.render.contract import ModelChoice
from statecast_neural.branch import file
from statecast_neural.branch.examples import commonest_phrases
from statecast_neural.branch.file import MAPS, Settings
from statecast_neural.diffusion.plan import Plan, plan_backbone
from statecast_neural.resuming import Resumable, check_learning_rate, digest_of

_log = logging.getLogger("statecast.train")

_USUAL_MAPS = ("identity", "semantic", "direction")
_MOST_FRAMES = 81  # By default: as many as Wan was trained on.
_MAY_CHANGE = {"backbone", "step"}  # A backbone may move. Its fingerprint is what counts.


@dataclass(frozen=True)
class Recipe(Resumable):
    """None leaves it to the backbone."""

    model: str
    steps: int = 10_000
    batch: int = 8  # Over all processes.
    at_once: int | None = None  # The most examples in one pass of one process.
    learning_rate: float | None = None
    maps: Sequence[str] = _USUAL_MAPS
    slots: int = 64
    width: int = 64
    layers: int | None = None
    resolution: int | None = None
    frames: int | None = None
    prompt: str = ""
    seed: int = 0
    save_every: int = 100
    sample_every: int = 1000  # 0 is never.
    device: str | None = None
    allow_pickle: bool = False


@dataclass(frozen=True, eq=False)
class Course:
    """A recipe that has passed its checks."""

    recipe: Recipe
    data: DataSet
    plan: Plan
    settings: Settings  # Its resolution holds only if the recipe has one.

    def check_resumes(self, settings: Settings) -> None:
        recipe, was = self.recipe, file.read_settings(self.recipe.checkpoint)
        recipe.check_unchanged(was.model_dump(exclude=_MAY_CHANGE), settings.model_dump())
        recipe.check_step(was.step, recipe.steps)


def check(recipe: Recipe) -> Course:
    recipe.check_output()
    check_learning_rate(recipe.learning_rate)
    maps = {name.lower() for name in recipe.maps}
    if maps != {"none"} and (unknown := sorted(maps - set(MAPS))):
        raise InputError(f"--map takes {', '.join(MAPS)}, or none alone; not {unknown[0]!r:.80}")
    data = DataSet(recipe.data)
    clips = data.clips("train")
    plan = plan_backbone(ModelChoice(recipe.model, allow_pickle=recipe.allow_pickle))
    is_video, folder = plan.layout == "vace", Path(plan.model.name)
    if not is_video and (recipe.frames or recipe.layers):
        raise InputError(f"--frames and --layers are for a video model, and {plan.model} is none")
    if plan.layout == "pixel" and recipe.prompt:
        _log.warning("%s is unconditional, so it ignores the prompt", plan.model)
    if "bones" in maps and not data.table(clips[0], "boxes")["bone"].to_numpy().any():
        _log.warning("the first clip has no bones, so --map bones shows only height and depth")
    fields: dict[str, Any] = {
        "backbone": str(folder.resolve()) if folder.is_dir() else plan.model.name,
        "layout": plan.layout,
        "maps": [name for name in MAPS if name in maps],
        "slots": recipe.slots,
        "width": recipe.width,
        "layers": (recipe.layers or 6) * is_video,
        "resolution": recipe.resolution or 16,
        "frames": _frames(recipe, data) if is_video else 1,
        "prompt": "" if plan.layout == "pixel" else recipe.prompt,
        "phrases": commonest_phrases(data, clips),
        "data": digest_of(data)[:16],
        "batch": recipe.batch,
        "learning_rate": recipe.learning_rate or (5e-5 if is_video else 2e-3),
        "seed": recipe.seed,
    }
    course = Course(
        recipe, data, replace(plan, trains=True), file.settings_of(fields, "the branch")
    )
    if recipe.checkpoint.exists():
        resolution = recipe.resolution or file.read_settings(recipe.checkpoint).resolution
        course.check_resumes(course.settings.model_copy(update={"resolution": resolution}))
    return course


def _frames(recipe: Recipe, data: DataSet) -> int:
    frames = recipe.frames or 1 + 4 * math.floor((min(data.frames, _MOST_FRAMES) - 1) / 4)
    if frames % 4 != 1 or not 5 <= frames <= data.frames:
        raise InputError(
            "a video model trains on 5, 9, 13 or so frames, and on no more than a clip has "
            f"({data.frames:,}); not {recipe.frames or data.frames:,}"
        )
    return frames
