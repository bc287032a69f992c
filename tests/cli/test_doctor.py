import json

import numpy as np
import pytest

from statecast import Projector
from statecast.doctor import installed, projecting
from statecast.doctor.findings import examined
from tests.cli.test_bake import statecast


def test_it_checks_each_back_end_and_says_how_to_get_the_rest(monkeypatch):
    monkeypatch.setenv("GODOT", "no-such-godot")
    monkeypatch.setenv("STATECAST_TENSORRT", "0")
    result = statecast("doctor", "--json")
    checks = json.loads(result.stdout)["checks"]
    assert result.returncode == 0, checks
    kernels = [f"{part}, {on}" for part in ("projector", "marcher") for on in ("cpu", "emulated")]
    for name in (*kernels, "light network, cpu"):
        assert checks[name]["status"] == "ok" and checks[name]["ms"] > 0
    assert checks["extra train"]["status"] == "ok"
    assert checks["Godot"]["status"] == checks["light network, TensorRT"]["status"] == "missing"
    assert all(each["advice"] for each in checks.values() if each["status"] == "missing")


def test_a_wrong_projector_fails_and_so_does_one_that_raises(monkeypatch):
    real = Projector.compile

    def mirrored(*arguments, **options):
        maps = real(*arguments, **options)
        maps.identity[:] = np.fliplr(maps.identity)
        return maps

    monkeypatch.setattr(Projector, "compile", mirrored)
    checks = projecting.checks()
    assert checks["projector, cpu"]().status == checks["projector, emulated"]().status == "failed"
    monkeypatch.setattr(Projector, "compile", None)
    assert examined(checks["projector, cpu"]).status == "failed"


def test_an_extra_lacks_what_the_extras_inside_it_lack(monkeypatch):
    monkeypatch.setattr(installed, "_version", lambda package: None if package == "torch" else "1")
    checks = installed.checks()
    assert checks["extra author"]().advice == 'pip install ".[author]"'
    assert checks["extra gym"]().status == "ok"
    monkeypatch.setattr(installed, "requires", lambda package: [])
    assert checks["extra gym"]().status == "missing"


@pytest.mark.gpu
def test_every_back_end_of_a_gpu_agrees_with_its_reference():
    checks = json.loads(statecast("doctor", "--json").stdout)["checks"]
    assert {n: c for n, c in checks.items() if ", " in n and c["status"] != "ok"} == {}
