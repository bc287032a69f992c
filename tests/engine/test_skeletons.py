import numpy as np
import pytest

from statecast_engine import World
from statecast_engine.playing.scenery import Scenery
from tests.engine.rig import findings, made, run


def walker(plan, height="0", speed=1.5):
    return World(
        {
            "physics": {"rate": 30},
            "terrain": {"height": height},
            "types": {"it": {"body": "dynamic", "size": [0.6, 1.7, 0.6], "skeleton": plan}},
            "entities": {"it": {"heading": 30}},
            "rules": {"go": {"for": "it", "do": f"forward({speed})"}},
        }
    )


def bone(world, name):
    boxes = Scenery().snapshot(world).boxes
    return boxes.world_from_box[boxes.kinds.index(f"it/{name}")]


def test_each_bone_is_a_box_with_an_id_and_a_name():
    scene = Scenery().snapshot(run(walker("biped"), 2))
    mine = scene.boxes.take(scene.boxes.ids == 3)
    assert mine.bones.tolist() == list(range(1, 16)) and set(mine.categories) == {"it"}
    assert mine.kinds[:3] == ("it/hips", "it/chest", "it/head")
    assert scene.entities[3].attributes == {"action": "walk"}


@pytest.mark.parametrize(("plan", "foot"), [("biped", "foot_l"), ("quadruped", "front_paw_r")])
def test_a_planted_foot_is_on_the_hill_and_does_not_slide(plan, foot):
    world, soles = run(walker(plan, "0.25 * z + 0.1 * x"), 30), []
    for _ in range(32):
        soles.append(bone(run(world, 1), foot) @ (0, -1, 0, 1))
    x, y, z = np.array(soles).T
    over = y - world.program.ground.height(x, z)
    still = np.hypot(np.diff(x), np.diff(z)) < 0.004  # The body goes 0.05 m a tick.
    assert still.sum() >= 5 and np.abs(over[1:][still]).max() < 0.03
    assert over.min() > -0.03 and over.max() > 0.07


def test_the_action_follows_the_speed_until_one_is_ordered():
    assert [run(walker("biped", speed=v), 3)["it"]["action"] for v in (0, 1, 5)] == [
        "idle",
        "walk",
        "run",
    ]
    world = walker("biped", speed=0)
    hand = bone(world, "hand_r")[:, 3]
    world.do('it.perform("attack", 0.5)')
    assert run(world, 12)["it"]["action_time"] == pytest.approx(0.4)
    assert np.linalg.norm(bone(world, "hand_r")[:, 3] - hand) > 0.4
    assert run(world, 3)["it"]["action"] == "attack" and run(world, 1)["it"]["action"] == "idle"


def test_a_declared_bone_turns_about_its_joint_and_takes_its_children_along():
    world = made("""
        types:
          it:
            skeleton:
              bones:
                post: {to: [0, 2, 0], pitch: -90}
                arm: {parent: post, to: [0, 3, 0]}
        entities: {it: {at: [5, 0]}}
    """)
    assert bone(world, "arm")[:, 3] == pytest.approx([5, 0, -2.5])


@pytest.mark.parametrize(
    ("skeleton", "effect", "cause"),
    [
        ("bipod", "pass", "did you mean `biped`"),
        ("{bones: {}}", "pass", "has no bones"),
        ("{bones: {a: {parent: b, to: [0, 1, 0]}}}", "pass", "unknown bone `b`"),
        ("{plan: biped, bones: {haed: {color: red}}}", "pass", "did you mean `head`"),
        ("{bones: {a: {to: [0, 0, 0]}}}", "pass", "no usable length"),
        ("{bones: {a: {to: [0, 1, 0], thicknes: [1, 1]}}}", "pass", "did you mean `thickness`"),
        ("{plan: biped, bones: {foot_l: {pitch: 9}}}", "pass", "the gait turns `foot_l`"),
        ("biped", "action = 'run'", "perform("),
        ("", "perform('run')", "only a jointed character"),
    ],
)
def test_a_mistake_in_a_skeleton_is_named(skeleton, effect, cause):
    text = f"types:\n  it:\n    skeleton: {skeleton}\nentities: {{it: {{}}}}\n"
    assert cause in str(findings(text + f'rules: {{r: {{for: it, do: "{effect}"}}}}', 1)[0])
