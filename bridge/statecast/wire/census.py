"""Parses a stranger's protobuf within bounded memory. native/census does the counting."""

from functools import cache
from typing import TypeVar

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto
from google.protobuf.message import Message

from statecast import _census, limits

AnyMessage = TypeVar("AnyMessage", bound=Message)

_FIELDS = 32
_ITEM, _PACKED_VARINTS, _FIRST_TYPE = 1, 2, 3
_VARINTS = ("TYPE_BOOL", "TYPE_ENUM", "TYPE_INT32", "TYPE_INT64", "TYPE_UINT32", "TYPE_UINT64")


def bounded(kind: type[AnyMessage], data: bytes) -> AnyMessage:
    """Raises `InputError` past the limit, and protobuf's `DecodeError` if it is malformed."""
    if len(data) > limits.MESSAGE_ITEMS:  # An item takes a byte at least.
        limits.check(items_in(kind, data), limits.MESSAGE_ITEMS, "items in a message")
    return kind.FromString(data)


def items_in(kind: type[Message], data: bytes) -> int:
    """Its messages and the entries of its lists, at any depth. Packed floats count as one."""
    return _census.count_items(data, _schema(kind.DESCRIPTOR))


@cache
def _schema(top: Descriptor) -> bytes:
    types, rows = [top], []
    for each in types:  # It grows.
        rows.append(row := bytearray(_FIELDS))
        each.CopyToProto(described := DescriptorProto())
        for field in described.field:
            if inner := each.fields_by_number[field.number].message_type:
                types += [] if inner in types else [inner]
                row[field.number] = _FIRST_TYPE + types.index(inner)
            elif field.label == field.LABEL_REPEATED:
                is_varint = FieldDescriptorProto.Type.Name(field.type) in _VARINTS
                row[field.number] = _PACKED_VARINTS if is_varint else _ITEM
    return b"".join(rows)
