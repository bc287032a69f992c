import json
import subprocess
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from statecast.wire import wire_pb2

FIXTURES = Path(__file__).parents[2] / "proto/statecast/v1/conformance"
REPEATED, ONEOF = 1, 2


@pytest.fixture(scope="module")
def report(godot, playground):
    command = [godot, "--headless", "--path", playground.folder, "--script", "conformance.gd"]
    result = subprocess.run([*command, "--", FIXTURES], capture_output=True, text=True, timeout=120)
    assert "ERROR" not in result.stderr
    return json.loads(result.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.json")))
def test_the_gdscript_codec_passes(report, name):
    assert report["verdicts"][name] == "passed"


def row(field):
    if field.type == FieldDescriptorProto.TYPE_MESSAGE:
        type_name = field.type_name.rpartition(".")[2]
    else:
        type_name = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    if field.label == FieldDescriptorProto.LABEL_REPEATED:
        return [field.name, type_name, REPEATED]
    return [field.name, type_name, *([ONEOF] if field.HasField("oneof_index") else [])]


def test_the_gdscript_schema_is_wire_proto(report):
    file = FileDescriptorProto.FromString(wire_pb2.DESCRIPTOR.serialized_pb)
    assert report["schema"] == {
        message.name: {str(field.number): row(field) for field in message.field}
        for message in file.message_type
    }
