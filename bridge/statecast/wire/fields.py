"""Checked readers for the kinds of field that many messages have."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from statecast import limits
from statecast.errors import InputError
from statecast.scene.environment import Vector
from statecast.scene.snapshot import Value
from statecast.wire import wire_pb2

Number = TypeVar("Number", bound=np.generic)


def name(text: str, what: str) -> str:
    limits.check(len(text), limits.NAME_CHARACTERS, f"characters in {what}")
    return text


def number(
    value: float, what: str, low: float = -limits.MAGNITUDE, high: float = limits.MAGNITUDE
) -> float:
    if not low <= value <= high:  # Also true of NaN.
        raise InputError(f"{what} must be from {low:g} to {high:g}, not {value:g}")
    return value


def numbers(values: Sequence[float], count: int, what: str) -> tuple[float, ...]:
    if len(values) != count:
        raise InputError(f"{what} needs {count} numbers, not {len(values)}")
    return tuple(number(value, what) for value in values)


def vector(values: Sequence[float], what: str, default: Vector | None = None) -> Vector:
    if default is not None and not values:
        return default
    x, y, z = numbers(values, 3, what)
    return x, y, z


def packed(data: bytes, dtype: type[Number], row: tuple[int, ...], what: str) -> NDArray[Number]:
    """A read-only view of little-endian bytes, as any number of rows of shape `row`."""
    item = np.dtype((np.dtype(dtype).newbyteorder("<"), row))
    if len(data) % item.itemsize:
        raise InputError(f"{what} has {len(data):,} bytes, not a multiple of {item.itemsize}")
    return np.frombuffer(data, item)


def encode_attributes(attributes: Mapping[str, Value | None]) -> list[wire_pb2.Attribute]:
    """`None` removes an attribute."""
    return [_encode_attribute(key, value) for key, value in attributes.items()]


def _encode_attribute(key: str, value: object) -> wire_pb2.Attribute:
    if not isinstance(key, str):
        raise InputError(f"an attribute's name must be a string, not {key!r}")
    match value.item() if isinstance(value, np.generic) else value:
        case None:
            return wire_pb2.Attribute(name=key)
        case bool(flag):
            return wire_pb2.Attribute(name=key, flag=flag)
        case int(integer) if -(2**63) <= integer < 2**63:
            return wire_pb2.Attribute(name=key, integer=integer)
        case float(real):
            return wire_pb2.Attribute(name=key, number=real)
        case str(text):
            return wire_pb2.Attribute(name=key, text=text)
    raise InputError(
        f"attribute {key!r} must be a bool, a 64-bit int, a float or a string, not {value!r:.80}"
    )


def decode_attributes(
    messages: Sequence[wire_pb2.Attribute], onto: Mapping[str, Value] | None = None
) -> dict[str, Value]:
    """A copy of `onto` with the attributes set or removed."""
    # A change may remove a full set and add another.
    limits.check(len(messages), limits.ATTRIBUTES + len(onto or ()), "attributes")
    attributes = dict(onto or {})
    for message in messages:
        key = name(message.name, "an attribute's name")
        limits.check(len(message.text), limits.TEXT_CHARACTERS, "characters in an attribute")
        if field := message.WhichOneof("value"):
            attributes[key] = getattr(message, field)
        else:
            attributes.pop(key, None)
    limits.check(len(attributes), limits.ATTRIBUTES, "attributes")
    return attributes


def encode_relations(relations: Mapping[str, Iterable[int]]) -> list[wire_pb2.Relation]:
    return [wire_pb2.Relation(name=key, targets=targets) for key, targets in relations.items()]


def decode_relations(
    messages: Sequence[wire_pb2.Relation], onto: Mapping[str, tuple[int, ...]] | None = None
) -> dict[str, tuple[int, ...]]:
    """A copy of `onto` with the relations set or removed."""
    limits.check(len(messages), limits.RELATIONS + len(onto or ()), "relations")
    relations = dict(onto or {})
    for message in messages:
        key = name(message.name, "a relation's name")
        limits.check(len(message.targets), limits.RELATION_TARGETS, "targets of a relation")
        if message.targets:
            relations[key] = tuple(message.targets)
        else:
            relations.pop(key, None)
    limits.check(len(relations), limits.RELATIONS, "relations")
    return relations
