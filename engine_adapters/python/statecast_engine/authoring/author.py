"""The author: a model writes, `check` reads, and its findings go back until the program runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from statecast.chat.contract import Chat
from statecast.errors import InputError, StatecastError
from statecast.limits import check as check_limit
from statecast_engine import limits
from statecast_engine.authoring.asking import Rejected
from statecast_engine.authoring.building import build
from statecast_engine.authoring.drafting import Drafter
from statecast_engine.authoring.editing import Editor
from statecast_engine.authoring.interview import interview
from statecast_engine.authoring.lifting import Setting
from statecast_engine.authoring.writing import to_yaml
from statecast_engine.checking.verdict import check
from statecast_engine.document.findings import Finding, Mistake
from statecast_engine.document.reading import parse
from statecast_engine.document.schema import Document
from statecast_engine.language.program import Program

Grammar = Literal["full", "narrow"]
Attempt = Callable[[Sequence[str], float], str]
"""From the problems of the last try and a temperature, to a program's text."""

EDITED_LETTERS = 65_536
_PROBLEMS = 8  # Fed back at a time.
_WARMTH = 0.3  # Added to the temperature at each try, or a model would repeat its mistake.
_ORDER = [field.alias or name for name, field in Document.model_fields.items()]


class AuthorError(StatecastError):
    """No try gave a program that runs."""


@dataclass(frozen=True)
class Authored:
    text: str
    """It has passed `check`."""
    grammar: Grammar
    tries: int
    warnings: list[Finding]


@dataclass(frozen=True)
class Author:
    chat: Chat
    grammars: Sequence[Grammar] = ("full", "narrow")
    """Each gets `tries` tries, in this order."""
    tries: int = 3
    tell: Callable[[str], None] = lambda progress: None

    def write(
        self,
        description: str,
        setting: Setting | None = None,
        reference: str | None = None,
        seed: int = 0,
    ) -> Authored:
        """`reference` is the path of the setting's picture, from where the program will be."""
        description = request_text(description)
        given = {"description": description, "reference": reference, "seed": seed}

        def text_of(program: dict[str, Any]) -> str:
            program = program | {key: value for key, value in given.items() if value}
            order = {key: number for number, key in enumerate(_ORDER)}
            return to_yaml({k: program[k] for k in sorted(program, key=lambda k: order.get(k, 99))})

        def narrow(problems: Sequence[str], temperature: float) -> str:
            sketch = interview(self.chat, description, setting, problems, temperature, self.tell)
            return text_of(build(sketch, setting, seed))

        def full(problems: Sequence[str], temperature: float) -> str:
            self.tell("asking for the program")
            return text_of(draft(problems, temperature))

        draft = Drafter(self.chat, description, setting)
        authored = self._persist({"full": full, "narrow": narrow})
        if not Program(authored.text).players:
            fix = "a small model does better in the narrow grammar"
            authored.warnings.append(Finding(0, "the world has no player", fix, "warning"))
        return authored

    def edit(self, text: str, request: str) -> Authored:
        """The program need not run before the change."""
        request = request_text(request)
        check_limit(len(text), EDITED_LETTERS, "characters in a program to edit")
        if errors := check(text).errors:
            request += "\nThe program has mistakes to mend: " + "; ".join(_problems(errors, text))

        def attempt(editor: Editor, problems: Sequence[str], temperature: float) -> str:
            self.tell("asking for the changes")
            changed = editor(problems, temperature)
            if _reference(changed) not in (None, _reference(text)):
                raise Rejected("`reference` cannot be changed")  # A model names no file.
            return changed

        editors = {g: Editor(self.chat, text, request, g == "narrow") for g in self.grammars}
        return self._persist({g: partial(attempt, editor) for g, editor in editors.items()})

    def _persist(self, attempts: dict[Grammar, Attempt]) -> Authored:
        count, problems = 0, list[str]()
        for grammar in self.grammars:
            problems = []
            for number in range(self.tries):
                count += 1
                self.tell(f"try {number + 1} of {self.tries}, in the {grammar} grammar")
                try:
                    text = attempts[grammar](problems, min(number * _WARMTH, 0.9))
                    verdict = check(text)
                    if not verdict.errors:
                        return Authored(text, grammar, count, verdict.findings)
                    raise Rejected(*_problems(verdict.errors, text))
                except Rejected as rejection:
                    problems = rejection.problems
                for problem in problems:
                    self.tell(f"  {problem}")
        last = "".join(f"\n  {problem}" for problem in problems)
        raise AuthorError(
            f"the model gave no world that runs in {count} tr{'y' if count == 1 else 'ies'}, so "
            f"nothing was written. The last had these mistakes:{last}"
        )


def request_text(text: str) -> str:
    """Refuses what is empty or too long."""
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").strip("\ufeff \t\n")
    if not text.strip():
        raise InputError("the description is empty; say what the game or the change is")
    check_limit(len(text), limits.FORMULA_LENGTH, "characters in a description")
    return text


def _problems(errors: Sequence[Finding], text: str) -> list[str]:
    """With the line quoted, as the model has not seen this text's numbers."""
    lines = ["", *text.split("\n")]
    quotes = (lines[e.line].strip()[:200] if e.line < len(lines) else "" for e in errors)
    found = [f"{e} (in `{q}`)" if q else str(e) for e, q in zip(errors, quotes, strict=True)]
    return found[:_PROBLEMS]


def _reference(text: str) -> object:
    try:
        tree = parse(text, [])
    except Mistake:
        return None
    entries = tree.items() if isinstance(tree, dict) else ()
    return next((value for key, value in entries if key.lower() == "reference"), None)
