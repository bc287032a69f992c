import json
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, json_format

from statecast.errors import InputError
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2

SCHEMA = Path(__file__).parents[2] / "proto/statecast/v1"
FIXTURES = {
    path.stem: json.loads(path.read_text("utf-8"))
    for path in sorted(SCHEMA.glob("conformance/*.json"))
}


def named(*expectations):
    names = [name for name, fixture in FIXTURES.items() if fixture["expect"] in expectations]
    assert names
    return names


def load(name):
    fixture = FIXTURES[name]
    kind = getattr(wire_pb2, fixture["type"])
    described = json_format.ParseDict(fixture.get("message", {}), kind())
    return kind, (SCHEMA / "conformance" / f"{name}.bin").read_bytes(), described


@pytest.mark.parametrize("name", named("exact", "decodes"))
def test_bytes_decode_to_their_description(name):
    kind, data, described = load(name)
    decoded = codec.parse(kind, data)
    decoded.DiscardUnknownFields()
    assert decoded == described


@pytest.mark.parametrize("name", named("exact"))
def test_a_description_encodes_to_its_bytes(name):
    _, data, described = load(name)
    assert described.SerializeToString() == data


@pytest.mark.parametrize("name", named("malformed"))
def test_malformed_bytes_are_refused(name):
    kind, data, _ = load(name)
    with pytest.raises(InputError, match="malformed"):
        codec.parse(kind, data)


@pytest.mark.parametrize("name", [name for name in FIXTURES if "error" in FIXTURES[name]])
def test_a_scene_refuses_an_update_that_makes_no_sense(name):
    with pytest.raises(InputError, match=FIXTURES[name]["error"]):
        Scene().apply(load(name)[2].update)


def test_every_truncation_of_an_update_is_refused():
    kind, data, _ = load("scene")
    for size in range(1, len(data)):
        with pytest.raises(InputError):
            codec.parse(kind, data[:size])


@pytest.mark.filterwarnings("error")
def test_an_update_with_any_byte_damaged_applies_or_is_refused():
    kind, data, _ = load("scene")
    refused = 0
    for place in range(len(data)):
        for level in (0x00, 0x7F, 0xFF):
            scene = Scene()
            try:
                damaged = data[:place] + bytes([level]) + data[place + 1 :]
                scene.apply(codec.parse(kind, damaged).update)
            except InputError:
                refused += 1
                assert not scene.snapshot().entities
    assert 0 < refused < 3 * len(data)


def test_integers_reach_the_scene_exactly():
    scene = Scene()
    scene.apply(load("integers")[2].update)
    values = list(scene.snapshot().entities[2**32 - 1].attributes.values())
    assert values == [0, 127, 128, -1, 2**53 + 1, -(2**63), 2**63 - 1]
    assert scene.tick == 2**53 + 1


def test_the_generated_code_matches_the_schema(tmp_path):
    out = tmp_path / "schema.bin"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-Istatecast/wire={SCHEMA}"]
    subprocess.run([*protoc, f"-o{out}", "statecast/wire/wire.proto"], check=True)
    (schema,) = descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file
    for message in schema.message_type:
        for field in message.field:
            field.ClearField("json_name")  # Generated Python leaves it out.
    generated = descriptor_pb2.FileDescriptorProto.FromString(wire_pb2.DESCRIPTOR.serialized_pb)
    assert generated == schema, "run tools/generate-wire"
