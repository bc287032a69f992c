"""The Unreal layer, in the small engine of our own declarations. None of this is Unreal."""

import os
import shutil
import socket
import threading
import time

import numpy as np
import pytest

from statecast.render.registry import Catalog
from statecast.service import Service
from tests.godot.rig import serving
from tests.service.rig import PATIENCE, Counter, until
from tests.unreal import rig
from tests.unreal.test_scene import assert_same, python_l, unreal_l

pytestmark = pytest.mark.slow


@pytest.fixture
def game(build):
    with rig.running(build("editor"), rig.Editor) as game:
        yield game


def centres(scene):
    return scene.boxes.world_from_box[:, :, 3]


def categories(shot):
    scene = shot.scene
    return sorted(scene.entities[entity].category for entity in scene.boxes.ids)


def test_the_automation_tests_pass(build):
    renderers = Catalog.load(["maps"])
    with Service("tcp://127.0.0.1:*", renderers) as service:
        variables = os.environ | {"STATECAST_ENDPOINT": service.start().endpoint}
        with rig.running(build("editor"), rig.Editor, env=variables) as game:
            game("automation")
            log = game.log()
    assert all(line.startswith("Holds") for line in log), log
    assert sum("Statecast." in line for line in log) == 4


def test_an_l_of_turned_actors_gives_the_maps_that_python_does(game, shot):
    assert_same(unreal_l(game, shot).maps, python_l()[1])


def test_an_actor_keeps_its_id_as_it_moves_hides_and_changes_its_mesh(game, shot):
    other, crate = game.actor("SM_Rock_02"), game.actor("BP_WoodCrate_C", extent=(10, 10, 10))
    assert categories(shot()) == ["rock", "wood crate"]
    entity = game("id", crate)
    game("destroy", other)
    game("lift", crate)
    assert shot().scene.boxes.world_from_box[:, 1].tolist() == [pytest.approx([0, 0.1, 0, 1])]
    game("hide", crate, 1)
    assert not len(shot().scene.boxes)
    game("hide", crate, 0)
    game("swap", crate)
    scene = shot().scene
    assert list(scene.entities) == [entity] and scene.boxes.world_from_box[0, 1, 1] == 0.5
    game("destroy", crate)
    assert not shot().scene.entities and not game.failures


def test_among_many_actors_a_move_is_sent_at_once_and_a_tag_in_its_turn(game, shot):
    game("crowd", 100)
    crate = game.actor()
    game("still", crate)
    heights = shot().scene.boxes.world_from_box[:, 1, 3].sum()
    assert shot().scene.boxes.world_from_box[:, 1, 3].sum() == pytest.approx(heights + 1)
    game("tag", crate, "statecast_exclude")
    assert [len(shot().scene.boxes) for _ in range(4)][-1] == 100


def test_each_instance_is_a_part_of_its_meshs_entity(game, shot):
    trees = game.actor("SM_Pine", form="instanced", turn=(0, 90, 0))
    for count, x in enumerate((100, 300), 1):
        game("instance", trees, "", x, 0, 0, 0, 0, 0)
        assert categories(shot()) == ["pine"] * count
    assert centres(shot().scene) == pytest.approx(np.array([[1, 0, -5], [3, 0, -5]]), abs=1e-6)
    game("category", trees, "forest")
    assert categories(shot()) == ["forest"] * 2 and len(shot().scene.entities) == 1


def test_a_skeletal_mesh_is_a_box_a_bone_and_a_skin_that_they_bend(game, shot):
    guard = game.actor("BP_Guard_C", form="skinned")
    scene = shot().scene
    assert scene.boxes.bones.tolist() == [2, 3]
    assert centres(scene) == pytest.approx(np.array([[0, 0.4, -5], [0, 1.6, -5]]))
    skin = scene.skins[scene.boxes.kind_names[scene.boxes.kind_index[0]]]
    assert skin.vertices[:, 1].max() == 2 and len(skin.kinds) == 2
    for box, box_from_mesh in zip(scene.boxes.world_from_box, skin.box_from_mesh, strict=True):
        world_from_mesh = box @ np.vstack([box_from_mesh, (0, 0, 0, 1)])
        assert world_from_mesh == pytest.approx(np.c_[np.eye(3), (0, 0, -5)], abs=1e-5)
    game("bone", guard)
    assert shot().scene.boxes.world_from_box[:, 1, 3] == pytest.approx([0.4, 6.6])
    assert game("ticking", guard) == [0, 0]
    game("Statecast.Enabled", 0)
    game.ticks()
    assert game("ticking", guard) == [1, 1]


def test_a_packaged_mesh_without_its_vertices_is_one_box_and_says_so(game, shot):
    game("cooked")
    game.actor("Guard", form="skinned")
    game.actor("SM_Hill", extent=(500, 500, 100))
    assert len(shot().scene.boxes) == 2
    assert sum("Allow CPU Access" in line for line in game.log()) == 2


@pytest.mark.parametrize("form", ["landscape", "static"])
def test_ground_is_its_triangles(game, shot, form):
    game.actor("Hill", (0, 0, 0), centre=(500, 500, 50), extent=(500, 500, 50), form=form)
    game("camera", 0, 250, 250, 525, -90, 0, 0, 1, 1)
    assert shot().maps.depth[0, 0] == pytest.approx(5, abs=0.01)
    game("camera", 0, 900, 900, 590, -90, 0, 0, 1, 1)
    assert shot().maps.depth[0, 0] == pytest.approx(np.inf if form == "landscape" else 5, abs=0.01)


def test_what_is_left_out_is_listed_with_its_reason(game, shot):
    game("material", game.actor("Window"), "Glass")
    game.actor("Sky", extent=(1e6, 1e6, 1e6))
    game.actor("Smoke", form="particles")
    game("possess", game.actor("Body"))
    game("fate", game.actor("Ghost"), 2)
    cloth = game.actor("Cloth", form="procedural")
    assert not len(shot().scene.boxes)
    game("Statecast.Inventory")
    reasons = ["seen through", "sky", "no mesh", "hidden", "marked", "no static mesh"]
    log = game.log()
    assert len(log) == 6 and all(any(why in line for line in log) for why in reasons), log
    game("fate", cloth, 1)
    assert len(shot().scene.boxes) == 1


def test_a_kind_follows_the_material_and_not_its_dynamic_instance(game, shot):
    for name, material in [("A", "Oak"), ("B", "Oak"), ("C", "Tin")]:
        actor = game.actor(name)
        game("swap", actor)
        game("material", actor, material)
    boxes = shot().scene.boxes
    kind_of = dict(zip(boxes.ids, boxes.kind_index, strict=True))
    first, second, third = (kind_of[game("id", actor)] for actor in (1, 2, 3))
    assert first == second != third and boxes.colors[0].tolist() == [0.5, 0.25, 1]


def test_the_component_and_the_calls_describe_entities(game, shot):
    knight, horse = game.actor("Knight"), game.actor("Horse")
    game("mark", knight, "骑士", horse)
    game("attribute", knight, "gold", 7)
    game("event", horse, "hit")
    first = shot()
    ids = game("id", knight), game("id", horse)
    entity = first.scene.entities[ids[0]]
    assert (entity.category, entity.relations) == ("骑士", {"follows": ids[1:]})
    assert entity.attributes == {"alive": True, "gold": 7}
    assert (first.events[0].entity, first.events[0].attributes) == (ids[1], {"damage": 2.5})
    game("attribute", knight, "alive", "")
    game("relation", horse, "carries", knight)
    entities = shot().scene.entities
    assert entities[ids[0]].attributes == {"gold": 7}
    assert entities[ids[1]].relations == {"carries": ids[:1]}
    game("attribute", 0, "gold", 1)
    assert "no actor" in game.log()[-1]


def test_lights_are_the_environment(game, shot):
    game.actor("Moon", form="sun", extent=(1, 0, 0))
    game.actor("Sun", form="sun", turn=(-90, 0, 0), extent=(20, 0, 0))
    torch = game.actor("Torch", form="spot", extent=(5, 0, 0))
    environment = shot().scene.environment
    assert environment.sun.direction == pytest.approx((0, 1, 0), abs=1e-6)
    assert environment.sun.color == (2, 1, 0.5)
    (lamp,) = environment.lamps
    assert (lamp.position, lamp.direction, lamp.range) == ((0, 0, -5), (0, 0, -1), 10)
    assert lamp.color == (0.5, 0.25, 0.125)
    game("destroy", torch)
    assert not shot().scene.environment.lamps


def test_streaming_and_travel_keep_the_connection_and_the_picture(game, shot):
    crate = game.actor()
    for is_in in (1, 0, 1):
        game("stream", crate, is_in)
        assert len(shot().scene.entities) == is_in
    game("travel")
    game.actor("Tower")
    assert categories(shot()) == ["tower"] and game.ticks()[0].bgra
    assert game.notices == ["connected", "showing"]


def test_frames_reach_the_texture_at_every_size_and_each_player_has_a_view(game, shot, painter):
    colors = np.arange(18).reshape(2, 3, 3)
    game("camera", 0, 0, 0, 0, 0, 0, 0, 6, 4)
    game("Statecast.RenderScale", 0.5)
    assert shot().camera.width == 3
    paint, painter.paint = painter.paint, lambda shot: colors
    expected = np.dstack([colors[..., ::-1], np.full((2, 3), 255)]).astype(np.uint8)
    assert game.ticks()[0].bgra == expected.tobytes()
    assert game("project", 500, 250, 0) == pytest.approx([1, 0.75, 0.5])
    assert game("project", -500, 0, 0)[0] == 0
    painter.paint = paint
    game("camera", 1, 0, 0, 0, 0, 0, 0, 20, 10)
    game.ticks()
    assert sorted(shot.camera.width for shot in painter.shots[-2:]) == [3, 10]


def test_unreal_draws_the_world_only_while_no_frame_covers_it(game):
    free = threading.Event()
    free.set()
    counter = Counter(before=lambda shot: free.wait(PATIENCE))
    with serving(counter) as service:
        assert game("native")
        game.show(service.endpoint)
        assert not game("native")
        free.clear()
        game.tick_until(lambda tick: not tick.bgra)
        assert game("native")
        free.set()
        game("Statecast.Option", "prompt", "old", "oak")
        game("Statecast.Option", "seed", 3)
        game.tick_until(lambda _: counter.options[-1] == {"prompt": "old oak", "seed": 3})
        assert game("choices") == [b"old oak".hex(), 3]
        game("Statecast.Status")
        assert "Renderers" in game.log()[0]
    game.tick_until(lambda tick: not tick.bgra)
    assert game("native")


def test_a_target_frame_rate_shrinks_the_frames_and_stages_come_when_asked_for(game):
    counter = Counter(before=lambda shot: time.sleep(0.02))
    with serving(counter) as service:
        game.show(service.endpoint)
        game("speed", 1, 200)
        game.tick_until(lambda _: counter.shots[-1].camera.width < 32)
        assert counter.options[-1] == {"quality": "fast", "target_fps": 200}
        game("speed", 0, -1)
        game.tick_until(lambda _: counter.shots[-1].camera.width == 32 and not counter.options[-1])

        def logs_stages(_):
            game("Statecast.Status")
            return any("microseconds" in line for line in game.log())

        assert not logs_stages(game.ticks())
        game("Statecast.Timed")
        game.tick_until(logs_stages)


def test_the_jpeg_setting_sends_frames_through_unreals_decoder(build, painter):
    variables = os.environ | {"JPEG_QUALITY": "90"}
    with (
        serving(painter) as service,
        rig.running(build("editor"), rig.Editor, env=variables) as game,
    ):
        game.show(service.endpoint)
        game.tick_until(lambda tick: b"JFIF" in tick.bgra)


@pytest.mark.parametrize("program", ["nowhere", shutil.which("statecast")], ids=["absent", "there"])
def test_the_game_runs_its_own_service(build, tmp_path, program):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        endpoint = f"tcp://127.0.0.1:{spare.getsockname()[1]}"
    variables = os.environ | {"STATECAST_COMMAND": program}
    with rig.running(build("editor"), rig.Editor, env=variables, cwd=tmp_path) as game:
        game("connect", endpoint)
        game("serve", 1)
        if program == "nowhere":
            game.ticks()
            assert "STATECAST_COMMAND" in game.failures[0]
            return
        until(lambda: game.ticks(1, 0.05)[0].shown)
        game("serve", 0)
        until(lambda: game.ticks(1, 0.05) and "disconnected" in game.notices)
