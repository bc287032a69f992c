"""Training away from the CPU."""

import dataclasses

import numpy as np
import pytest
import torch

from statecast_neural.bake.lookup import FieldIndex
from statecast_neural.bake.training import train
from statecast_neural.evaluation import compare
from statecast_neural.metrics import measure
from statecast_neural.torch_device import CPU
from tests.cli.test_bake import DEMO, statecast
from tests.neural import toy
from tests.neural.elsewhere import DEVICE, Elsewhere
from tests.neural.test_parity import LIGHT
from tests.neural.test_training import counting_clock, rolling_balls


def test_tables_are_read_and_written_as_by_the_native_loops():
    torch.manual_seed(0)
    fields = {"large": toy.ball_field(12), "small": toy.ball_field(5)}
    table = torch.rand(sum(len(field.material) for field in fields.values()), 8)
    field, values = torch.randint(2, (5000,), dtype=torch.int32), torch.rand(5000, 8)
    at = torch.rand(5000, 3) * 18 - 1  # Some are outside the grids.

    def used(device):
        where = FieldIndex(fields, device).locate(field.to(device), at.to(device))
        written = table.clone().to(device)
        where.add(written, values.to(device))
        return where.read(table.to(device)).cpu(), written.cpu()

    with Elsewhere():
        far = used(DEVICE)
    assert (far[0].sum(0) > 0).float().mean() > 0.1
    torch.testing.assert_close(far, used(CPU), atol=1e-4, rtol=1e-4)


def test_every_step_of_training_keeps_to_its_device():
    """With lamps and a decal, which have branches of their own."""
    pictures = [
        toy.teach(
            dataclasses.replace(p.shot, scene=dataclasses.replace(p.shot.scene, environment=LIGHT))
        )
        for p in rolling_balls(np.random.default_rng(0), 4)
    ]
    with Elsewhere() as device:
        look = train(pictures, counting_clock(45), device=DEVICE)
    assert look.fields.keys() == {"ball", "floor"}
    assert {"index_add_", "index_add", "index_copy", "convolution_backward"} <= device.ran


def learns_the_balls(device):
    rng = np.random.default_rng(0)
    look = train(list(rolling_balls(rng, 40)), counting_clock(500), device=device)
    learned = measure(compare(look, list(rolling_balls(rng, 4))))
    return learned.whole > 28 and learned.moving > 23  # As on the CPU.


@pytest.mark.slow
def test_another_device_learns_as_well_as_the_cpu():
    with Elsewhere():
        assert learns_the_balls(DEVICE)


@pytest.mark.gpu
def test_a_gpu_learns_as_well_as_the_cpu(torch_gpu):
    assert learns_the_balls(torch.device(torch_gpu))


def test_a_device_that_is_not_there_is_refused_before_any_work(tmp_path):
    result = statecast("bake", DEMO, "-o", tmp_path / "x.look", "--device", "cuda:99")
    assert result.returncode == 1 and "the device 'cuda:99' cannot be used" in result.stderr
    assert not any(tmp_path.iterdir())
