import numpy as np
import pytest

from statecast_engine import World
from statecast_neural.motion import frames
from statecast_neural.motion.rigging import fit_rig
from statecast_neural.motion.takes import read_takes
from tests.engine.rig import ROOT
from tests.motion.rig import WORM, record


@pytest.fixture(scope="module")
def worm(tmp_path_factory):
    return record(WORM, tmp_path_factory.mktemp("worm") / "worm.mcap", 4)


def track_of(path, source):
    (take,) = read_takes(path, source)
    (track,) = take.tracks
    return take, track


def test_the_ground_and_the_root_s_path_are_recovered_from_the_boxes(worm):
    take, track = track_of(worm, "auto")
    world = World.load(WORM, seed=0)
    x, z = np.random.default_rng(0).uniform(-4, 4, (2, 50))
    assert take.ground(x, z) == pytest.approx(world.program.ground.height(x, z), abs=0.01)
    places, _ = frames.observe(fit_rig([track.boxes]), track.boxes, take.ground)
    for _ in range(30):
        world.step()
    x, z, heading = (world["worm"][name] for name in ("x", "z", "heading"))
    assert places[30] == pytest.approx([x, z, np.radians(heading)], abs=1e-4)


def test_the_godot_fox_s_hierarchy_and_forward_are_found_from_how_it_moves():
    take, track = track_of(ROOT / "bridge/statecast/data/demo.mcap", "auto")
    rig, bones = fit_rig([track.boxes]), track.build.bones
    parents = {bone: bones[parent] for bone, parent in zip(bones[1:], rig.parents[1:], strict=True)}
    assert parents == {
        **dict.fromkeys(("head", "arm_l", "arm_r", "leg_l", "leg_r", "tail"), "body"),
        **{"ear_l": "head", "ear_r": "head", "tail_tip": "tail"},
    }
    _, poses = frames.observe(rig, track.boxes, take.ground)
    assert np.median(poses.moves[:, 1]) == pytest.approx(-3 / 20, rel=0.1)  # It strolls at 3 m/s.
    assert np.median(poses.heights) == pytest.approx(0.55, abs=0.1)
    root, turn, vectors = rig.read(track.boxes.astype(float))
    again = turn[:, None] @ rig.boxes(*rig.bones(vectors))
    again[..., 3] += root[:, None]
    assert np.abs(again - track.boxes).mean() < 0.003
    assert "jump" in track.actions and "run" in track.actions


def test_actions_come_from_an_attribute_events_input_or_speed(tmp_path):
    text = WORM.read_text().replace("    body:", "    attributes: {mood: calm}\n    body:")
    text += "  hiss: {for: worm, after: 1, do: [emit(hiss), mood = 'cross']}\n"
    text += "players: {worm: {keys: {w: pass}, autoplay: {w: time > 2}}}\n"
    path = record(text, tmp_path / "worm.mcap", 3)

    def at(source):
        actions = track_of(path, source)[1].actions
        return [actions[step] for step in (10, 25, 50)]

    assert at("auto") == at("speed") == ["walk", "walk", "idle"]
    assert at("attribute:mood") == ["calm", "cross", "cross"]
    assert at("events") == ["walk", "hiss", "idle"]
    assert at("input") == ["idle", "idle", "worm/w"]


def test_a_track_is_cut_where_its_character_is_put_somewhere_else(tmp_path):
    text = WORM.read_text() + "  leap: {for: worm, after: 2.2, do: x += 9}\n"
    (take,) = read_takes(record(text, tmp_path / "worm.mcap", 4.5), "auto")
    assert len(take.tracks) == 2
    assert max(np.abs(np.diff(t.boxes[:, 0, 0, 3])).max() for t in take.tracks) < 0.05
