import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
(ALLOWED,) = (line for line in PROJECT["dependencies"] if line.startswith("protobuf>="))

CHECK = """
import sys
from pathlib import Path
from google import protobuf
import statecast.service
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2

assert Path(protobuf.__file__).is_relative_to(sys.argv[1]), protobuf.__file__
scene = Scene()
scene.apply(codec.parse(wire_pb2.ClientMessage, Path(sys.argv[2]).read_bytes()).update)
Scene().apply(scene.full_update())
print(len(scene.snapshot().boxes))
"""


@pytest.mark.slow
@pytest.mark.parametrize("wanted", [ALLOWED.replace(">=", "=="), ALLOWED], ids=["oldest", "newest"])
def test_the_oldest_and_the_newest_protobuf_allowed_both_work(wanted, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    subprocess.run([*pip, wanted], check=True)
    fixture = ROOT / "proto/statecast/v1/conformance/scene.bin"
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    printed = subprocess.check_output(
        [sys.executable, "-c", CHECK, tmp_path, fixture], env=os.environ | {"PYTHONPATH": path}
    )
    assert int(printed) == 3
