"""What the trainings of a branch and of a joint model share: their files, and going on from them.

It needs no torch, so that a mistake is refused at once.
"""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast_neural.tensor_file import SUFFIX, is_tensor_file

_log = logging.getLogger("statecast.train")


@dataclass(frozen=True)
class Resumable:
    """How a recipe begins."""

    data: str
    output: Path

    @property
    def folder(self) -> Path:
        return self.output.with_suffix(".training")

    @property
    def checkpoint(self) -> Path:
        return self.folder / f"checkpoint{SUFFIX}"

    def sheet(self, step: int) -> Path:
        return self.folder / f"samples-{step:06d}.png"

    def check_output(self) -> None:
        if not is_tensor_file(str(self.output)):
            raise InputError(f"the output is a file named like X{SUFFIX}, not {self.output}")
        if not self.output.parent.is_dir():
            raise InputError(f"the folder {self.output.parent} does not exist")

    def check_unchanged(self, was: Mapping[str, Any], now: Mapping[str, Any]) -> None:
        """`was` are settings of the checkpoint. `data` is the digest of a data set."""
        advice = f"name another output, or delete {self.folder} to start again"
        if was.get("data") != now.get("data"):
            raise InputError(f"{self.checkpoint} is from another data set; {advice}")
        for name, old in was.items():
            if old != now[name]:
                raise InputError(
                    f"{self.checkpoint} was trained with {name.replace('_', ' ')} {old!r:.80}, "
                    f"not {now[name]!r:.80}; {advice}"
                )

    def check_step(self, step: int, steps: int) -> None:
        if step > steps:
            raise InputError(f"{self.checkpoint} is at step {step:,}, which is past --steps")

    def record(self, step: int, figures: Mapping[str, Any], words: str) -> None:
        _log.info("step %s: %s", f"{step:,}", words)
        with (self.folder / "log.jsonl").open("a") as log:
            print(json.dumps({"step": step, **figures}), file=log)


def check_learning_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate <= 1:
        raise InputError(f"a learning rate is above 0 and at most 1, not {rate}")


def digest_of(data: DataSet) -> str:
    return hashlib.sha256(json.dumps(data.manifest, sort_keys=True).encode()).hexdigest()
