"""Reads and edits project.godot, leaving every byte that it need not touch as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A string, which may span lines; a comment; a bracket; the end of a line.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;[^\n]*|[\[\](){}\n]', re.DOTALL)
_SECTION = re.compile(r"\s*\[([^\]\n]*)\]")
_KEY = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^=;\s]+)\s*=[ \t]*')
_BOM = "\ufeff"


@dataclass(frozen=True)
class _Statement:
    section: str
    key: str | None  # None for the section's heading.
    value: slice  # Without a comment that follows it.
    end: int  # Past its line ending.


class SettingsFile:
    def __init__(self, data: bytes) -> None:
        self._text = data.decode("utf-8", "surrogateescape")

    def __bytes__(self) -> bytes:
        return self._text.encode("utf-8", "surrogateescape")

    def get(self, section: str, key: str) -> str | None:
        """The value as it is written, with any quotes."""
        found = self._find(section, key)
        return self._text[found.value] if found else None

    def set(self, section: str, key: str, value: str) -> None:
        text = self._text
        if found := self._find(section, key):
            self._text = text[: found.value.start] + value + text[found.value.stop :]
            return
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = f"{key}={value}{newline}"
        ends = [statement.end for statement in self._statements() if statement.section == section]
        at = ends[-1] if ends else len(text)
        if not ends:
            lines = f"{newline}[{section}]{newline}{newline}{lines}"
        if not text[:at].endswith("\n"):
            lines = newline + lines
        self._text = text[:at] + lines + text[at:]

    def _find(self, section: str, key: str) -> _Statement | None:
        found = [one for one in self._statements() if (one.section, one.key) == (section, key)]
        return found[-1] if found else None  # As in Godot, the last one counts.

    def _statements(self) -> Iterator[_Statement]:
        section = ""
        for start, stop, end in self._lines():
            if heading := _SECTION.match(self._text, start, stop):
                section = heading[1].strip()
                yield _Statement(section, None, slice(stop, stop), end)
            elif key := _KEY.match(self._text, start, stop):
                length = len(self._text[key.end() : stop].rstrip())
                value = slice(key.end(), key.end() + length)
                yield _Statement(section, key[1].strip('"'), value, end)

    def _lines(self) -> Iterator[tuple[int, int, int]]:
        """Where each starts, where its comment does, and where it ends. Brackets join lines."""
        start, comment, depth = int(self._text.startswith(_BOM)), None, 0
        for token in _TOKEN.finditer(self._text):
            first = token[0][0]
            depth = max(0, depth + (first in "[({") - (first in "])}"))
            if depth == 0 and first == ";":
                comment = token.start()
            elif depth == 0 and first == "\n":
                yield start, token.start() if comment is None else comment, token.end()
                start, comment = token.end(), None
        yield start, len(self._text) if comment is None else comment, len(self._text)
