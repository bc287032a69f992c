"""Characters that come as one box a bone."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from statecast import Boxes, Projector
from statecast.projector.pose_control import depth_levels
from statecast.render.contract import Shot
from statecast.scene.snapshot import Snapshot
from statecast_engine import World
from statecast_engine.playing.scenery import Scenery
from statecast_neural.controls.renderer import ControlRenderer
from statecast_neural.kit.anatomy import ROLES, find_rigs, posed_bones
from statecast_neural.kit.dressing import Dresser
from tests.kit.blockouts import box, camera, shot

WORLD = Path(__file__).parents[2] / "examples/worlds/hunt-lessons.yaml"


@cache
def hunt():
    world, scenery, scenes = World.load(WORLD, seed=1), Scenery(), []
    for _ in range(120):
        world.step()
        scenes.append(scenery.snapshot(world))
    return scenes[::3]


def alone(category, **changes):
    """Out of a stride, at the origin."""
    boxes = hunt()[10].boxes
    boxes = boxes.take(np.flatnonzero(np.array(boxes.categories) == category))
    poses = boxes.world_from_box.copy()
    poses[:, :, 3] -= poses[:, :, 3].mean(axis=0)
    columns = {"world_from_box": poses, "categories": boxes.categories, "kinds": boxes.kinds}
    columns |= {"bones": boxes.bones, "colors": boxes.colors, **changes}
    return Shot(Snapshot(Boxes(boxes.ids, **columns)), camera((3, 1, -4), (0, 0, 0), (192, 144)))


def worn(renderer, seen, names=""):
    """The names of the pieces."""
    kit = renderer.look.kit
    dressed = Dresser(kit.wardrobe, kit.matcher, names).dress(seen)
    return [kit.wardrobe.keys[piece].removeprefix("kit/") for piece in dressed.piece]


@pytest.mark.parametrize(
    ("label", "role", "side"),
    [
        ("Knight/mixamorig:LeftForeArm", "forearm", -1),
        ("RightUpLeg", "thigh", 1),
        ("LeftLowerLeg", "shin", -1),
        ("SK_Body upperarm_r", "arm", 1),
        ("DEF-shin.L", "shin", -1),
        ("leg_lower_r", "shin", 1),
        ("LeftHandIndex2", "hand", -1),
        ("Body/Bone_007", "other", 0),
    ],
)
def test_a_bone_is_known_by_the_names_of_common_rigs(label, role, side):
    kinds = [label, "hips", "chest", "head", "thigh"]
    scene = shot([("x", box((1, 1, 1)))] * 5, ids=[1] * 5, kinds=kinds, bones=range(1, 6)).scene
    rigs = find_rigs(scene, np.ones(5, bool))
    (place,) = np.flatnonzero(rigs.rows == 0)
    assert (ROLES[rigs.role[place]], rigs.side[place]) == (role, side)


def test_a_name_chooses_the_model_and_else_the_bones_do(renderer):
    hunter = worn(renderer, alone("hunter"))
    assert hunter.count("person head") == hunter.count("person torso") == 1
    assert "chest" not in hunter and hunter.count("person foot") == 2
    assert "knight head" in worn(renderer, alone("hunter"), "hunter=knight")
    assert not worn(renderer, alone("hunter"), "hunter=clay")
    count = len(alone("beast").scene.boxes)
    assert "wolf head" in worn(renderer, alone("beast", categories=["grue"] * count))


def test_a_fox_on_two_legs_is_drawn_as_it_is_without_bones(stream):
    categories = ["fox"] * len(alone("hunter").scene.boxes)
    boned, plain = (alone("hunter", categories=categories, **how) for how in ({}, {"bones": None}))
    np.testing.assert_array_equal(stream.draw(boned)[0], stream.draw(plain)[0])


@pytest.mark.parametrize("category", ["hunter", "beast"])
def test_a_figure_has_about_the_outline_of_its_boxes_and_is_rounder(stream, category):
    seen = alone(category)
    drawn, boxed = np.isfinite(stream.draw(seen)[1].depth), np.isfinite(seen.maps.depth)
    assert 0.65 < (drawn & boxed).sum() / (drawn | boxed).sum() < 0.95


@pytest.mark.parametrize("category", ["hunter", "beast"])
def test_the_axes_that_a_rig_gives_its_boxes_change_nothing(stream, category):
    seen = alone(category)
    wanted = stream.draw(seen)[0].astype(int)
    for change in (np.diag([-1, 1, -1, 1]), np.diag([1, -1, 1, 1]), np.eye(4)[[0, 2, 1, 3]]):
        if category == "hunter" and not change[1, 1]:
            change = np.eye(4)[[2, 1, 0, 3]]
        poses = seen.scene.boxes.world_from_box @ change
        assert np.abs(stream.draw(alone(category, world_from_box=poses))[0] - wanted).mean() < 0.02


def test_a_head_faces_the_way_of_its_body_and_no_bone_turns_over_in_a_fight():
    turns = []
    for scene in hunt():
        rigs = find_rigs(scene, np.ones(len(scene.boxes), bool))
        boxes = scene.boxes.world_from_box[rigs.rows].astype(float)
        turns.append(np.rint(np.linalg.solve(boxes[:, :, :3], posed_bones(rigs, boxes)[:, :, :3])))
    kinds = np.array(scene.boxes.kinds)[rigs.rows]
    turns = dict(zip(kinds, np.swapaxes(turns, 0, 1), strict=True))
    assert (turns["hunter/head"] == np.eye(3)).all()
    assert (turns["beast/head"] == [[1, 0, 0], [0, 0, 1], [0, -1, 0]]).all()
    assert (turns["hunter/spear"][:, :, 1] == (0, 0, -1)).all()  # It is round, so it may roll.
    assert {kind for kind, each in turns.items() if (each != each[0]).any()} <= {"hunter/spear"}


@pytest.mark.parametrize("category", ["hunter", "beast"])
def test_clothes_and_fur_take_the_parts_colour(stream, category):
    for channel in (0, 2):
        colors = np.full((len(alone(category).scene.boxes), 3), 0.03)
        colors[:, channel] = 0.5
        rgb, drawing = stream.draw(alone(category, colors=colors))
        assert rgb[drawing.part >= 0].mean(axis=0).argmax() == channel


@pytest.mark.parametrize("scale", [0, 1e-20, 1e15])
def test_boxes_of_no_sensible_size_still_give_a_frame(stream, scale):
    poses = alone("beast").scene.boxes.world_from_box * scale
    assert stream.draw(alone("beast", world_from_box=poses))[0].shape == (144, 192, 3)


def test_the_look_and_its_pose_control_video_agree_at_every_pixel(renderer, stream):
    scene = hunt()[20]
    middle = scene.boxes.world_from_box[list(scene.boxes.kinds).index("beast/chest"), :, 3]
    seen = Shot(scene, camera(np.add(middle, (4, 2, 1)), middle, (192, 144)))
    (frame,) = stream.push(seen)
    (control,) = ControlRenderer(renderer).open_stream({"control": "bones"}).push(seen)
    np.testing.assert_array_equal(control.rgb.any(axis=2), np.isfinite(frame.depth))
    np.testing.assert_array_equal(control.rgb[..., 2], depth_levels(frame.depth))

    # The projector's has boxes for limbs and no tufts, but the same bones on the same hills.
    maps = Projector().compile(scene.boxes, seen.camera, proxies=scene.proxies, extras=["bone"])
    green = control.rgb[..., 1]
    both = (green > 0) & (maps.bone > 0)
    assert both.sum() > 500 and (green == 65 + 73 * maps.bone % 191)[both].mean() > 0.75
    ground = (green == 0) & (maps.bone == 0) & np.isfinite(maps.depth)
    assert np.isclose(frame.depth, maps.depth, rtol=1e-3)[ground].mean() > 0.9
