"""The kinds of value in a program, and how a scalar is read as each."""

import keyword
import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from statecast_engine import limits
from statecast_engine.document.reading import Scalar, line_of

SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
FLAGS = {"true": True, "false": False} | SWITCHES
NOTHING = ("", "~", "null", "none")
_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?")
_NAME = r"[^\W\d]\w*"


class Switch(Scalar):
    """An unquoted `yes`, `no`, `on` or `off`: a flag, unless the program uses it as text."""


def is_nothing(node: object) -> bool:
    return isinstance(node, Scalar) and not node.quoted and node.lower() in NOTHING


def _scalar(node: object, wanted: str) -> Scalar:
    if isinstance(node, Scalar):
        return node
    if isinstance(node, list):
        raise ValueError(f"should be {wanted}, not a list")
    raise ValueError(f"should be {wanted}; quote text that starts with `{{` or has `: ` in it")


def _number(node: object) -> float:
    text = _scalar(node, "a number").strip().replace("\u2212", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError(f"should be a number, not `{text}`")
    return float(text)


def _whole(node: object) -> int:
    number = _number(node)
    if number != int(number):
        raise ValueError(f"should be a whole number, not `{node}`")
    return int(str(node)) if str(node).isdecimal() else int(number)


def _flag(node: object) -> bool:
    text = _scalar(node, "true or false")
    if text.lower() not in FLAGS:
        raise ValueError(f"should be true or false, not `{text}`")
    return FLAGS[text.lower()]


def _name(node: object) -> Scalar:
    text = _scalar(node, "a name")
    if len(text) > limits.NAME_LENGTH:
        raise ValueError(f"is past the limit of {limits.NAME_LENGTH} characters")
    if keyword.iskeyword(text):
        raise ValueError(f"cannot be a name, as `{text}` is a word of the language")
    if not re.fullmatch(_NAME, text) or not text.isidentifier():
        better = re.sub(r"\W+", "_", text).strip("_0123456789") or "thing"
        raise ValueError(f"should be a name of letters, digits and `_`, such as `{better}`")
    return text


def _text(node: object) -> Scalar:
    text = _scalar(node, "text or a formula")
    if len(text) > limits.FORMULA_LENGTH:
        raise ValueError(f"is past the limit of {limits.FORMULA_LENGTH:,} characters")
    return text


def _value(node: object) -> float | bool | Scalar:
    text = _text(_scalar(node, "a number, true, false or text"))
    if text.quoted:
        return text
    if text.lower() in SWITCHES:
        return Switch(text, text.line)
    if text.lower() in FLAGS:
        return FLAGS[text.lower()]
    return _number(text) if _NUMBER.fullmatch(text) else text


def _fact(node: object) -> object:
    if isinstance(node, dict):
        return {_name(key): _fact(value) for key, value in node.items()}
    if isinstance(node, list):
        raise ValueError("cannot be a list; write a group of counts, such as `{keys: 0, coins: 0}`")
    return _value(node)


def _lines(node: object, indent: str = "") -> list[Scalar]:
    """Effects as lines of source. YAML reads `if a: b` as a mapping, which is put back here."""
    if isinstance(node, list):
        return [line for item in node for line in _lines(item, indent)]
    if isinstance(node, dict):
        lines = []
        for key, body in node.items():
            if isinstance(body, Scalar) and "\n" not in body:
                lines.append(Scalar(f"{indent}{key}: {body}", line_of(key)))
            else:
                lines += [Scalar(f"{indent}{key}:", line_of(key)), *_lines(body, indent + "  ")]
        return lines
    text = _scalar(node, "effects")
    return [_text(Scalar(indent + part, text.line + n)) for n, part in enumerate(text.split("\n"))]


def _conditions(node: object) -> list[tuple[Scalar, Scalar | None]]:
    if isinstance(node, list):
        return [pair for item in node for pair in _conditions(item)]
    if isinstance(node, dict):
        return [(_text(condition), _text(reason)) for condition, reason in node.items()]
    return [(_text(node), None)]


def listed(node: object) -> object:
    """One item may stand for a list of one."""
    return [node] if isinstance(node, Scalar) else node


def _schema(*types: str, **more: Any) -> WithJsonSchema:
    return WithJsonSchema({"type": types[0] if len(types) == 1 else list(types), **more})


_STRING = {"type": "string"}
_REASONS = {"type": "object", "additionalProperties": _STRING}
_VALUE = {"type": ["number", "boolean", "string"]}

AS_NUMBER, AS_WHOLE = BeforeValidator(_number), BeforeValidator(_whole)
Number = Annotated[float, AS_NUMBER]
Flag = Annotated[bool, BeforeValidator(_flag)]
Name = Annotated[str, PlainValidator(_name), _schema("string")]
Names = Annotated[list[Name], BeforeValidator(listed), _schema("string", "array", items=_STRING)]
Text = Annotated[str, PlainValidator(_text), _schema("string")]
Formula = Annotated[str, PlainValidator(_text), _schema("string", "number", "boolean")]
Value = Annotated[float | bool | str, PlainValidator(_value), WithJsonSchema(_VALUE)]
Fact = Annotated[Any, PlainValidator(_fact), _schema("number", "boolean", "string", "object")]
Effects = Annotated[
    list[str],
    PlainValidator(_lines),
    _schema("string", "array", "object", items={"type": ["string", "object"]}),
]
Conditions = Annotated[
    list[tuple[str, str | None]],
    PlainValidator(_conditions),
    _schema("string", "array", "object", items={"anyOf": [_STRING, _REASONS]}),
]
