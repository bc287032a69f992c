import shutil

import numpy as np
import pytest

from statecast.errors import InputError
from statecast_engine import RuleError, Steer, World
from statecast_engine.checking.verdict import check
from statecast_engine.language.program import Program
from statecast_engine.playing.scenery import Scenery
from tests.engine.rig import EXAMPLES, run

PAIR = """
physics: {rate: 40}
types:
  hunter: {size: [0.6, 1.8, 0.5], motion: {model: hunt.safetensors, separation: 6}}
  beast: {size: [0.9, 1.6, 2.8], motion: {model: hunt.safetensors, separation: 6}}
entities: {hunter: {at: [-2, 0]}, beast: {at: [2, 0]}}
"""


def pair(text=PAIR):
    return World(Program(text, folder=EXAMPLES))


def boxes(world):
    return Scenery().snapshot(world).boxes


def test_an_ordered_action_moves_the_root_at_the_speed_that_was_learned():
    world = run(pair(), 40, "hunter performs walk", "beast performs run")
    assert world["beast"]["action"] == "run"
    assert np.hypot(world["hunter"]["vx"], world["hunter"]["vz"]) == pytest.approx(1.6, abs=0.4)
    assert np.hypot(world["beast"]["vx"], world["beast"]["vz"]) == pytest.approx(5, abs=1)


def test_an_order_of_one_tick_between_two_steps_is_not_lost():
    world = run(pair(), 1, "hunter performs idle")
    world.step("hunter performs roar")
    assert run(world, 1)["hunter"]["action"] == "roar"


def test_a_scripted_root_is_followed_exactly_and_the_legs_walk_with_it():
    world, strides = pair(), []
    for _ in range(80):
        world.step(Steer("hunter", "walk", (0, -1.5), 0), Steer("beast", velocity=(0, -1.5)))
        drawn = boxes(world)
        left, right = (drawn.kinds.index(f"hunter/foot_{side}") for side in "lr")
        strides.append(drawn.world_from_box[left, 2, 3] - drawn.world_from_box[right, 2, 3])
    assert (world["hunter"]["x"], world["hunter"]["z"]) == pytest.approx((-2, -3))
    assert min(strides) < -0.4 and max(strides) > 0.4


def test_the_cap_holds_in_every_tick_against_a_script():
    world, gaps = pair(), []
    for tick in range(20):
        world.step(Steer("hunter", velocity=(-40 * (tick % 2), 0)))
        gaps.append(world.ask("distance(hunter, beast)"))
    assert 5.99 < max(gaps) <= 6


def test_a_wall_stops_what_a_model_drives():
    wall = "entities: {wall: {at: [0, -2], size: [30, 3, 1]}, "
    orders = ("hunter performs run", "hunter faces 0", "beast moves 0 0")
    assert -1.3 < run(pair(PAIR.replace("entities: {", wall)), 50, *orders)["hunter"]["z"] < -1


def test_saving_rewinding_and_branching_keep_the_model_s_history(tmp_path):
    shutil.copy(EXAMPLES / "hunt.safetensors", tmp_path)
    (tmp_path / "pair.yaml").write_text(PAIR)
    world = run(World.load(tmp_path / "pair.yaml"), 15, "beast performs run")
    (tmp_path / "hunt.safetensors").unlink()
    world.save(tmp_path / "pair.save")
    branch, loaded, then = world.branch(), World.load(tmp_path / "pair.save"), world.digest()
    assert len({run(each, 10).digest() for each in (world, branch, loaded)}) == 1
    assert np.array_equal(boxes(world).world_from_box, boxes(loaded).world_from_box)
    world.rewind(10)
    assert world.digest() == then
    world.state.memories = {}
    assert run(world, 10)["beast"] != branch["beast"]
    loaded.set_rule("sit", {"for": "beast", "do": "perform('idle')"})
    assert run(loaded, 2)["beast"]["action"] == "idle"


def test_what_is_spawned_is_driven_and_what_is_removed_is_forgotten():
    world = run(pair(), 3)
    world.do("spawn(beast, at=(0, 4))\nremove(hunter)")
    assert np.count_nonzero(boxes(world).bones) == 40
    assert sorted(run(world, 2).state.memories) == ["4", "5"]


def test_an_action_that_was_not_learned_is_refused_by_name():
    world = pair()
    with pytest.raises(InputError, match="did you mean `attack`"):
        world.step("beast performs atack")
    world.set_rule("odd", {"for": "beast", "do": "perform('fly' if x > 0 else 'run')"})
    with pytest.raises(RuleError, match="has not learned `fly`"):
        run(world, 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("baest", "did you mean `beast`?"),
        ("hunter", "it is gone, or was never made"),
        ("wall", "its type has no `skeleton` or `motion`"),
    ],
)
def test_steering_what_is_no_jointed_character_is_refused_with_the_cause(name, cause):
    world = pair(PAIR.replace("entities: {", "entities: {wall: {at: [0, -9]}, "))
    world.do("remove(hunter)")
    (refusal,) = world.step(Steer(name, "run")).refusals
    assert refusal.reason == f"there is no jointed character `{name}`; {cause}"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("hunt.safe", "hint.safe", "there is no motion model"),
        ("hunt.safetensors", "hunt.yaml", "is not a model"),
        ("rate: 40", "rate: 30", "multiple of 20"),
        ("separation: 6", "character: wolf", "one of hunter, beast"),
        ("separation: 6", "chooses: [rum]", "did you mean `run`"),
        ("entities:", "rules: [{for: beast, do: perform('rum')}]\nentities:", "not learned `rum`"),
    ],
)
def test_a_mistake_in_a_motion_is_found_at_its_line(old, new, cause):
    finding = check(PAIR.replace(old, new), ticks=1, folder=EXAMPLES).findings[0]
    assert cause in str(finding) and finding.line > 2
