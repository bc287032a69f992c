"""Mistakes in a program, each with its line, its cause and the likely fix."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from statecast.errors import InputError, inert


@dataclass(frozen=True, order=True)
class Finding:
    line: int
    """Counted from 1; 0 if it is about the whole program."""
    cause: str
    fix: str = ""
    severity: str = "error"
    """`error`, or `warning` for what may be meant."""

    def __str__(self) -> str:
        return f"{self.cause}; {self.fix}" if self.fix else self.cause

    def describe(self, source: str) -> str:
        place = f"{source}:{self.line}" if self.line else source
        return inert(f"{place}: {self.severity}: {self}")


class ProgramError(InputError):
    """A world program has mistakes. `findings` holds all that were found."""

    prefix = ""  # Each line has its own, as a compiler's does: `FILE:LINE: error: ...`.

    def __init__(self, findings: Iterable[Finding], source: str = "world") -> None:
        self.findings = sorted(set(findings))
        super().__init__("\n".join(finding.describe(source) for finding in self.findings))


class Mistake(Exception):
    """Ends the reading of one formula or entry, so that the rest can still be checked."""

    def __init__(self, line: int, cause: str, fix: str = "") -> None:
        self.finding = Finding(line, cause, fix)
        super().__init__(str(self.finding))


@contextmanager
def noting(findings: list[Finding]) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        findings.append(mistake.finding)


def closest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {other.casefold(): other for other in sorted(known)}
    found = difflib.get_close_matches(name.casefold(), by_fold, n=1, cutoff=0.65)
    return by_fold[found[0]] if found else None


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The nearest known name as a question; else `otherwise`, or else the known names."""
    names = sorted(known)
    if match := closest(name, names):
        return f"did you mean `{match}`?"
    if otherwise or not names:
        return otherwise
    return "choose from " + ", ".join(f"`{other}`" for other in names[:24])
