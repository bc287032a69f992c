"""Training on a teacher that is no game engine, with a clock that counts steps and not seconds."""

import itertools

import numpy as np
import pytest
from rich.progress import Progress

from statecast.errors import InputError
from statecast.render.contract import Picture
from statecast_neural.bake.clock import Clock
from statecast_neural.bake.resolution import plan_grids
from statecast_neural.bake.shape import fuse_shape
from statecast_neural.bake.sightings import find_sightings
from statecast_neural.bake.training import split_pictures, train
from statecast_neural.evaluation import compare
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import Look
from statecast_neural.metrics import measure
from tests.neural import toy


def counting_clock(readings):
    return Clock(readings / 10, Progress(disable=True), now=itertools.count(step=0.1).__next__)


def rolling_balls(rng, count):
    """Whole-scene pictures, as a recording of real play would have."""
    for _ in range(count):
        balls = [
            ("ball", toy.pose((x + rng.uniform(-0.4, 0.4), -0.3, rng.uniform(-1, 1)), 0.7, turn))
            for x, turn in zip((-1.2, 1.2), rng.uniform(0, 7, 2), strict=True)
        ]
        yield toy.teach(toy.shot([toy.floor(), *balls], toy.orbit(rng, width=256, height=192)))


def shapes(pictures, voxel):
    sightings = find_sightings(pictures)
    grids = plan_grids(sightings, voxel, 1e6)
    return Look({k: fuse_shape(k, grids[k], seen[:24], sightings) for k, seen in sightings.items()})


def test_a_look_draws_things_in_places_and_turns_that_it_never_saw():
    rng = np.random.default_rng(0)
    look = train(list(rolling_balls(rng, 40)), counting_clock(500))
    unseen = list(rolling_balls(rng, 4))
    learned, clay = measure(compare(look, unseen)), measure(compare(Look(), unseen))
    assert learned.whole > 28 and learned.moving > 23 and clay.whole < 17
    assert look.categories == {"ball": "ball", "floor": "floor"}


def test_a_sheet_thinner_than_a_voxel_has_no_holes():
    rng, sheet = np.random.default_rng(0), [("sheet", toy.pose((0, 0, 0), (1, 0.001, 1), 0.4))]
    pictures = [
        toy.teach(toy.shot(sheet, toy.orbit(rng, 4, -1.2, width=200, height=200)))
        for _ in range(12)
    ]
    seen = toy.shot(sheet, toy.camera((1, 3, 2)))
    drawn = Marcher(LoadedLook(shapes(pictures, 0.04))).draw(seen).part >= 0
    truth = np.isfinite(toy.teach(seen).depth)
    assert (truth & ~drawn).sum() < 0.005 * truth.sum()
    assert (drawn & ~truth).sum() < 0.1 * truth.sum()


def test_a_part_does_not_take_on_a_neighbour_that_reaches_into_its_box():
    rng = np.random.default_rng(0)
    corners = [(1, 1, 1), (-1, 1, 1), (1, 1, -1), (-1, 1, -1)]

    def body_and_hand(corner, view, **flags):
        parts = [("body", toy.pose((0, 0, 0))), ("hand", toy.pose(0.85 * np.array(corner), 0.3))]
        return toy.teach(toy.shot(parts, view), **flags)

    def view():
        return toy.orbit(rng, 5, -1.2, width=160, height=160)

    # As in a survey: the shape is taken in one pose, and other pictures show the rest.
    posed = find_sightings([body_and_hand(corners[0], view()) for _ in range(16)])
    witnesses = find_sightings([body_and_hand(corner, view()) for corner in 4 * corners])
    grid = plan_grids(posed, 0.05, 1e6)["body"]
    alone = toy.shot([("body", toy.pose((0, 0, 0)))], toy.camera((-3, 0, 3)))

    def stray_pixels(evidence):
        look = Look({"body": fuse_shape("body", grid, posed["body"], evidence)})
        return (
            (Marcher(LoadedLook(look)).draw(alone).part >= 0) != np.isfinite(toy.teach(alone).depth)
        ).sum()

    assert stray_pixels(witnesses) < 30 and stray_pixels({}) > 100


def test_held_out_pictures_are_not_learned_from():
    whole = next(rolling_balls(np.random.default_rng(0), 1))
    pictures = [Picture(whole.shot, whole.rgb, whole.depth, isolated=i % 2 == 0) for i in range(80)]
    with counting_clock(1000).stage("Reading", 1) as stage:
        learned, held_out = split_pictures([pictures], stage)
    assert len(held_out) == 3 and not any(picture.isolated for picture in held_out)
    assert sorted(map(id, learned + held_out)) == sorted(map(id, pictures))


def test_a_survey_that_leaves_no_time_still_gives_a_look():
    pictures = list(rolling_balls(np.random.default_rng(0), 3))
    look = train(pictures, counting_clock(0))
    assert look.fields and all(np.isfinite(f.grid.extent).all() for f in look.fields.values())


def test_pictures_without_depth_say_what_is_missing():
    whole = next(rolling_balls(np.random.default_rng(0), 1))
    with pytest.raises(InputError, match="with its depth"):
        train([Picture(whole.shot, whole.rgb, None)], counting_clock(100))
