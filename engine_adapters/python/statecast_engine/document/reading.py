"""YAML or JSON as people type it, read into dicts, lists and `Scalar`s that know their line.

YAML's own typing is not used, as it makes `no` and `on` booleans and `1e3` text. The schema says
what each scalar is.
"""

import codecs
import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import yaml

from statecast.errors import InputError
from statecast_engine import limits
from statecast_engine.document.findings import Finding, Mistake, ProgramError


class Scalar(str):
    line: int
    quoted: bool

    def __new__(cls, text: str, line: int = 0, quoted: bool = False) -> Self:
        scalar = super().__new__(cls, text)
        scalar.line, scalar.quoted = line, quoted
        return scalar


Node = Scalar | list["Node"] | dict[Scalar, "Node"]

_SMART_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")
_SURROGATE_PAIR = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w")
_OPENING = (yaml.FlowSequenceStartToken, yaml.FlowMappingStartToken)
_CLOSING = (yaml.FlowSequenceEndToken, yaml.FlowMappingEndToken)
_BARE_HEX = re.compile(r"(?im)((?:^|[{,-]) *colou?r: +)(#[0-9a-f]{6}|#[0-9a-f]{3})(?= *([,}#]|$))")


def line_of(text: str) -> int:
    return text.line if isinstance(text, Scalar) else 0


def straighten(text: str) -> str:
    """Word processors' quotation marks as a parser wants them."""
    return text.translate(_SMART_QUOTES)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(2 * limits.PROGRAM_BYTES + 3)
    except OSError as error:
        raise InputError(f"Cannot read the world {path}: {error.strerror}") from None
    if len(data) > 2 * limits.PROGRAM_BYTES + 2:
        raise ProgramError([_too_large()], str(path))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if data[4:9] == b"\0\0\0\0{":
        raise ProgramError([Finding(0, "this is a save, not a program", "play it")], str(path))
    if b"\0" in data:
        raise ProgramError([Finding(0, "this is not a text file")], str(path))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def parse(text: str, findings: list[Finding]) -> Node:
    """The one document in `text`. Raises `Mistake` if it cannot be read at all."""
    if len(text.encode(errors="replace")) > limits.PROGRAM_BYTES:
        raise Mistake(0, _too_large().cause)
    text = _tidy(text)
    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return _Builder(events, findings).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_mistake(error, text.split("\n")) from None
    except (yaml.YAMLError, UnicodeError):
        odd = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", text)
        line = text.count("\n", 0, odd.start()) + 1 if odd else 0
        raise Mistake(line, "there is a control character here", "remove it") from None


def _too_large() -> Finding:
    return Finding(0, f"the program is past the limit of {limits.PROGRAM_BYTES:,} bytes")


def _too_deep(line: int) -> Mistake:
    return Mistake(line, f"the nesting is past the limit of {limits.NESTING} levels")


def _tidy(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff").rstrip("\x1a")).replace("\xa0", " ")
    # JSON writes a character past U+FFFF as two escapes, which YAML refuses.
    text = _SURROGATE_PAIR.sub(
        lambda m: bytes.fromhex(m[0].replace("\\u", "")).decode("utf-16-be"), text
    )
    text = re.sub(r"(?m)[ \t]+$", "", text) if "\t" in text else text
    # Beside lines indented by spaces, a tab stands for one of their levels.
    level = min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    return _quote_hex(re.sub(r"(?m)^[ \t]+", lambda m: m[0].expandtabs(level), text))


def _quote_hex(text: str) -> str:
    """YAML would take `color: #c04030` for a comment. Inside other text it stays as it is."""
    if not _BARE_HEX.search(text):
        return text
    edges: list[int] = []
    depth = 0
    with suppress(yaml.YAMLError):
        for count, token in enumerate(yaml.scan(text, yaml.SafeLoader)):
            depth += isinstance(token, _OPENING) - isinstance(token, _CLOSING)
            if depth > limits.NESTING + 1 or count > 4 * limits.NODES:
                break  # The parser will refuse it, and this scanner is slow.
            if isinstance(token, yaml.ScalarToken) and token.style:
                edges += (token.start_mark.index, token.end_mark.index)
    return _BARE_HEX.sub(
        lambda m: m[0] if bisect(edges, m.start(2)) % 2 else f'{m[1]}"{m[2]}"', text
    )


def _syntax_mistake(error: yaml.MarkedYAMLError, lines: list[str]) -> Mistake:
    problem, context = error.problem or "", error.context or ""
    unclosed = any(word in context for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    line = min(mark.line + 1, len(lines)) if mark else 0
    if "nesting depth" in problem:  # libyaml looks ahead, and meets its own limit before ours.
        return _too_deep(line)
    if "simple key" in context:
        fix = "write `name: value`, with a space after the colon"
    elif unclosed:
        fix = "close the bracket or quotation mark, and quote text that has `{`, `[` or `: ` in it"
    elif "mapping values" in problem:
        fix = "line this up with its neighbours, and quote text that has `: ` in it"
    elif line and re.search(r"[:-] +[\"'{\[]", lines[line - 1]):
        fix = "put the whole value in one pair of quotation marks"
    else:
        fix = "line this up with its neighbours"
    return Mistake(line, f"this is not valid YAML ({problem})", fix)


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], findings: list[Finding]) -> None:
        self._events, self._findings = events, findings
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._count = 0

    def document(self) -> Node:
        documents = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        documents = [document for document in documents if document != ""]
        if len(documents) > 1:
            raise Mistake(0, "the file holds several documents", "remove the `---` between them")
        return documents[0] if documents else {}

    def _node(self, event: yaml.Event, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 0
        before = self._count
        self._count += 1
        if depth > limits.NESTING:
            raise _too_deep(line)
        if tag := getattr(event, "tag", None):
            raise Mistake(line, f"`{tag}` is a YAML tag", "write `not` for `!`, or quote the text")
        node: Node
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Mistake(line, f"`*{event.anchor}` names no anchor above it")
            node, size = self._anchors[event.anchor]
            self._count += size
        elif isinstance(event, yaml.ScalarEvent):
            node = _scalar(event, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = list(self._children(depth))
            node = _rejoin(items) if event.flow_style else items
        else:
            node = self._mapping(list(self._children(depth)), line)
        if self._count > limits.NODES:
            raise Mistake(line, f"the program is past the limit of {limits.NODES:,} values")
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = node, self._count - before
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, children: list[Node], line: int) -> dict[Scalar, Node]:
        mapping: dict[Scalar, Node] = {}
        merged: dict[Scalar, Node] = {}
        lines: dict[str, int] = {}
        last = None
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise Mistake(line, "a key must be a word", "quote text that starts with `{`")
            before = None if last is None else mapping[last]
            if last is not None and isinstance(before, Scalar) and _open(before) and value == "":
                mapping[last] = Scalar(f"{before}, {key}", before.line)
            elif key == "<<":
                for part in value if isinstance(value, list) else [value]:
                    if not isinstance(part, dict):
                        raise Mistake(key.line, "`<<` merges mappings only")
                    merged = part | merged
            elif key in mapping:
                cause = f"duplicate key `{key}`, first given on line {lines[key]}"
                self._findings.append(Finding(key.line, cause, "remove or rename one of them"))
            else:
                mapping[key], lines[key], last = value, key.line, key
        return merged | mapping


def _scalar(event: yaml.ScalarEvent, line: int) -> Scalar:
    text = event.value
    if event.style in ("|", ">"):
        return Scalar(text, line + 1, quoted=True)
    if not event.style and re.fullmatch("\u201c[^\u201d]*\u201d|\u2018[^\u2019]*\u2019", text):
        return Scalar(text[1:-1], line, quoted=True)
    return Scalar(text, line, quoted=bool(event.style))


def _open(scalar: Scalar) -> bool:
    return not scalar.quoted and scalar.count("(") > scalar.count(")")


def _rejoin(items: list[Node]) -> list[Node]:
    """YAML splits `[random(1, 2), 0]` at every comma."""
    joined: list[Node] = []
    for item in items:
        before = joined[-1] if joined else None
        if isinstance(before, Scalar) and isinstance(item, Scalar) and _open(before):
            joined[-1] = Scalar(
                f"{before}, {repr(str(item)) if item.quoted else item}", before.line
            )
        else:
            joined.append(item)
    return joined
