"""A branch that is trained on the pose-control picture."""

import numpy as np
import pytest
import torch

from statecast import Boxes
from statecast.dataset.reader import DataSet
from statecast.recording import Recording
from statecast.render.contract import RendererConfig, Shot
from statecast.render.registry import load_renderer
from statecast.scene.snapshot import Snapshot
from statecast_neural.branch.bones import pose_controls
from statecast_neural.branch.cells import cells_of_shot
from tests.branch import rig
from tests.branch.test_playing import film, load
from tests.diffusion.scenes import camera, pose
from tests.diffusion.test_bones import limbs
from tests.recording.runs import record, update_at


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A bone slides out from behind a wall, and a part with no bone goes ahead of it."""
    folder, updates = tmp_path_factory.mktemp("bones"), [update_at(tick) for tick in range(9)]
    updates[0].spawns[0].parts[0].bone = 3
    updates[0].spawns[0].parts.add(id=2)
    updates[0].spawns.add(id=8, category="wall").parts.add(id=3)
    updates[0].poses.parts += np.array([2, 3], "<u4").tobytes()
    others = [pose((1, 0.5, 2), 0.33), pose((-1.1, 0, 2), 0.71)]
    updates[0].poses.world_from_box += np.array(others, "<f4").tobytes()
    record(folder / "run.mcap", updates)
    shape = ["--fps", 20, "--frames", 9, "--split", "1,0,0", "--workers", 1]
    rig.run("export", folder / "run.mcap", "-o", folder / "data", *shape)
    return folder


def test_training_sees_the_pictures_that_play_draws(folder):
    data = DataSet(folder / "data")
    (clip,) = data.clips()
    maps = (data.video(clip, name) for name in ("identity", "box_depth"))
    stream = load_renderer("maps", RendererConfig()).open_stream({"map": "bones"})
    for rebuilt, moment in zip(
        pose_controls(data, clip, *maps), Recording(folder / "run.mcap").since_index(0), strict=True
    ):
        (frame,) = stream.push(Shot(moment.scene, moment.state.camera(1)))
        assert frame.rgb[..., 1].any()
        np.testing.assert_array_equal(rebuilt, frame.rgb)


def test_a_bone_one_pixel_wide_names_its_cell_and_the_nearer_of_two_wins():
    poses = [pose((0.05, 1.5, 0), (0.03, 0.5, 0.01)), pose((1, 1.5, -1), (0.5, 0.5, 0.01))]
    boxes = Boxes([1, 1], poses, ["limb"] * 2, bones=[1, 2])
    red, blue, share, green = cells_of_shot(Shot(Snapshot(boxes), camera()), (64, 64), 32).pose
    assert green.tolist() == [[0, 138], [0, 0]]
    assert 0 < share[0, 1] < 40 and np.count_nonzero([red, blue, share]) == 3


def test_a_branch_learns_from_bones_and_then_paints_by_them(folder, backbone, tmp_path):
    path = tmp_path / "bones.safetensors"
    training = rig.training_of(folder / "data", backbone("pixel"), path, maps=["bones"])
    greens = training.branch.embedding.bones.greens
    before = greens.detach().clone()
    assert training.run()
    assert torch.nonzero((greens != before).any(dim=1)).tolist() == [[65 + 3 * 73 % 191]]
    rig.stir(training.branch).save(path, 4)
    renderer, options = load(path), {"memory": 0, "strength": 0.3}
    first, again, swapped = (
        film(renderer, [limbs(bones)], **options) for bones in ((1, 2), (1, 2), (2, 1))
    )
    assert np.array_equal(first, again) and np.abs(first - swapped).mean() > 0.1


def test_a_data_set_with_no_bones_is_warned_of(start, caplog):
    start(maps=["bones"])
    assert "has no bones" in caplog.text
