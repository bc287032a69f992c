"""Finds what a model is to predict, and from what: in the data set, unless flags say."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast_neural.joint import file
from statecast_neural.joint.traces import ENDINGS, Trace

USUAL_TEXT = "strategy"
_USUAL_GAUGES = 8


def parse_state(given: Sequence[str]) -> dict[str, float | None]:
    """Each is NAME or NAME=MAXIMUM."""
    wanted: dict[str, float | None] = {}
    for text in given:
        name, has_most, most = (piece.strip() for piece in text.partition("="))
        try:
            number = float(most) if has_most else None
        except ValueError:
            number = math.nan
        if number is not None and not 0 < number < math.inf:
            raise InputError(f"--state is written like hero.health=100, not {text!r:.80}")
        wanted[name] = number
    return wanted


def find_game(
    data: DataSet,
    traces: Sequence[Trace],
    state: Mapping[str, float | None],
    player: str | None,
    text: str | None,
) -> dict[str, Any]:
    """The fields of a `file.Game`."""
    told = data.manifest.get("game", {})
    channels = _channels(traces, state)
    gauges = [gauge for gauge in told.get("gauges", ()) if gauge["value"] in channels]
    largest = np.max([np.abs(t.table(t.values, channels)).max(axis=0) for t in traces], axis=0)
    maxima = dict(zip(channels, np.where(largest > 0, largest, 1).tolist(), strict=True))
    maxima |= {gauge["value"]: gauge["most"] for gauge in gauges if "most" in gauge}
    maxima |= {name: most for name, most in state.items() if most}
    player = _player(data, player)
    role = told.get("players", {}).get(player, {})
    called = dict.fromkeys(action for each in role.get("keys", {}).values() for action in each)
    counts = Counter(name for trace in traces for name in trace.events)
    events = sorted(counts, key=lambda name: (name not in ENDINGS, -counts[name], name))
    text = _text(traces, text)
    plain = ({"value": name, "text": name, "most": maxima[name]} for name in channels)
    return {
        "name": told.get("name", data.folder.name),
        "fps": data.fps,
        "channels": channels,
        "maxima": [maxima[name] for name in channels],
        "start": traces[0].table(traces[0].values, channels)[0].tolist(),
        "player": player,
        "entity": role.get("entity", ""),
        "keys": [key for key in data.actions if not player or key.startswith(f"{player}/")],
        "events": sorted(events[: file.MOST_EVENTS]),
        "actions": {action: told["actions"][action] for action in called},
        "gauges": gauges or list(plain)[:_USUAL_GAUGES],
        "text": text,
        "strategies": sorted({trace.texts.get(text, "") for trace in traces} - {""}),
    }


def _channels(traces: Sequence[Trace], state: Collection[str]) -> list[str]:
    known = {name for trace in traces for name in trace.values}
    for name in state:
        if name not in known:
            raise InputError(f"the data set has no number {name!r:.80}; {_hint(name, known)}")
    if state:
        return list(state)
    # What is the same all through a game, such as a seed, would only tell the games apart.
    changing = {
        name
        for trace in traces
        for name, column in trace.values.items()
        if np.ptp(np.nan_to_num(column)) > 1e-4
    }
    if not 0 < len(changing) <= file.MOST_CHANNELS:
        raise InputError(
            f"{len(changing):,} attributes and facts change in the data set, and a model predicts "
            f"from 1 to {file.MOST_CHANNELS}; name them with --state WHO.ATTRIBUTE"
        )
    return sorted(changing)


def _player(data: DataSet, wanted: str | None) -> str:
    """Its keys are the model's input. What the others do is the model's to predict."""
    if wanted is None:
        return str(next(iter(data.manifest.get("game", {}).get("players", ())), ""))
    known = {key.partition("/")[0] for key in data.actions if "/" in key}
    if wanted not in known:
        raise InputError(f"the data set has no player {wanted!r:.80}; {_hint(wanted, known)}")
    return wanted


def _text(traces: Sequence[Trace], wanted: str | None) -> str:
    known = {name for trace in traces for name, text in trace.texts.items() if text}
    if wanted is None:
        return min((name for name in known if name.rpartition(".")[2] == USUAL_TEXT), default="")
    if wanted.lower() == "none":
        return ""
    if wanted not in known:
        raise InputError(f"the data set has no text {wanted!r:.80}; {_hint(wanted, known)}")
    return wanted


def _hint(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name, known, 1)
    return (
        f"did you mean {near[0]}?" if near else f"it has {', '.join(sorted(known)[:12]) or 'none'}"
    )
