import numpy as np
import pytest

from statecast.replay.blending import blend_poses


def turned(degrees, axes, centre=(0, 0, 0)):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    return np.column_stack([turn @ axes, centre])[None]


@pytest.mark.parametrize(
    "axes",
    [
        np.diag([1, 2, 3]),
        np.diag([1, 0, 3]),
        np.diag([-1, 2, 3]),
        [[1, 1, 0], [0, 2, 0], [0, 1, 3]],
    ],
    ids=["plain", "flat", "mirrored", "sheared"],
)
def test_a_box_turns_evenly_and_keeps_its_size(axes):
    found = blend_poses(turned(10, axes), turned(130, axes, (1, 0, 0)), 0.25, 0.05)
    assert found == pytest.approx(turned(40, axes, (0.25, 0, 0)), abs=1e-6)


def test_a_point_moves_and_a_box_grows():
    assert blend_poses(turned(0, np.zeros((3, 3))), turned(0, np.eye(3), (1, 0, 0)), 0.5, 1) == (
        pytest.approx(turned(0, np.eye(3) / 2, (0.5, 0, 0)))
    )


@pytest.mark.parametrize(
    "after", [turned(0, np.eye(3), (50, 0, 0)), turned(180, np.eye(3)), turned(0, -np.eye(3))]
)
def test_what_teleports_or_flips_is_not_shown_on_its_way(after):
    before = turned(0, np.eye(3))
    assert np.array_equal(blend_poses(before, after, 0.5, 0.05), before)
