"""Seeded damage that knows the shape of what it damages, so that most of it gets past checksums."""

import copy
import math
import re

import numpy as np

WHOLE = (0, 1, 2, 3, 7, 255, 256, 4096, 65535, 10**6, 2**31 - 1, 2**32 - 1)
REAL = (0.0, -0.0, 1.0, -1.0, 0.5, 1e-6, 1e-20, 1e-44, 1e4, 1e9, -1e9, 1e12, 3e38, -3e38)
WILD = (*REAL, math.nan, math.inf, -math.inf)
TEXTS = ("", " ", "x", "none", "0", "-1", "x" * 2000, "门", "a\0b", "a\nb", "{x}", "%s", "../x")


def of_bytes(dice, data):
    data = bytearray(data)
    for _ in range(dice.choice((1, 1, 2, 5))):
        at, way = dice.randrange(len(data) + 1), dice.randrange(7)
        span = slice(at, at + dice.choice((1, 2, 4, 8, 64)))
        if way < 2:
            data[at : at + 1] = dice.randbytes(1)
        elif way < 4:
            data[span] = bytes([dice.choice((0, 0x7F, 0x80, 0xFF))]) * len(data[span])
        elif way == 4:
            del data[span]
        elif way == 5:
            data[at:at] = data[dice.randrange(len(data) + 1) :][: dice.randrange(200)]
        elif dice.random() < 0.3:
            del data[at:]
    return bytes(data)


def of_number(dice, old):
    if isinstance(old, int) and dice.random() < 0.8:
        return dice.choice((old + 1, old - 1, 2 * old, -old, *WHOLE))
    return dice.choice((-old, 1000 * old, old / 1000, *WILD))


def of_array(dice, array):
    way = dice.randrange(10)
    if way == 0:
        with np.errstate(all="ignore"):
            return array.astype(dice.choice(("u1", "i4", "u4", "f2", "f4", "f8", "?")))
    if way == 1 and array.ndim:
        return dice.choice((array[:0], array[1:], array.ravel(), array.T, array[None]))
    flat = array.flatten()
    count = dice.choice((1, 1, 3, flat.size // 3 + 1, flat.size))
    places = np.random.default_rng(dice.getrandbits(32)).permutation(flat.size)[:count]
    values = [dice.choice(WILD if dice.random() < 0.2 else REAL) for _ in range(2)]
    with np.errstate(all="ignore"):
        chosen = np.array(values if array.dtype.kind == "f" else dice.choices(WHOLE, k=2))
        flat[places] = np.resize(chosen.astype(array.dtype), len(places))
    return flat.reshape(array.shape)


def of_tree(dice, tree):
    """Of what JSON or YAML holds."""
    root = [copy.deepcopy(tree)]
    for _ in range(dice.choice((1, 1, 1, 2, 4))):
        places = list(_places(root))
        holder, key = dice.choice(places)
        other, other_key = dice.choice(places)
        old, way = holder[key], dice.randrange(10)
        if way == 0 and holder is not root:
            del holder[key]
        elif way < 3:
            holder[key] = copy.deepcopy(other[other_key])
        elif way == 3:
            holder[key] = dice.choice((None, True, [], {}, [[]], [old], 1, "x"))
        elif isinstance(old, int | float):
            holder[key] = of_number(dice, old)
        elif isinstance(old, str):
            holder[key] = of_text(dice, old, str(tree)) if way > 4 else dice.choice(TEXTS)
        elif isinstance(old, list):
            holder[key] = dice.choice((old[1:], old[::-1], 2 * old, []))
    return root[0]


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def of_text(dice, text, source=None):
    """Words are swapped for others of `source`, and numbers for awkward ones."""
    words = re.findall(r"\d+\.?\d*|\w+|\s+|\W", text) or [""]
    others = re.findall(r"\w+|[^\w\s]", source or text) or [""]
    for _ in range(dice.choice((1, 1, 2))):
        at = dice.choice([n for n, word in enumerate(words) if not word.isspace()] or [0])
        if words[at][:1].isdigit():
            words[at] = str(dice.choice(REAL + WHOLE))
        elif words[at].isidentifier():
            words[at] = dice.choice([each for each in others if each.isidentifier()] or others)
        else:
            words[at] = dice.choice((*"+-*/%<>=,.()[]{}&!|\t", "", "**", "==", dice.choice(others)))
    return "".join(words)


def of_message(dice, message):
    """One field of a protobuf message, at any depth. It is changed in place."""
    holders = list(_messages(message))
    holder = dice.choice(holders)
    present = [field for field, _ in holder.ListFields()]
    fields = present if present and dice.random() < 0.7 else holder.DESCRIPTOR.fields
    if not fields:
        return
    field = dice.choice(fields)
    value, is_list = getattr(holder, field.name), not field.has_presence and _is_list(holder, field)
    if dice.random() < 0.1:
        holder.ClearField(field.name)
    elif field.message_type and is_list:
        value.add().MergeFrom(dice.choice(value)) if len(value) > 1 else value.add()
    elif field.message_type:
        value.SetInParent()
    elif not is_list:
        setattr(holder, field.name, _scalar(dice, field, value))
    elif value and dice.random() < 0.85:
        at = dice.randrange(len(value))
        value[at] = _scalar(dice, field, value[at])
    else:
        value.extend(_scalar(dice, field, 0) for _ in range(dice.choice((1, 3, 12))))


def _is_list(holder, field):
    return hasattr(getattr(holder, field.name), "extend")


def _messages(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for item in [value] if field.has_presence else value[:4]:
                yield from _messages(item)


def _scalar(dice, field, old):
    if field.type == field.TYPE_BYTES:
        if not old or len(old) % 4 or dice.random() < 0.2:
            return of_bytes(dice, old or b"")
        is_whole = field.name in ("parts", "triangles", "joints")
        return of_array(dice, np.frombuffer(old, "<u4" if is_whole else "<f4")).tobytes()
    if field.type == field.TYPE_STRING:
        return dice.choice(TEXTS)
    if field.type == field.TYPE_BOOL:
        return not old
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return dice.choice(WILD)
    return dice.choice((old + 1, max(old - 1, 0), *WHOLE)) % 2 ** (31 if field.enum_type else 32)
