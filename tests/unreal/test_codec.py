import hmac
import random

import pytest
from google.protobuf.message import DecodeError

from statecast.wire import wire_pb2
from tests.wire.test_conformance import load, named


def keep_known(message, schema):
    """Clears the fields that are newer than the C++ structs, which skip them."""
    for field, value in message.ListFields():
        if field.number >= len(schema):
            message.ClearField(field.name)
        elif field.message_type:
            for item in [value] if field.has_presence else value:
                keep_known(item, schema[field.number])


@pytest.mark.parametrize("kind", ["ClientMessage", "ServiceMessage"])
def test_each_field_has_the_name_and_number_that_wire_proto_gives_it(game, kind):
    def check(message, schema):
        names = [name.strip() for name in schema[0].split(",") if name]
        for number, (name, inner) in enumerate(zip(names, schema[1:], strict=True), 1):
            field = message.fields_by_number[number]
            assert (field.name, bool(field.message_type)) == (name, bool(inner))
            if inner:
                check(field.message_type, inner)

    schema = game("schema", kind)
    assert len(schema) > 6
    check(getattr(wire_pb2, kind).DESCRIPTOR, schema)


@pytest.mark.parametrize("name", named("exact", "decodes"))
def test_a_fixture_decodes_and_encodes_as_in_python(game, name):
    kind, data, described = load(name)
    keep_known(described, game("schema", kind.__name__))
    assert bytes.fromhex(game(kind.__name__, data)) == described.SerializeToString()


@pytest.mark.parametrize("name", named("malformed"))
def test_a_malformed_fixture_is_refused(game, name):
    kind, data, _ = load(name)
    assert game(kind.__name__, data) is None


def test_a_damaged_message_is_refused_or_read_as_python_reads_it(game):
    kind, data, _ = load("command_capture")
    assert all(game(kind.__name__, data[:size]) is None for size in range(1, len(data)))
    rng, schema, read = random.Random(0), game("schema", kind.__name__), 0
    for _ in range(500):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        answer = game(kind.__name__, bytes(damaged))
        try:
            expected = kind.FromString(bytes(damaged))
        except DecodeError:
            continue
        if answer is not None and b"nan" not in str(expected).encode():
            expected.DiscardUnknownFields()
            keep_known(expected, schema)
            assert kind.FromString(bytes.fromhex(answer)) == expected
            read += 1
    assert read > 300


def test_the_proof_is_hmac_sha256_at_every_length(game):
    rng = random.Random(0)
    for size in range(140):
        key, nonce = rng.randbytes(size), rng.randbytes(139 - size)
        assert game("hmac", key, nonce) == hmac.digest(key, nonce, "sha256").hex()
