import numpy as np
import pytest

from statecast import Boxes, Camera, Projector
from tests.godot import rig as godot_rig
from tests.godot.test_camera import project, turn

# Each box's centre and size within the L, in Statecast's axes.
LAYOUT = [((0, 0, 0), (1, 1, 1)), ((2, 0, 0), (2, 0.5, 1)), ((0, 1.5, 0), (0.5, 1.5, 0.25))]


def unreal_l(game, shot):
    game.aim((-100, 50, 80), (-8, -12, 5), (320, 180))
    for name, centre, extent in [
        ("SM_Box1", (0, 0, 0), (50, 50, 50)),
        ("SM_Box2", (0, 200, 0), (50, 100, 25)),
        ("SM_Box3", (0, 0, 150), (12.5, 25, 75)),
    ]:
        game.actor(name, (500, -100, -50), (20, -30, -10), centre, extent)
        shot()  # So that their ids are in this order.
    return shot()


def assert_same(maps, expected):
    numbered = [np.unique(each.identity, return_inverse=True)[1] for each in (maps, expected)]
    same = (numbered[0] == numbered[1]).reshape(maps.depth.shape)
    assert numbered[1].max() == 3 and (~same).sum() <= 2
    assert maps.depth[same] == pytest.approx(expected.depth[same], rel=1e-4)
    names = [np.array(each.categories)[each.semantic][same] for each in (maps, expected)]
    assert np.array_equal(*names)


def python_l():
    basis = turn(1, 30) @ turn(0, 20) @ turn(2, 10)
    poses = [np.c_[basis * size / 2, basis @ at + (-1, -0.5, -5)] for at, size in LAYOUT]
    eye = np.c_[turn(1, 12) @ turn(0, -8) @ turn(2, -5), (0.5, 0.8, 1)]
    fov = 2 * np.degrees(np.arctan(9 / 16))
    camera = Camera.perspective(width=320, height=180, fov_y_degrees=fov, world_from_camera=eye)
    return np.array(poses), Projector().compile(Boxes([1, 2, 3], poses, ["box"] * 3), camera)


def test_an_l_of_turned_boxes_gives_the_maps_that_python_does(game, shot):
    seen, (poses, maps) = unreal_l(game, shot), python_l()
    assert seen.scene.boxes.world_from_box == pytest.approx(poses, abs=1e-5)
    assert_same(seen.maps, maps)


@pytest.mark.slow
def test_and_the_maps_that_godot_does(game, shot, playground):
    with godot_rig.running(playground) as godot:
        godot.run(godot_rig.RESET)
        with godot_rig.playing(godot) as play:
            expected = play.shot(
                "camera.keep_aspect = Camera3D.KEEP_WIDTH; camera.fov = 90\n"
                "camera.position = Vector3(0.5, 0.8, 1)\n"
                "camera.rotation_degrees = Vector3(-8, 12, -5)\n"
                "var l = add(Node3D.new(), {'position': Vector3(-1, -0.5, -5)})\n"
                "l.rotation_degrees = Vector3(20, 30, 10)\n"
                + "".join(
                    f"box(Vector3{at}, Vector3{size}, l).name = 'Box{i}'\n"
                    for i, (at, size) in enumerate(LAYOUT)
                )
            )
    assert_same(unreal_l(game, shot).maps, expected.maps)


@pytest.mark.parametrize(("fov", "pixel"), [(90, (150, 25)), (-2000, (125, 37.5))])
def test_reversed_depth_and_a_horizontal_field_of_view_are_converted(game, shot, fov, pixel):
    game("camera", 0, 0, 0, 0, 0, 0, fov, 200, 100)
    game.actor(at=(550, 0, 0), extent=(50, 50, 50))
    game.actor(at=(-550, 0, 0), extent=(50, 5000, 5000))
    seen = shot()
    assert project(seen.camera, (2.5, 1.25, -5)) == pytest.approx(pixel)
    assert seen.maps.depth[50, 100] == pytest.approx(5) and seen.maps.depth[0, 0] == np.inf


def test_a_landscape_is_its_triangles_with_holes_left_open(game, shot):
    game("landscape", 3, *[100] * 8, -2000)
    game("camera", 500, 500, 600, -90, 0, 0, -1000, 20, 20)  # X is up the picture.
    depth = shot().maps.depth
    assert depth[10:] == pytest.approx(5) and depth[:10, :10] == pytest.approx(5)
    assert np.isinf(depth[:10, 10:]).all()


def test_an_entity_keeps_its_id_as_it_moves_hides_and_shows(game, shot):
    knight, horse, squire = (game.actor(name) for name in ("BP_RedKnight_C", "Horse", "Squire"))
    game("attribute", knight, "名字".encode(), -(2**63))
    game("relation", knight, b"leads", horse, squire)
    game("event", knight, b"hit")
    game("sun", 1, 2, 3)
    first = shot()
    entity = first.scene.entities[knight]
    assert (entity.category, entity.attributes) == ("red knight", {"名字": -(2**63)})
    assert entity.relations == {"leads": (horse, squire)}
    assert first.events[0].attributes == {"damage": 2.5, "by": "axe"}
    assert first.scene.environment.sun.direction == (2, 3, -1)

    for change in [("lift", knight), ("despawn", horse), ("hide", squire)]:
        game(*change)
    game("attribute", knight, "名字".encode(), "")
    second = shot()
    entity = second.scene.entities[knight]
    assert (entity.attributes, entity.relations) == ({}, {"leads": (squire,)})
    assert second.scene.boxes.ids.tolist() == [knight] and not second.events
    assert second.scene.boxes.velocities[0] == pytest.approx((0, 60, 0))
    game("show", squire)
    assert sorted(shot().scene.boxes.ids) == [knight, squire]
    assert not game.failures


def test_random_changes_leave_the_service_with_the_same_scene(game, shot):
    rng, heights, hidden = np.random.default_rng(0), {}, set()
    for _ in range(40):
        for verb in rng.choice(["actor", "actor", "lift", "hide", "show", "despawn"], 8):
            entity = game.actor() if verb == "actor" or not heights else rng.choice(list(heights))
            heights.setdefault(entity, 0)
            if verb != "actor" and (verb != "show" or entity in hidden):
                game(verb, entity)
            heights[entity] += verb == "lift"
            if verb in ("hide", "show"):
                (hidden.add if verb == "hide" else hidden.discard)(entity)
            if verb == "despawn":
                del heights[entity]
        scene = shot().scene
        shown = dict(zip(scene.boxes.ids, scene.boxes.world_from_box[:, 1, 3], strict=True))
        assert shown == {key: y for key, y in heights.items() if key not in hidden}
        assert scene.entities.keys() == heights.keys()
    assert game.notices == ["connected", "showing"]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (("attribute", 1, b"x" * 1025, 1), "1,024 characters"),
        (("attribute", 1, b"\xe5\x90", 1), "UTF-8"),
        (("event", 1, b"\xed\xa0\x80"), "UTF-8"),
        (("attribute", 9, b"x", 1), "not in the scene"),
        (("sun", "nan", 0, 1), "not finite"),
    ],
)
def test_a_mistake_is_told_once_and_costs_no_frame(game, shot, mistake, words):
    game.actor()
    for _ in range(2):
        game(*mistake)
        assert len(shot().scene.boxes) == 1
    (failure,) = game.failures
    assert words in failure and "disconnected" not in game.notices


def test_a_window_of_no_size_or_too_large_shows_nothing_until_it_is_put_right(game, shot):
    for size in [(0, 0), (9000, 10), (1, 1), (1366, 768)]:
        game("camera", 0, 0, 0, 0, 0, 0, 90, *size)
        assert bool(game.ticks()[0].shown) == (size[0] in (1, 1366))
    (failure,) = game.failures
    assert "8,192" in failure and shot().camera.width == 1366


def test_a_jump_is_a_cut_and_a_step_is_not(game, shot, painter):
    cuts = []
    painter.reset = lambda: cuts.append(1)
    for x, expected in [(900, 0), (2000, 1), (2000, 1)]:
        game("camera", x, 0, 0, 0, 0, 0, 90, 32, 18)
        shot()
        assert len(cuts) == expected


def test_asset_names_become_categories(game):
    names = {
        "SM_Pine_Tree_03": "pine tree",
        "BP_AIGuard_C": "ai guard",
        "士兵": "士兵",
        "7": "thing",
    }
    assert {name: bytes.fromhex(game("category", name)).decode() for name in names} == names
