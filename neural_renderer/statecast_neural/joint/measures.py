"""How near free rollouts stay to what the game did. docs/figures.md defines each measure."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from statecast.arrays import F32, U8
from statecast.dataset.labels import ORDINARY, parse_labels
from statecast.wire import codec
from statecast_neural.joint.examples import Clip
from statecast_neural.joint.file import Game
from statecast_neural.joint.traces import ENDINGS, REFUSED
from statecast_neural.joint.trials import Played

Item = TypeVar("Item")

_STILL = 0.005  # Of a channel's maximum. A smaller change in a frame is none.
_DIFFERENT = 16  # Levels from the mean frame, past which a pixel is of something that moves.


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count`, from all through them."""
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return [items[place] for place in places]


def truth(game: Game, clip: Clip, length: int) -> Played:
    """A game that has ended stays as it is."""
    trace, after = clip.trace, (0, length - clip.trace.frames)
    states = np.pad(trace.table(trace.values, game.channels), (after, (0, 0)), "edge")
    events = np.pad(trace.table(trace.events, game.events), (after, (0, 0))) > 0
    return Played(states, events, clip.frames[np.minimum(np.arange(length), trace.frames - 1)])


def unchanging(game: Game, clip: Clip, length: int) -> Played:
    """The baseline: the first state and the first frame, held."""
    true, first = truth(game, clip, length), np.zeros(length, int)
    return Played(true.states[first], np.zeros_like(true.events), clip.frames[first])


def errors(game: Game, clips: Sequence[Clip], played: Sequence[Played]) -> F32:
    """For each value that the HUD shows, the mean of |error| / maximum."""
    found = [
        np.abs(each.states - truth(game, clip, len(each.states)).states)[1:].mean(axis=0)
        for clip, each in zip(clips, played, strict=True)
    ]
    return np.asarray(np.mean(found, axis=0) / game.maxima, np.float32)[game.shown]


def alignment(game: Game, clips: Sequence[Clip], played: Sequence[Played]) -> float:
    return 1 - float(errors(game, clips, played).mean())


def outcomes(game: Game, clips: Sequence[Clip], played: Sequence[Played]) -> dict[str, list[bool]]:
    """For each label, whether each of its clips came out as it should."""
    found: dict[str, list[bool]] = {}
    for clip, each in zip(clips, played, strict=True):
        if (is_right := _is_right(game, clip, each)) is not None:
            found.setdefault(clip.label, []).append(is_right)
    return dict(sorted(found.items()))


def _is_right(game: Game, clip: Clip, played: Played) -> bool | None:
    true = truth(game, clip, len(played.states))
    same_ending = _ending(game, played) == _ending(game, true)
    if clip.label == ORDINARY:
        return same_ending
    (label,), verdicts = parse_labels([f"{clip.label}=1"]), []
    for frame, name, event in clip.trace.happenings:
        if not frame or not label.matches(codec.encode_event(event)):
            continue
        if name in ENDINGS:
            # The bars must tell the same story: the loser's is empty, and no other.
            return same_ending and bool((_emptied(game, played) == _emptied(game, true)).all())
        is_refusal = name == REFUSED
        if is_refusal:
            name = f"{event.attributes.get('by')}:{event.attributes.get('action')}"
        happens = name in game.events and played.events[frame, game.events.index(name)]
        costs = [c for c in _effects(game, name) if c in game.shown]
        pays, paid = (_ways(game, each, frame)[costs] < 0 for each in (played, true))
        verdicts.append(happens != is_refusal and bool((pays == paid).all()))
    return all(verdicts) if verdicts else None


def _ending(game: Game, played: Played) -> set[str]:
    return {n for c, n in enumerate(game.events) if n in ENDINGS and played.events[1:, c].any()}


def _emptied(game: Game, played: Played) -> Any:
    """Of the values on the HUD that none of the player's actions sets, as a meter is."""
    spent = {name for each in game.actions.values() for name in each}
    kept = [c for c in game.shown if game.channels[c].rpartition(".")[2] not in spent]
    return (played.states[-1] < _STILL * np.array(game.maxima))[kept]


def _effects(game: Game, event: str) -> list[int]:
    """The actor's channels that an action sets; its position, for one that sets none."""
    who, _, action = event.rpartition(":")
    names = [f"{who}.{name}" for name in game.actions.get(action) or ("x", "z")]
    return [game.channels.index(name) for name in names if name in game.channels]


def _ways(game: Game, played: Played, frame: int) -> Any:
    """-1, 0 or 1 for each channel's change into that frame."""
    change = (played.states[frame] - played.states[frame - 1]) / game.maxima
    return np.sign(change) * (np.abs(change) > _STILL)


def commands(game: Game, clips: Sequence[Clip], played: Sequence[Played]) -> dict[str, list[bool]]:
    """For each of the player's actions, and each frame in which the game did it: so does the model.

    It must raise the event in that frame, and move a value that the action sets the same way.
    """
    found: dict[str, list[bool]] = {}
    for clip, each in zip(clips, played, strict=True):
        true = truth(game, clip, len(each.states))
        for action in game.actions:
            if (name := f"{game.entity}:{action}") not in game.events:
                continue
            column, effects = game.events.index(name), _effects(game, name)
            for frame in np.flatnonzero(true.events[1:, column]) + 1:
                ours, theirs = (_ways(game, one, int(frame))[effects] for one in (each, true))
                shows = not theirs.any() or (ours * theirs > 0).any()
                found.setdefault(action, []).append(bool(each.events[frame, column] and shows))
    return found


def psnr(
    game: Game, clips: Sequence[Clip], played: Sequence[Played], background: U8
) -> dict[str, float]:
    """Over whole frames, and over the pixels that differ from the mean frame in either picture."""
    sums = np.zeros((2, 2))
    for clip, each in zip(clips, played, strict=True):
        ours, true = (
            np.asarray(one.frames, np.float32)[1:]
            for one in (each, truth(game, clip, len(each.states)))
        )
        squares = np.square(ours - true).mean(axis=-1)
        away = np.maximum(np.abs(ours - background), np.abs(true - background)).max(axis=-1)
        moving = squares[away > _DIFFERENT]
        sums += [[squares.sum(), squares.size], [moving.sum(), moving.size]]
    decibels = 10 * np.log10(255**2 / np.maximum(sums[:, 0] / np.maximum(sums[:, 1], 1), 1e-3))
    return {"whole": float(decibels[0]), "moving": float(decibels[1])}
