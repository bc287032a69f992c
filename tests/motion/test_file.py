import json
import subprocess
import sys

import numpy as np
import pytest

from statecast.errors import InputError
from statecast_neural.motion import file
from statecast_neural.motion.driver import MotionDriver
from tests.engine.rig import EXAMPLES
from tests.motion.rig import FIXTURES, rolled

FROZEN = FIXTURES / "version-1.safetensors"


def test_a_model_of_version_1_goes_on_playing_as_it_did():
    driver = MotionDriver(file.read(FROZEN))
    *_, (places, memories) = rolled(driver, ["worm"], [(0, 0, 0)], 10, "walk")
    then = json.loads((FIXTURES / "version-1.json").read_text())
    assert places[0] == pytest.approx(then["place"], abs=1e-3)
    assert driver.boxes("worm", memories)[0, 2].ravel() == pytest.approx(then["tail"], abs=1e-3)


def test_a_newer_version_says_to_upgrade():
    model = file.read(FROZEN)
    newer = file.Model(model.settings.model_copy(update={"version": 2}), model.tensors)
    with pytest.raises(InputError, match="version 2; upgrade"):
        file.decode(file.encode(newer), "x")


def test_a_file_cut_anywhere_is_refused():
    data = FROZEN.read_bytes()
    for length in range(0, len(data), 997):
        with pytest.raises(InputError, match=r"not a model|cut short"):
            file.decode(data[:length], "x")


@pytest.mark.parametrize("spoil", [lambda t: t[:-1], lambda t: t * np.nan])
def test_a_tensor_of_the_wrong_shape_or_with_a_nan_is_named(spoil):
    model = file.read(FROZEN)
    tensors = {**model.tensors, "pose.recall": spoil(model.tensors["pose.recall"])}
    with pytest.raises(InputError, match=r"pose\.recall"):
        file.decode(file.encode(file.Model(model.settings, tensors)), "x")


def test_playing_imports_no_torch():
    code = (
        "import sys; from statecast_engine import World;"
        f"World.load({str(EXAMPLES / 'hunt.yaml')!r}).step(); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
