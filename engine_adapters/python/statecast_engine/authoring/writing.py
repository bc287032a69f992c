"""A program as YAML that reads as the examples do: what is short stays on one line."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from statecast_engine.document.values import FLAGS, NOTHING

_WIDTH = 100
_BARE_IN_BRACKETS = re.compile(r"(?:[^\W\d]|[(\d]|-\w)[\w .+\-*/<>=!()%]*(?<! )")
_BARE = re.compile(r"(?:[^\W\d]|[(\d]|-\w)[\w .+\-*/<>=!()%,;'\"?]*(?<! )")
_NUMBER_LIKE = re.compile(r"[-+]?\d[\w.+\-]*")
_LISTINGS = ("types", "entities", "actions", "rules", "cameras", "players", "hud")


def to_yaml(program: Mapping[str, Any]) -> str:
    lines: list[str] = []
    was_block = False
    for key, value in program.items():
        section = list(_entry(f"{_key(key)}:", value, "", unfold=key in _LISTINGS))
        if lines and (was_block or len(section) > 1):
            lines.append("")
        lines += section
        was_block = len(section) > 1
    return "\n".join(lines) + "\n"


def quoted(text: str) -> str:
    """In quotation marks that JSON and YAML read alike, for all printable text."""
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(letter: str) -> str:
    if letter in '"\\\n':
        return "\\" + letter.replace("\n", "n")
    if letter.isprintable():
        return letter
    code = 0xFFFD if 0xD800 <= ord(letter) <= 0xDFFF else ord(letter)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _key(key: str) -> str:
    return key if _BARE_IN_BRACKETS.fullmatch(key) else quoted(key)


def _inline(value: Any, bare: re.Pattern[str] = _BARE_IN_BRACKETS) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str):
        is_other = value.lower() in (*FLAGS, *NOTHING) or _NUMBER_LIKE.fullmatch(value)
        return value if bare.fullmatch(value) and not is_other else quoted(value)
    if value is None or isinstance(value, bool):
        return str(value).lower().replace("none", "null")
    return repr(value + 0).removesuffix(".0")


def _is_block_text(value: Any) -> bool:
    if not isinstance(value, str) or "\n" not in value.rstrip("\n"):
        return False
    lines = value.removesuffix("\n").split("\n")
    return not value[0].isspace() and all(n.isprintable() and n.strip() for n in lines)


def _has_block_text(value: Any) -> bool:
    if isinstance(value, Mapping | list):
        return any(map(_has_block_text, value.values() if isinstance(value, Mapping) else value))
    return _is_block_text(value)


def _entry(head: str, value: Any, indent: str, unfold: bool = False) -> Iterator[str]:
    line, inner = f"{indent}{head} {_inline(value, _BARE)}", indent + "  "
    fits = len(line) <= _WIDTH and not unfold and not _has_block_text(value)
    if _is_block_text(value):
        yield f"{indent}{head} {'|' if value.endswith(chr(10)) else '|-'}"
        yield from (inner + each for each in value.removesuffix("\n").split("\n"))
    elif fits or not value or not isinstance(value, Mapping | list):
        yield line
    elif isinstance(value, Mapping):
        yield indent + head
        for key, item in value.items():
            yield from _entry(f"{_key(key)}:", item, inner)
    elif all(isinstance(item, list) for item in value):  # Places, several to a line.
        line = f"{indent}{head} ["
        for item in map(_inline, value):
            if len(line) + len(item) >= _WIDTH:
                yield line.rstrip()
                line = inner
            line += f"{item}, "
        yield line.removesuffix(", ") + "]"
    else:
        yield indent + head
        for item in value:
            yield from _entry("-", item, inner)
