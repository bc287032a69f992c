import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from statecast import Boxes, InputError, Proxy
from statecast.scene.snapshot import Entity, Snapshot
from statecast.scene.state import Scene
from statecast.wire import wire_pb2
from statecast.wire.changes import ChangeTracker
from tests.service.rig import cube, cubes

RAMPS = [Proxy(np.eye(3) * size, [(0, 1, 2)]) for size in (0.5, 1)]


@st.composite
def snapshots(draw):
    """From so few choices that two in a row have much in common."""
    bit, key = st.integers(0, 1), st.integers(1, 3)
    rows = draw(st.lists(st.tuples(key, bit, bit, bit), max_size=5))
    categories = draw(st.sampled_from([" aab", " aba"]))
    boxes = Boxes(
        ids=[row[0] for row in rows],
        world_from_box=[cube(x=row[1]) for row in rows],
        categories=[categories[row[0]] for row in rows],
        kinds=["kl"[row[2]] for row in rows],
        velocities=[(row[3], 0, 0) for row in rows],
    )
    values = st.dictionaries(st.sampled_from("pq"), st.sampled_from([True, 1, 1.0, "1"]))
    relations = st.dictionaries(st.just("r"), st.tuples(key))
    entity = st.builds(Entity, st.just(""), attributes=values, relations=relations)
    return Snapshot(
        boxes,
        entities=draw(st.dictionaries(key, entity)),
        proxies=draw(st.dictionaries(st.sampled_from("km"), st.sampled_from(RAMPS))),
    )


def described(scene, keys):
    entities = {key: scene.entities.get(key, Entity("")) for key in keys}
    return {
        key: (repr(sorted(entity.attributes.items())), entity.relations)
        for key, entity in entities.items()
    }


@given(st.lists(snapshots(), min_size=4, max_size=8))
def test_the_services_scene_is_always_the_one_that_was_given(run):
    tracker, scene = ChangeTracker(), Scene()
    for given_scene in run:
        scene.apply(tracker.update(given_scene))
        built = scene.snapshot()
        one, other = (
            boxes.take(np.argsort(boxes.ids, kind="stable"))
            for boxes in (given_scene.boxes, built.boxes)
        )
        for name in ("ids", "world_from_box", "velocities", "colors", "categories", "kinds"):
            assert np.array_equal(getattr(one, name), getattr(other, name))
        keys = {*one.ids.tolist(), *given_scene.entities}
        assert set(built.entities) == keys
        assert described(built, keys) == described(given_scene, keys)
        assert {key: proxy.vertices.max() for key, proxy in built.proxies.items()} == {
            key: proxy.vertices.max() for key, proxy in given_scene.proxies.items()
        }
        assert tracker.update(given_scene) == wire_pb2.Update()


def test_one_box_of_a_thousand_moving_sends_one_pose_whatever_the_order():
    boxes, tracker = cubes(*range(1, 1001)), ChangeTracker()
    tracker.update(Snapshot(boxes, proxies={"crate": RAMPS[0]}))
    moved = boxes.world_from_box.copy()
    moved[500, 1, 3] += 1
    shuffled = boxes.moved(moved).take(np.random.default_rng(0).permutation(1000))
    update = tracker.update(Snapshot(shuffled, proxies={"crate": RAMPS[0]}))
    assert [field.name for field, _ in update.ListFields()] == ["poses"]
    assert update.poses.world_from_box == moved[500].tobytes()


def test_only_the_attribute_that_changed_is_sent():
    tracker = ChangeTracker()
    for health in (10, 9):
        entities = {1: Entity("", attributes={"name": "Ada", "health": health})}
        update = tracker.update(Snapshot(cubes(1), entities=entities))
    change = wire_pb2.EntityChange(id=1, attributes=[{"name": "health", "integer": 9}])
    assert update == wire_pb2.Update(changes=[change])


def test_an_entity_cannot_have_two_categories():
    with pytest.raises(InputError, match="entity 1 is both"):
        ChangeTracker().update(Snapshot(Boxes([1, 1], [cube()] * 2, ["cat", "dog"])))
