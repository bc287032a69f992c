"""One game that a joint model plays: keys by name go in, and a frame and a state come out."""

import logging
import random
import re
from collections.abc import Callable, Collection
from pathlib import Path

import torch

from statecast.arrays import U8
from statecast.errors import InputError
from statecast_neural.joint.file import Game
from statecast_neural.joint.network import JointModel
from statecast_neural.joint.rollout import PASSES, Rollout, Veto
from statecast_neural.joint.traces import ENDINGS

_log = logging.getLogger("statecast.joint")

Policy = Callable[[int], Collection[str]]  # From a frame's number to the keys that are down.

_HOLD_SECONDS = 0.3  # Of random keys.
_SCRIPT_BYTES = 2**20
_LONGEST_STRATEGY = 1000
_LINE = re.compile(r"(\d{1,12})(?:\s*-\s*(\d{1,12}))?\s*:?\s+(?:(\w+):\s*)?(\S+)")


class Match:
    def __init__(
        self,
        model: JointModel,
        strategy: str,
        *,
        veto: Veto | None = None,
        passes: int = PASSES,
        seed: int = 0,
    ) -> None:
        self.game = game = model.settings.game
        start = torch.tensor([game.start])
        self._rollout = Rollout(model, start, [strategy], passes=passes, veto=veto, seed=seed)
        self.frame = 0
        self.outcome: str | None = None

    @property
    def values(self) -> dict[str, float]:
        return dict(zip(self.game.channels, self._rollout.state[0].tolist(), strict=True))

    @property
    def events(self) -> list[str]:
        raised = zip(self.game.events, self._rollout.events[0].tolist(), strict=True)
        return [name for name, is_on in raised if is_on]

    @property
    def rgb(self) -> U8:
        return self._rollout.frames[0].cpu().numpy()

    def step(self, keys: Collection[str]) -> None:
        """Keys are named alone or as PLAYER/KEY. Those that the model does not know do nothing."""
        if self.outcome:
            return
        down = [key in keys or _alone(self.game, key) in keys for key in self.game.keys]
        self._rollout.step(torch.tensor([down], dtype=torch.float32))
        self.frame += 1
        self.outcome = next((name for name in self.events if name in ENDINGS), None)


def key_names(game: Game) -> list[str]:
    return [_alone(game, key) for key in game.keys]


def _alone(game: Game, key: str) -> str:
    return key.removeprefix(f"{game.player}/")


def choose_strategy(game: Game, wanted: str | None, seed: int) -> str:
    """By its number, by words that only it has, or as new text. With none, by the seed."""
    known = game.strategies
    if not known:
        if wanted is not None:
            raise InputError("the model was trained without strategies, so it takes no --strategy")
        return ""
    if wanted is None:
        return known[seed % len(known)]
    wanted, listed = wanted.strip(), "; ".join(f"{n}. {t}" for n, t in enumerate(known[:12], 1))
    if not 0 < len(wanted) <= _LONGEST_STRATEGY:
        raise InputError(f"a strategy has from 1 to {_LONGEST_STRATEGY:,} characters")
    if wanted.isdecimal():
        if not 1 <= int(wanted) <= len(known):
            raise InputError(f"there is no strategy {wanted:.20}; the model knows {listed}")
        return known[int(wanted) - 1]
    if wanted in known:
        return wanted
    if len(holders := [text for text in known if wanted.casefold() in text.casefold()]) == 1:
        return holders[0]
    if holders:
        raise InputError(f"several strategies have {wanted!r:.80}; the model knows {listed}")
    _log.warning("the model has never seen that strategy; it was trained on %s", listed)
    return wanted


def find_policy(name: str, game: Game, seed: int) -> Policy:
    """`random`, `idle`, or a script's file."""
    if name.lower() == "idle":
        return lambda _: ()
    if name.lower() == "random":
        hold = max(round(_HOLD_SECONDS * game.fps), 1)
        return lambda frame: [
            key
            for key in game.keys
            if random.Random(f"{seed} {frame // hold} {key}").random() < 0.3
        ]
    if not (path := Path(name)).is_file():
        raise InputError(
            f"`{name}` is neither a file nor one of the policies auto, random and idle"
        )
    if path.stat().st_size > _SCRIPT_BYTES:
        raise InputError(f"{path} is past the limit of {_SCRIPT_BYTES:,} bytes for a script")
    spans = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (match := _LINE.fullmatch(line)) or int(match[2] or match[1]) < int(match[1]):
            raise InputError(
                f"{path}:{number}: write `FRAME KEY` or `FIRST-LAST KEY`, as in `0-9 d`"
            )
        if match[4].lower() not in key_names(game) or match[3] not in (None, game.player):
            raise InputError(f"{path}:{number}: the model's keys are {', '.join(key_names(game))}")
        spans.append((int(match[1]), int(match[2] or match[1]), match[4].lower()))
    return lambda frame: [key for first, last, key in spans if first <= frame <= last]
