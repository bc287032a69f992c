"""What `statecast train joint` was asked for, checked before torch is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast_neural.joint import file
from statecast_neural.joint.games import parse_state
from statecast_neural.resuming import Resumable, check_learning_rate, digest_of

_MOST_BYTES = 2**34  # Of the frames, which are all held in memory.
_NO_GAME: dict[str, Any] = {
    **dict.fromkeys(("name", "player", "entity", "text"), ""),
    **dict.fromkeys(("keys", "events", "gauges", "strategies"), ()),
    **dict.fromkeys(("maxima", "start"), (1,)),
    **{"fps": 1, "channels": ("",), "actions": {}},
}


@dataclass(frozen=True)
class Recipe(Resumable):
    state: Sequence[str] = ()  # Each NAME or NAME=MAXIMUM. None is all that change.
    player: str | None = None
    text: str | None = None
    resolution: int = 112  # The most pixels across.
    patch: int = 8
    width: int = 128
    state_width: int = 96
    state_tokens: int = 2
    layers: int = 4
    shared: bool = False
    state_loss: str = "gated"
    steps: int = 2500
    batch: int = 24
    state_batch: int = 256
    learning_rate: float = 0.006
    seed: int = 0
    save_every: int = 250
    sample_every: int = 1000  # 0 is never.
    device: str | None = None

    def settings(self, data: DataSet, game: dict[str, Any] = _NO_GAME) -> file.Settings:
        first = data.clips("train")[0]
        scale = min(self.resolution / first["width"], 1) / max(self.patch, 1)
        shape = {
            "size": [
                max(round(first[side] * scale), 1) * self.patch for side in ("width", "height")
            ],
            "state_width": self.width if self.shared else self.state_width,
        }
        for name in ("patch", "width", "state_tokens", "layers", "shared", "state_loss"):
            shape[name] = getattr(self, name)
        run = {
            name: getattr(self, name) for name in ("batch", "state_batch", "learning_rate", "seed")
        }
        run["data"] = digest_of(data)
        return file.settings_of({"game": game, "shape": shape, "run": run}, "the model")

    def check_resumes(self, now: file.Settings, parts: Sequence[str]) -> None:
        was = file.read_settings(self.checkpoint)
        old, new = (
            {name: value for part in parts for name, value in getattr(each, part)}
            for each in (was, now)
        )
        self.check_unchanged(old, new)
        self.check_step(was.step, self.steps)


def check(recipe: Recipe) -> DataSet:
    recipe.check_output()
    check_learning_rate(recipe.learning_rate)
    parse_state(recipe.state)
    data = DataSet(recipe.data)
    if data.frames < 2 or not (clips := data.clips("train")):
        raise InputError(f"{recipe.data} has no training clip of two frames or more")
    settings = recipe.settings(data)
    width, height = settings.shape.size
    if (size := len(clips) * data.frames * width * height * 3) > _MOST_BYTES:
        raise InputError(
            f"the frames would take {size / 2**30:.0f} GiB, past the limit of "
            f"{_MOST_BYTES // 2**30}; lower --resolution, or export with --most-clips"
        )
    if recipe.checkpoint.exists():
        recipe.check_resumes(settings, ("shape", "run"))
    return data
