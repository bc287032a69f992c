import numpy as np
import pytest

from statecast import InputError, limits
from statecast.scene.state import Scene
from statecast.wire import codec
from statecast.wire import wire_pb2 as wire
from tests.service.rig import CAMERA, cube, poses, spawning, view

TRIANGLE = wire.Proxy(
    vertices=np.eye(3, dtype="<f4").tobytes(), triangles=np.arange(3, dtype="<u4").tobytes()
)


def play(*updates, scene=None):
    scene = scene or Scene()
    for fields in updates:
        scene.apply(wire.Update(**fields))
    return scene


def test_a_snapshot_never_changes_and_the_next_shares_what_did_not():
    scene = play(spawning(1, 2))
    first = scene.snapshot()
    second = play({"poses": poses({2: cube(x=4)})}, scene=scene).snapshot()
    assert second.entities is first.entities
    assert np.shares_memory(second.boxes.colors, first.boxes.colors)
    assert second.boxes.world_from_box[:, 0, 3].tolist() == [0, 4]
    play({"despawns": [1]}, scene=scene)
    assert first.boxes.world_from_box[:, 0, 3].tolist() == [0, 0]
    assert list(first.entities) == [1, 2]


def test_categories_keep_their_index_through_despawns_and_full_updates():
    scene = play(spawning(1, category="zebra"), {"despawns": [1], **spawning(2, category="ant")})
    play({"full": True, **spawning(3, category="bee")}, spawning(4, category="zebra"), scene=scene)
    boxes = scene.snapshot().boxes
    assert boxes.category_names == ("zebra", "ant", "bee")
    assert (boxes.ids.tolist(), boxes.category_index.tolist()) == ([3, 4], [2, 0])


def test_a_measured_velocity_lasts_one_update_and_a_given_one_until_the_next_pose():
    scene = play(spawning(1, 2), {"time": 0.5, "poses": poses({1: cube(x=2)})})
    play({"time": 0.5, "poses": poses({2: cube()}, [(0, 7, 0)])}, scene=scene)
    assert scene.snapshot().boxes.velocities.tolist() == [[4, 0, 0], [0, 7, 0]]
    play({"time": 1.0}, scene=scene)
    assert scene.snapshot().boxes.velocities.tolist() == [[0, 0, 0], [0, 7, 0]]
    play({"time": 2.0, "poses": poses({2: cube(y=1)})}, scene=scene)
    assert scene.snapshot().boxes.velocities.tolist() == [[0, 0, 0], [0, 1, 0]]


def test_previous_poses_reach_back_to_the_views_last_shot_row_for_row():
    scene = play({"views": [view()], **spawning(1, 2)})
    scene.shot(0)
    play({"poses": poses({2: cube(x=1)})}, {"poses": poses({2: cube(x=2)})}, scene=scene)
    play({"despawns": [1], **spawning(3, pose=cube(x=9))}, scene=scene)
    assert scene.shot(0).previous_world_from_box[:, 0, 3].tolist() == [0, 9]
    assert scene.shot_from(CAMERA).previous_world_from_box[:, 0, 3].tolist() == [2, 9]
    play({"poses": poses({2: cube(x=5)}), "views": [view(cut=True)]}, scene=scene)
    assert scene.shot(0).previous_world_from_box[:, 0, 3].tolist() == [5, 9]


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_a_box_with_no_finite_pose_is_left_out_with_one_warning(number, caplog):
    scene = play(spawning(1, 2, 3))
    for tick in range(1, 4):
        play({"time": tick, "poses": poses({2: cube(x=number)}), "views": [view()]}, scene=scene)
        shot = scene.shot(0)
        assert shot.scene.boxes.ids.tolist() == shot.scene.parts.tolist() == [1, 3]
        assert len(shot.previous_world_from_box) == 2
    (warning,) = caplog.messages
    assert "entity 2 (crate)" in warning
    shot = play({"time": 4, "poses": poses({2: cube()})}, scene=scene).shot(0)
    assert shot.scene.boxes.ids.tolist() == [1, 2, 3]
    assert np.isfinite(shot.previous_world_from_box).all()
    assert not shot.scene.boxes.velocities.any()


def furnished():
    parts = [wire.Part(id=5, kind=1), wire.Part(id=4, kind=1, bone=2, color=[0, 0, 1])]
    return play(
        {
            "tick": 3,
            "kinds": [wire.Kind(id=1, key="ramp", color=[1, 0, 0], proxy=TRIANGLE, label="Ramp")],
            "spawns": [
                wire.Entity(id=9, category="hill", parts=parts),
                wire.Entity(id=2, attributes=[wire.Attribute(name="open", flag=True)]),
            ],
            "poses": poses({4: cube(x=1), 5: cube(x=2)}, [(1, 0, 0), (0, 1, 0)]),
            "environment": wire.Environment(ambient=[1, 1, 1], background=[0, 0, 1]),
            "input": codec.encode_input({"jump": 1}),
            "views": [view(3)],
        }
    )


def test_a_kind_declared_again_recolours_the_parts_without_a_colour_of_their_own():
    scene = play({"kinds": [wire.Kind(id=1, key="ramp", color=[0, 1, 0])]}, scene=furnished())
    assert scene.snapshot().boxes.colors.tolist() == [[0, 1, 0], [0, 0, 1]]
    assert not scene.snapshot().proxies


def test_a_full_update_rebuilds_the_scene():
    scene, copy = furnished(), play(spawning(77))
    copy.apply(scene.full_update())
    one, other = scene.shot(3), copy.shot(3)
    assert (one.tick, one.camera) == (other.tick, other.camera)
    for name in ("entities", "kinds", "environment", "input"):
        assert getattr(one.scene, name) == getattr(other.scene, name)
    for name in ("ids", "world_from_box", "velocities", "bones", "colors", "categories", "kinds"):
        assert np.array_equal(getattr(one.scene.boxes, name), getattr(other.scene.boxes, name))
    assert other.scene.proxies["ramp"].triangles.tolist() == [[0, 1, 2]]


def test_views_that_are_no_longer_used_make_room_for_new_ones():
    scene = play(*({"views": [view(0), view(key)]} for key in range(1, 100)))
    assert sorted(scene.views) == [0, *range(85, 100)]


def lit(**fields):
    return {"environment": wire.Environment(**fields)}


def described(**fields):
    return {"changes": [wire.EntityChange(id=2, **fields)]}


def lens(**fields):
    return {"views": [wire.View(camera=wire.Camera(**fields))]}


POSE = np.eye(4)[:3].ravel()
MANY = range(limits.ATTRIBUTES)
REFUSALS = {
    "the time": {"time": np.nan},
    "ids start at 1": {"spawns": [wire.Entity(id=0)]},
    "spawned twice": {"spawns": [wire.Entity(id=3), wire.Entity(id=3)]},
    "two parts have the id 4": {"spawns": [wire.Entity(id=3, parts=[wire.Part(id=4)])]},
    "undeclared kind 8": {"spawns": [wire.Entity(id=3, parts=[wire.Part(id=1, kind=8)])]},
    "characters in a category": {"spawns": [wire.Entity(id=3, category="x" * 1025)]},
    "cannot become": {"kinds": [wire.Kind(id=1, key="other")]},
    "a kind's colour": {"kinds": [wire.Kind(id=2, color=[1, np.inf, 1])]},
    "no vertices": {"kinds": [wire.Kind(id=2, proxy=wire.Proxy(triangles=TRIANGLE.triangles))]},
    "entity 50": {"changes": [wire.EntityChange(id=50)]},
    "1,025 attributes": described(attributes=[{"name": str(n), "flag": True} for n in MANY]),
    "characters in an attribute": described(attributes=[{"text": "x" * 65_537}]),
    "targets of a relation": described(relations=[{"targets": range(65_537)}]),
    "2 velocities": {"poses": poses({4: cube()}, [(0, 0, 0)] * 2)},
    "ambient light must be": lit(ambient=[np.nan, 0, 0]),
    "needs 3 numbers, not 2": lit(background=[0, 0]),
    "direction has no length": lit(sun=wire.Sun(direction=[0, 0, 0])),
    "fog's density": lit(fog=wire.Fog(color=[1, 1, 1], density=-1)),
    "lamp's position": lit(lamps=[wire.Lamp(position=[1e30, 0, 0])]),
    "1,025 lamps": lit(lamps=[wire.Lamp()] * 1025),
    "16,385 events": {"events": [wire.Event()] * 16_385},
    "17 views": {"views": [view(key) for key in range(17)]},
    "view 1 has no camera": {"views": [wire.View(id=1)]},
    "singular": lens(width=4, height=4, world_from_camera=POSE, clip_from_camera=[0] * 16),
    "pixels a frame": lens(
        width=8192, height=8192, world_from_camera=POSE, clip_from_camera=np.eye(4).ravel()
    ),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_refused_update_names_its_fault_and_changes_nothing(reason):
    scene = furnished()
    before = scene.full_update()
    sound = {"tick": 4, "input": wire.Input(), "kinds": [wire.Kind(id=1, key="ramp")]}
    with pytest.raises(InputError, match=reason):
        play(sound | REFUSALS[reason], scene=scene)
    assert scene.full_update() == before


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("PARTS", "3 parts"), ("ENTITIES", "3 entities"), ("PROXY_TRIANGLES", "3 proxy triangles")],
)
def test_limits_count_the_whole_scene_and_not_one_update(monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 2)
    updates = [
        {"kinds": [wire.Kind(id=key, key=str(key), proxy=TRIANGLE)], **spawning(key)}
        for key in (1, 2, 3)
    ]
    scene = play(*updates[:2])
    with pytest.raises(InputError, match=reason):
        play(updates[2], scene=scene)
