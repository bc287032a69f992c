"""Checking a program: read it, reason about it, then run it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from statecast_engine.checking.reach import Reach
from statecast_engine.checking.trial import run_briefly
from statecast_engine.document.findings import Finding, ProgramError
from statecast_engine.document.reading import line_of
from statecast_engine.language.program import Program


@dataclass(frozen=True)
class Verdict:
    findings: list[Finding]
    ticks: int = 0
    """That were run."""
    quiet: list[str] = field(default_factory=list)
    """Rules and actions that may well happen, but did not in those ticks."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def check(text: str, *, ticks: int = 600, folder: Path | None = None) -> Verdict:
    """With `folder`, it also looks there for the files that the program names."""
    try:
        program = Program(text, folder=folder)
    except ProgramError as error:
        return Verdict(error.findings)
    trial = run_briefly(program, ticks)
    labels = [rule.label for rule in program.rules] + [a.label for a in program.actions.values()]
    findings = [*trial.findings, *_stuck_players(program)]
    # What was seen to happen outweighs any reasoning that it cannot.
    for finding in Reach(program).findings():
        if not any(finding.cause.startswith(f"{label} can") for label in trial.started):
            findings.append(finding)
    if folder and (picture := program.document.reference) and not (folder / picture).is_file():
        findings.append(Finding(line_of(picture), f"there is no picture at {folder / picture}"))
    quiet = [label for label in labels if label not in trial.started]
    return Verdict(sorted(set(findings)), trial.ticks, quiet)


def _stuck_players(program: Program) -> Iterator[Finding]:
    symbols = program.symbols
    own_bodies = {
        symbols.entities[n] for n, entry in program.document.entities.items() if entry.body
    }
    for player in program.players.values():
        for deed in (deed for binding in player.bindings for deed in binding.deeds):
            if deed.verb != "steer" or deed.subject[0] != "jump":
                continue
            types = deed.subject[1]
            if not types & own_bodies and all(symbols.sorts[t].defaults["fixed"] for t in types):
                cause = f"a `{min(types)}` is not dynamic, so it cannot jump"
                yield Finding(deed.line, cause, "give it `body: dynamic`")
