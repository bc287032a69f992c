"""The events by which clips are balanced."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from statecast.errors import InputError
from statecast.render.registry import parse_options
from statecast.scene.snapshot import Value
from statecast.wire import fields, wire_pb2

ORDINARY = "ordinary"  # A clip with none of the listed events.


@dataclass(frozen=True)
class Label:
    text: str  # `EVENT` or `EVENT:ATTRIBUTE=VALUE,...`. A value that ends in * is a beginning.
    share: float
    event: str
    attributes: tuple[tuple[str, Value], ...] = ()

    def matches(self, event: wire_pb2.Event) -> bool:
        if event.name != self.event:
            return False
        found = fields.decode_attributes(event.attributes)
        return all(_fits(found.get(name), value) for name, value in self.attributes)


def _fits(found: Value | None, wanted: Value) -> bool:
    if isinstance(found, str) and isinstance(wanted, str) and wanted.endswith("*"):
        return found.startswith(wanted[:-1])
    return found in (wanted, str(wanted))


def parse_labels(texts: Sequence[str]) -> tuple[Label, ...]:
    """Each is a label, `=`, and its share as 10% or 0.1."""
    labels = []
    for given in texts:
        text, _, amount = (piece.strip() for piece in given.rpartition("="))
        try:
            share = float(amount.removesuffix("%")) / (100 if amount.endswith("%") else 1)
        except ValueError:
            share = math.nan
        if not text or not 0 < share <= 1:
            raise InputError(f"--balance is written like won=10%, not {given!r:.80}")
        event, _, conditions = text.partition(":") if "=" in text else (text, "", "")
        attributes = parse_options(conditions.split(",") if conditions else [])
        labels.append(Label(text, share, event.strip(), tuple(attributes.items())))
    if len({ORDINARY, *(label.text for label in labels)}) <= len(labels):
        raise InputError(f"--balance names each event once, and what is left is {ORDINARY} play")
    if (total := sum(label.share for label in labels)) > 1 + 1e-9:
        raise InputError(f"the shares of --balance add up to {total:.0%}")
    return tuple(labels)


def shares_of(labels: Sequence[Label]) -> dict[str, float]:
    shares = {label.text: label.share for label in labels}
    rest = 1 - sum(shares.values())
    return shares | ({ORDINARY: rest} if rest > 1e-9 else {})
