"""`statecast info`"""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Annotated, Any

import typer

_LISTED = 8
_RESTLESS = 0.1  # Past this share of ticks, chance would explain a quick answer.
_QUIET_SECONDS = 60  # A shorter recording is read before progress would be noticed.


def info(
    recording: Annotated[str, typer.Argument(help="An .mcap file from --record, or its URL.")],
    entity: Annotated[
        str | None,
        typer.Option(metavar="WHO", help="The id, name or category of what the player controls."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Summarise a recording: what is in it, what was dropped, and how quickly it answers input."""
    from statecast.chat.replies import printable
    from statecast.cli.progress import meter
    from statecast.recording import Recording
    from statecast.recording.summary import summarise

    length, told = int(Recording(recording, on_damage=lambda _: None).last.time), 0
    with ExitStack() as stack:
        advance = stack.enter_context(meter("Seconds", length)) if length > _QUIET_SECONDS else None

        def on_time(seconds: float) -> None:
            nonlocal told
            if advance and int(seconds) > told:
                advance(int(seconds) - told)
                told = int(seconds)

        summary = summarise(recording, entity, on_time)
    if as_json:
        print(json.dumps(summary))
        return
    for title, text in _lines(summary):
        print(f"{title:<13}{printable(text, 1000)}")


def _lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    rate = f" at {summary['ticks_a_second']:g} a second" if summary["ticks_a_second"] else ""
    ticks = f"{summary['ticks']:,} ticks{rate}, {summary['first_tick']} to {summary['last_tick']}"
    yield "Length", f"{summary['seconds']:,.2f} s; {ticks}; {summary['bytes'] / 1e6:,.2f} MB"
    if summary["adapter"]:
        service, chosen = summary["service"], summary["settings"][0]
        words = [chosen["renderer"] or service["renderers"][0], chosen["look"]]
        words[1] = words[1] or next(iter(service["looks"]), "")
        words += [*service["options"], *(f"{k}={v}" for k, v in chosen["options"].items())]
        yield "Played", f"from {summary['adapter']}, with {', '.join(filter(None, words))}"
    views = (f"{view}: {width}x{height}" for view, (width, height) in summary["views"].items())
    yield "Views", f"{', '.join(views) or 'none'}; {summary['pictures']:,} engine pictures"
    entities = summary["entities"]
    most = f"at most {entities['most_at_once']:,} at once, with {entities['most_parts']:,} parts"
    yield "Entities", f"{entities['total']:,}; {most}"
    yield "Categories", _counted(entities["categories"])
    yield "Events", _counted(summary["events"])
    yield "Presses", _counted(summary["presses"])
    yield "Dropped", _counted({k.replace("_", " "): n for k, n in summary["dropped"].items() if n})
    yield "Damage", summary["damage"] or "none"
    latency = summary["latency"]
    for title, key, meaning in (
        ("Control", "control", "from a press to the first changed frame"),
        ("Control", "control_in_state", "from a press to the first changed state"),
        ("Consequence", "consequence", "from a press to the first outcome"),
        ("Drawing", "tick_to_frame", "from a tick to its frame"),
    ):
        if latency[key]:
            yield title, f"{_spread(latency[key])} {meaning}"
    for each in latency["outcomes"][:_LISTED]:
        yield "Outcome", f"{_spread(each)} from {each['action']} to {each['outcome']}"
    if latency["control_in_state"] and latency["restless_share"] > _RESTLESS:
        share = f"{latency['restless_share']:.0%} of all ticks would count as an answer"
        yield "Caution", f"{share}, so control latency may be too low; see --entity"


def _counted(counts: Mapping[str, int]) -> str:
    listed = [f"{count:,} {name}" for name, count in list(counts.items())[:_LISTED]]
    more = f" and {len(counts) - _LISTED:,} other kinds" if len(counts) > _LISTED else ""
    return (", ".join(listed) or "none") + more


def _spread(figures: Mapping[str, Any]) -> str:
    return f"{figures['median_ms']:g} ms (95%: {figures['p95_ms']:g}; of {figures['count']:,})"
