import numpy as np
import pytest

from statecast.motion.rules import confined, nearest, separated
from statecast_neural.motion.driver import LIFT, LIFT_A_STEP
from tests.motion.rig import cue, hunt, rolled


def test_two_past_the_cap_each_come_half_the_excess():
    points = separated(np.array([[0.0, 0], [10, 0]]), np.array([6.0, 6]))
    assert points == pytest.approx(np.array([[2, 0], [8, 0]]))


def test_nobody_in_a_crowd_is_left_past_the_cap():
    random = np.random.default_rng(0)
    for count in range(2, 30):
        points = separated(random.uniform(-40, 40, (count, 2)), np.full(count, 6.0))
        assert nearest(points)[1].max() <= 6


def test_a_rise_of_over_a_metre_and_a_half_blocks_the_step():
    before, after = np.array([[-0.1, 1.4], [-0.1, 1.6]]), np.array([[0.1, 1.4], [0.1, 1.6]])
    kept = confined(before, after, np.full(2, np.inf), lambda x, z: (x > 0) * z, np.ones(2, bool))
    assert kept[:, 0].tolist() == [0.1, -0.1]


def test_the_cap_holds_two_that_run_apart_and_without_it_they_part():
    def gap(rules):
        start, caps = [(0, -2, 0), (0, 2, 180)], np.full(2, 6.0)
        run = rolled(hunt(), ["hunter", "beast"], start, 20, "run", caps=caps, rules=rules)
        return max(nearest(places[:, :2])[1].max() for places, _ in run)

    assert 5.9 < gap(True) <= 6 < 7 < gap(False)


def test_the_terrain_lifts_a_body_a_little_more_each_step_up_to_its_limit():
    driver, still = hunt(), np.zeros((1, 3))

    def pit(x, z):
        return 3.0 * (np.hypot(x, z) > 0.01)

    run = rolled(driver, ["beast"], still, 14, "idle", ground=pit, moves=still)
    lifts = [driver._parts(memories).lift[0] for _, memories in run]
    assert lifts == pytest.approx(np.minimum(LIFT_A_STEP * np.arange(1, 15), LIFT))


def test_bones_keep_their_lengths_and_their_joints_whatever_the_networks_say():
    driver = hunt()
    rig = driver.codecs[list(driver.bodies).index("hunter")].rig
    memory = driver.start("hunter")
    memory[:-20] += np.random.default_rng(0).normal(size=len(memory) - 20)
    boxes = driver.boxes("hunter", memory[None])[0]
    lengths = np.linalg.norm(boxes[..., :3], axis=1)
    assert lengths == pytest.approx(np.linalg.norm(rig.shapes, axis=1))
    bones = driver.bodies["hunter"].bones
    thigh, shin = (boxes[bones.index(name)] for name in ("thigh_l", "shin_l"))
    assert thigh @ (0, -1, 0, 1) == pytest.approx(shin @ (0, 1, 0, 1), abs=0.01)


def test_a_step_that_a_wall_stopped_is_remembered_as_stopped():
    driver = hunt()
    *_, (before, _), (after, memories) = rolled(driver, ["hunter"], [(0, 0, 0)], 15, "run")
    codec = driver.codecs[list(driver.bodies).index("hunter")]

    def remembered(place):
        step = driver.step(memories, cue(driver, ["hunter"], place, "run"))
        return np.hypot(*codec.decode(driver._parts(step.memories).frames[:, -2]).moves[0, :2])

    assert remembered(after) > 0.15 and remembered(before) < 1e-6
