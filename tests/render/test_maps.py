import numpy as np
import pytest

from statecast import Direction, InputError, Projector
from statecast.render.contract import RendererConfig, Shot
from statecast.render.maps import DIRECTION_COLORS, MAP_NAMES, load
from statecast.scene.snapshot import Snapshot
from tests.projector.scenes import CUBE, SQUARE, box, rectangle, scene


def render(boxes, proxies=None, **options):
    shot = Shot(Snapshot(boxes, proxies=proxies or {}), SQUARE, tick=12)
    (frame,) = load(RendererConfig()).open_stream(options).push(shot)
    return frame


def colors(rgb):
    return np.unique(rgb[rgb.any(axis=-1)], axis=0)


@pytest.mark.parametrize("name", MAP_NAMES)
def test_each_map_shows_a_box_on_black_with_its_tick_and_depth(name):
    frame = render(scene(box((0, 0, -6))), map=name)
    assert (frame.tick, frame.rgb.shape, frame.rgb.dtype) == (12, (100, 100, 3), np.uint8)
    np.testing.assert_array_equal(frame.rgb.any(axis=-1), rectangle(40, 60, 40, 60))
    assert frame.depth[50, 50] == 5


@pytest.mark.parametrize("stride", [1, 256, 65536])
@pytest.mark.parametrize("name", ["entities", "identity", "semantic"])
def test_three_hundred_entities_have_three_hundred_colours(name, stride):
    poses = [box((x - 9.5, y - 7.5, -10), (0.4, 0.4, 0)) for x in range(20) for y in range(15)]
    ids = 1 + stride * np.arange(300)
    boxes = scene(*poses, ids=ids, categories=[str(entity) for entity in ids])
    assert len(colors(render(boxes, map=name).rgb)) == 300


def test_an_entity_keeps_its_colour_whatever_else_is_there():
    alone = render(scene(box((0, 0, -6)), ids=[7]))
    crowded = render(scene(box((4, 0, -6)), box((0, 0, -6)), ids=[3, 7]))
    np.testing.assert_array_equal(alone.rgb[50, 50], crowded.rgb[50, 50])


def test_the_faces_of_a_box_differ_in_shade_but_not_in_the_identity_map():
    boxes = scene(box((3, -3, -6)))
    assert len(colors(render(boxes).rgb)) == 3
    assert len(colors(render(boxes, map="identity").rgb)) == 1


def test_proxies_are_drawn():
    room = scene(box((0, 0, 0), (9, 9, 9)))
    assert render(room, {"thing": CUBE}).rgb.any(axis=-1).all()


def test_the_direction_map_has_a_colour_for_each_direction():
    velocities = [(0, 0, 0), *np.eye(3), *-np.eye(3)]
    boxes = scene(*(box((3 * x - 9, 0, -12)) for x in range(7)), velocities=velocities)
    directions, rgb = (
        Projector().compile(boxes, SQUARE).direction,
        render(boxes, map="direction").rgb,
    )
    assert len(colors(rgb)) == 7
    assert (rgb[directions == Direction.UP] == DIRECTION_COLORS[Direction.UP]).all()


def test_the_depth_pictures_scale_does_not_follow_the_scene():
    wall = box((-5, 0, -5.5), (5, 10, 0.5))
    before = render(scene(wall), map="depth")
    after = render(scene(wall, box((200, 0, -510), (50, 50, 10))), map="depth")
    assert len(colors(before.rgb)) == 1
    np.testing.assert_array_equal(before.rgb[:, :50], after.rgb[:, :50])
    assert 0 < after.rgb[50, 70, 0] < after.rgb[50, 20, 0]


def test_a_streams_option_overrides_the_services():
    renderer = load(RendererConfig(options={"map": "depth"}))
    shot = Shot(Snapshot(scene(box((0, 0, -6)))), SQUARE)
    for options, name in (({}, "depth"), ({"map": " Identity", "unknown": 1}, "identity")):
        (frame,) = renderer.open_stream(options).push(shot)
        np.testing.assert_array_equal(frame.rgb, render(shot.scene.boxes, map=name).rgb)


def test_an_unknown_map_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no map 'heat'; choose from .*depth"):
        load(RendererConfig(options={"map": "heat"}))
