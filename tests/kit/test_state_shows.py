import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from statecast import Client
from statecast.render.registry import Catalog
from statecast.scene.environment import Environment, Sun
from statecast.service import Service
from statecast_neural.kit.dressing import Dresser
from statecast_neural.kit.fitting import MOST_COPIES
from tests.kit.blockouts import GRASS, HOUSE, PERSON, SAND, box, camera, draw, shot, span

SOLDIER = [("soldier", box(PERSON))]
FAR = camera((0, 3, -13), (0, 2, 0))
SIDE = camera((-4, 1, 0))
ABOVE = camera((0, 14, -0.01), (0, 0, 0))


@pytest.fixture
def dresser(renderer):
    return Dresser(renderer.look.kit.wardrobe, renderer.look.kit.matcher)


def test_every_category_of_the_example_worlds_has_a_model_that_is_seen(stream):
    names = "soldier knight fighter wolf tree bush rock house wall brick door crate chest car key "
    for name in (names + "coin ball paddle grass sand road water person beast pickup").split():
        _, drawing = stream.draw(shot([(name, box((2, 2, 2)))]))
        assert not len(drawing.clay) and (drawing.part == 0).sum() > 100, name


def test_what_matches_nothing_is_its_box_in_its_colour(stream):
    scene = shot([("xqzt", box((1, 1, 1)))], colors=[(0.7, 0.05, 0.05)])
    rgb, drawing = stream.draw(scene)
    assert (drawing.part == 0).tolist() == (scene.maps.identity == 1).tolist()
    red, green, _ = rgb[drawing.part == 0].mean(axis=0)
    assert red > 2 * green


@pytest.mark.parametrize("death", [{"alive": False}, {"dead": True}, {"alive": "False"}])
@pytest.mark.parametrize(
    "pose",
    [box(PERSON), box((0.7, 0.35, 1.8)), [[0.35, 0, 0, 0], [0, 0, -0.25, 0.25], [0, 0.9, 0, 0]]],
    ids=["standing", "flattened", "tipped"],
)
def test_the_dead_lie_down_whatever_their_box_does(stream, death, pose):
    _, standing = span(draw(stream, SOLDIER, SIDE)[1])
    width, height = span(draw(stream, [("soldier", pose)], SIDE, death)[1])
    assert height < 0.45 * standing and 0.9 * standing < width < 1.35 * standing


@pytest.mark.parametrize("height", [5, 1.25])
def test_a_destroyed_house_is_a_low_ruin(stream, height):
    _, whole = span(draw(stream, [("house", box(HOUSE))], FAR)[1])
    _, ruin = span(draw(stream, [("house", box((6, height, 5)))], FAR, {"destroyed": True})[1])
    assert 0.2 * whole < ruin < 0.5 * whole


def test_what_has_no_ruin_is_charred(stream):
    rock = [("rock", box((2, 2, 2)))]
    (whole, seen), (burnt, _) = draw(stream, rock), draw(stream, rock, None, {"destroyed": True})
    assert burnt[seen].mean() < 0.6 * whole[seen].mean()


def test_an_open_door_can_be_seen_through(stream):
    door = [("door", box((1.3, 2.2, 0.25)))]
    assert draw(stream, door, None, {"open": False})[1][48, 64]
    assert not draw(stream, door, None, {"open": True})[1][48, 64]


def test_a_team_or_a_colour_paints_the_uniform(stream):
    def redness(attributes=None, **options):
        rgb, seen = draw(stream, SOLDIER, None, attributes, **options)
        return (rgb[seen, 0] - rgb[seen, 2]).mean()

    assert redness({"team": "Red"}) > 30 and redness({"team": "blue"}) < -30
    assert redness({"team": "red"}, colors=[(0.05, 0.1, 0.8)]) < -30
    assert redness({"team": "red"}, colors=[(1, 1, 1)]) > 30


def test_identity_varies_a_thing_and_its_neighbours_and_order_do_not(stream):
    tree, other = ("tree", box((4, 6, 4))), ("tree", box((4, 6, 4), z=-60))
    frames = [draw(stream, [tree], FAR, ids=[key])[0] for key in (7, 8)]
    assert (np.abs(frames[0] - frames[1]).max(axis=2) > 20).sum() > 200
    assert (draw(stream, [other, tree], FAR, ids=[3, 7])[0] == frames[0]).all()


def rifle_side(stream, velocity, attributes=None):
    """-1 if the rifle points left on the screen, and 1 if right."""
    _, seen = draw(stream, SOLDIER, None, attributes, velocities=[velocity])
    columns = np.flatnonzero(seen[:48].any(axis=0)) - 63.5
    return np.sign(columns[np.abs(columns) > 15]).tolist()[:1]


def test_a_character_faces_the_way_it_goes_unless_it_strafes(stream):
    assert rifle_side(stream, (3, 0, 0)) == [-1] and rifle_side(stream, (-3, 0, 0)) == [1]
    assert rifle_side(stream, (0, 0, 0)) == rifle_side(stream, (3, 0, 0), {"strafing": True}) == []


def test_legs_swing_with_the_ground_covered_and_rest_when_still(stream):
    def stances(speed):
        for x in np.linspace(0, 1.2, 7):
            person, view = [("person", box(PERSON, x))], camera((x, 1, -4), (x, 1, 0))
            yield span(draw(stream, person, view, velocities=[(speed, 0, 0)])[1][62:])[0]

    assert np.ptp(list(stances(4))) > 10 and np.ptp(list(stances(0))) == 0


def test_a_jointed_person_follows_its_boxes(renderer, dresser):
    parts = {
        "Head": box((0.25, 0.3, 0.25), lift=1.5),
        "Chest": box((0.45, 0.6, 0.28), lift=0.9),
        "LeftArm": box((0.6, 0.12, 0.12), -0.55, lift=1.3),
        "RightArm": box((0.12, 0.6, 0.12), 0.3, lift=0.85),
        "LeftLeg": box((0.18, 0.9, 0.18), -0.12),
        "RightLeg": box((0.18, 0.9, 0.18), 0.12),
    }
    for kinds in (list(parts), None):
        dressed = dresser.dress(
            shot([("person", p) for p in parts.values()], ids=[1] * 6, kinds=kinds)
        )
        order = np.argsort(dressed.owner)
        keys = [renderer.look.kit.wardrobe.keys[k].split()[-1] for k in dressed.piece[order]]
        assert keys == ["head", "torso", "sleeve", "sleeve", "thigh", "thigh"]
        assert dressed.world_from_piece[order, :, 3] == pytest.approx(
            np.array(list(parts.values()))[:, :, 3], abs=1e-5
        )
        assert np.abs(dressed.world_from_piece[order[2], :, 1]).argmax() == 0


def test_a_trunk_and_a_crown_are_one_tree(stream):
    parts = [("tree", box((4, 4, 4), lift=2)), ("tree", box((0.5, 2, 0.5)))]
    whole = draw(stream, [("tree", box((4, 6, 4)))], FAR)[0]
    assert np.abs(draw(stream, parts, FAR, ids=[1, 1])[0] - whole).mean() < 0.1


def test_shadows_fall_away_from_the_sun_and_night_is_dark(stream):
    def halves(direction):
        light = Environment(Sun(direction))
        rgb, _ = draw(stream, [("crate", box((2, 3, 2))), SAND], ABOVE, environment=light)
        return rgb[42:54, 32:48].mean(), rgb[42:54, 80:96].mean()

    (lit, shaded), (dark, bright) = halves((1, 0.8, 0)), halves((-1, 0.8, 0))
    assert lit > shaded + 30 and bright > dark + 30
    assert 10 < max(halves((1, -0.8, 0))) < 0.6 * lit


@pytest.mark.parametrize("size", [(48, 1.1, 0.6), (0.6, 1.1, 48)])
def test_a_long_wall_repeats_its_stones(dresser, size):
    short, long = (dresser.dress(shot([("wall", box(s))])) for s in ((2.4, 1.1, 0.6), size))
    sizes = [np.linalg.norm(each.world_from_piece[:, :, :3], axis=1) for each in (short, long)]
    assert sizes[1] == pytest.approx(np.tile(sizes[0], (20, 1)), rel=1e-4)


def test_an_absurd_wall_stretches_before_it_takes_all_memory(dresser):
    assert 0 < len(dresser.dress(shot([("wall", box((1e9, 1e9, 1e9)))])).piece) <= MOST_COPIES


def test_ground_looks_the_same_however_wide_its_box(stream):
    narrow, wide = (draw(stream, [("road", box((s, 1, s), lift=-1))], ABOVE)[0] for s in (30, 900))
    assert narrow.std(axis=(0, 1)).min() > 3 and np.abs(narrow - wide).mean() < 0.5


def test_tufts_grow_on_grass_and_not_through_a_road(dresser):
    road = "road", box((4, 0.04, 100))
    x = dresser.dress(shot([GRASS, road])).world_from_piece[:, 0, 3]
    assert len(x) > 50 and np.abs(x).min() > 1.9


def test_tufts_beside_a_road_stay_as_the_camera_turns(dresser):
    def ahead(turn):
        view = camera((0, 3, -4), (turn, 0, 10))
        scene = shot([GRASS, ("road", box((2.4, 0.04, 100)))], view)  # Its edges cross spots.
        places = dresser.dress(scene).world_from_piece[:, ::2, 3].round(2).tolist()
        return {(x, z) for x, z in places if abs(x) < 3 and 4 < z < 20}

    straight = ahead(0)
    assert len(straight) > 10 and all(ahead(turn) == straight for turn in np.linspace(-2, 2, 21))


@settings(max_examples=15)
@given(arrays(np.float32, (8, 3, 5), elements=st.floats(width=32) | st.floats(-2, 2, width=32)))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_numbers_give_a_frame(renderer, numbers):
    names = "soldier", "tree", "wall", "grass", "coin", "house", "car", "car"
    things, ids = list(zip(names, numbers[..., :4], strict=True)), [1, 2, 3, 4, 5, 6, 7, 7]
    scene = shot(things, camera(size=(32, 24)), ids=ids, velocities=numbers[..., 4])
    assert renderer.open_stream({}).push(scene)[0].rgb.shape == (24, 32, 3)


@pytest.mark.parametrize("frames", [20, pytest.param(10_000, marks=pytest.mark.slow)])
def test_wandering_changes_nothing_and_an_unseen_ruin_lasts(renderer, frames):
    things = [
        ("house", box(HOUSE)),
        GRASS,
        ("tree", box((4, 6, 4), 6)),
        ("knight", box(PERSON, 2, -6)),
    ]
    boxes = shot(things, velocities=[(0, 0, 0)] * 3 + [(2, 0, 1)]).scene.boxes
    ruined, rng = {1: {"destroyed": True}}, np.random.default_rng(0)
    with Service("tcp://127.0.0.1:*", Catalog.of({"look": renderer})).start() as service:
        with Client(service.endpoint) as fresh:
            expected = fresh.render(boxes, FAR, attributes=ruined).rgb
        with Client(service.endpoint) as client:
            first = client.render(boxes, FAR).rgb
            for frame in range(2 * frames):
                if frame == frames:
                    assert (client.render(boxes, FAR).rgb == first).all()
                x, z = rng.uniform((-30, -60), (30, -8))
                away = camera((x, 2, z), (x + rng.normal(), 1.5, z - 5), (48, 32))
                client.render(boxes, away, attributes=ruined if frame > frames else {})
            assert (client.render(boxes, FAR, attributes=ruined).rgb == expected).all()
    assert np.abs(expected.astype(int) - first).mean() > 3
