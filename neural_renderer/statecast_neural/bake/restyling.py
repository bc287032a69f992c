"""Bakes a teacher's style into a look, in rounds, as in Haque et al., "Instruct-NeRF2NeRF".

A teacher paints each view in its own way, and a look can only be their average. So the teacher
repaints the look's own renders, which it changes less and less, until the two agree. Shapes come
from the engine and never change, so outlines stay where they are.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from statecast.arrays import U8
from statecast.render.contract import Picture
from statecast_neural.bake.clock import Clock, Stage
from statecast_neural.bake.grading import fit_grade, regraded
from statecast_neural.bake.light_network import fit_light_network
from statecast_neural.bake.materials import fit_coarse, fit_fine
from statecast_neural.bake.samples import Samples, capacity_for, collect_samples
from statecast_neural.bake.teachers import Sketch, Teacher
from statecast_neural.bake.training import train
from statecast_neural.look.model import Look
from statecast_neural.look.renderer import LookRenderer
from statecast_neural.torch_device import CPU

_PLAIN_SHARE = 0.4  # Of the time, for the ordinary bake that gives the shapes.
_BOLDNESS = (0.7, 0.5, 0.35)  # Of each round after the first.
_AGREED = 0.015  # The RMS difference of a repainting from its render, for colours from 0 to 1.
_HEADWAY = 0.9  # A round must bring that below this share of the last one's.
_TRIAL = 6  # Views by which a round is judged.
_ENOUGH = 200  # Pictures to learn detail from. Those of the sky alone are kept besides.
_MOST_JUDGED = 4
_MOST_GRADED = 64


class Restyled(NamedTuple):
    look: Look
    held_out: list[Picture]  # As the teacher paints them.
    painted: int  # How many pictures it had time for. The others were only given its colours.
    rounds: int


def restyle(
    pictures: Sequence[Picture],
    held_out: Sequence[Picture],
    teacher: Teacher,
    clock: Clock,
    device: torch.device = CPU,
) -> Restyled:
    capacity = capacity_for(clock.seconds_left)
    plain = _in_order([each for each in pictures if each.rgb is not None and not each.solid])
    if plain:  # A teacher that fails should do so before minutes are spent.
        teacher(Sketch(_rgb(plain[0]), plain[0].shot, LookRenderer(Look())))
    kept_back = (1 - _PLAIN_SHARE) * clock.seconds_left
    clock.reserve(kept_back)
    look = train(pictures, clock, device=device)
    clock.reserve(-kept_back)

    renderer = LookRenderer(look)
    with clock.stage("Painting", 0.3) as stage:
        sketches = (Sketch(_rgb(each), each.shot, renderer) for each in plain)
        paintings = list(_paint(teacher, sketches, len(plain), stage))
        # Few, or a slow teacher would spend its time on them.
        some = held_out[:: len(held_out) // _MOST_JUDGED + 1][: len(paintings) // 8 + 1]
        judged = [replace(p, rgb=teacher(Sketch(_rgb(p), p.shot, renderer))) for p in some]
    painted = len(paintings)
    graded = min(painted, _MOST_GRADED)
    grade = fit_grade([_rgb(each) for each in plain[:graded]], paintings[:graded])
    paintings += [grade(_rgb(each)) for each in plain[painted:]]
    styled = [replace(each, rgb=rgb) for each, rgb in zip(plain, paintings, strict=True)]

    look, samples = _resampled(replace(look, light_network=None), styled, capacity, clock, device)
    with clock.stage("Materials", 0.2) as stage:
        look = fit_coarse(look, samples, stage, learns_light=True)
    if len(styled) > (enough := max(painted, _ENOUGH)):
        # Pictures that only have the teacher's colours would wash out its brushwork.
        styled[enough:] = [each for each in styled[enough:] if not len(each.shot.scene.boxes)]
        del samples
        look, samples = _resampled(look, styled, capacity, clock, device)
    rounds = 1
    for boldness in _BOLDNESS:
        with clock.stage("Detail", 0.25) as stage:
            look = fit_fine(look, samples, stage, learns_light=True)
        with clock.stage("Painting", 0.3) as stage:
            again = _repaint(teacher, LookRenderer(look), styled[:painted], boldness, stage)
        if not again:
            break
        styled[: len(again)], rounds = again, rounds + 1
        del samples
        look, samples = _resampled(look, styled, capacity, clock, device)
    with clock.stage("Detail", 0.5) as stage:
        look = fit_fine(look, samples, stage, learns_light=True)
    del samples
    with clock.stage("Light", 1.0) as stage:
        look = replace(look, light_network=fit_light_network(look, styled, stage, device))
    return Restyled(look, judged, painted, rounds)


def _rgb(picture: Picture) -> U8:
    assert picture.rgb is not None
    return picture.rgb


def _in_order(pictures: Sequence[Picture]) -> list[Picture]:
    """Shuffled, so that the first few stand for all. Whole scenes tell more, and come sooner."""
    turns = np.random.default_rng(0).random(len(pictures))
    turns += turns * [each.isolated for each in pictures]
    return [pictures[index] for index in np.argsort(turns)]


def _paint(teacher: Teacher, sketches: Iterator[Sketch], total: int, stage: Stage) -> Iterator[U8]:
    """As many as there is time for, and at least one."""
    torch.set_num_threads(os.cpu_count() or 1)  # Training keeps this thread to one.
    try:
        for done, sketch in enumerate(sketches, start=1):
            stage.note = f"{done} of {total} pictures"
            yield teacher(sketch)
            if stage.over(done / total):
                return
    finally:
        torch.set_num_threads(1)


def _repaint(
    teacher: Teacher, renderer: LookRenderer, last: Sequence[Picture], boldness: float, stage: Stage
) -> list[Picture]:
    """New paintings for the first of `last`; none if the look and the teacher have settled."""
    stream = renderer.open_stream({})
    before: list[float] = []
    after: list[float] = []

    def teach(sketch: Sketch) -> U8:
        # A teacher would apply its tint on top of its own tint, round after round.
        painting = regraded(teacher(sketch), sketch.rgb)
        before.append(_difference(regraded(_rgb(last[len(before)]), sketch.rgb), sketch.rgb))
        after.append(_difference(painting, sketch.rgb))
        return painting

    def has_settled() -> bool:
        return not _AGREED < np.mean(after) < _HEADWAY * np.mean(before)

    sketches = (Sketch(stream.draw(each.shot)[0], each.shot, renderer, boldness) for each in last)
    again = []
    for painting, picture in zip(_paint(teach, sketches, len(last), stage), last, strict=False):
        again.append(replace(picture, rgb=painting))
        if len(again) == _TRIAL and has_settled():
            break
    stage.note = f"teacher and look differ by {np.mean(after):.3f}, from {np.mean(before):.3f}"
    return [] if has_settled() else again


def _difference(a: U8, b: U8) -> float:
    return float(np.sqrt(np.square(a.astype(np.float32) - b).mean())) / 255


def _resampled(
    look: Look, pictures: Sequence[Picture], capacity: int, clock: Clock, device: torch.device
) -> tuple[Look, Samples]:
    """`look` under the pictures' sky, and their other pixels."""
    landmarks = look.places.landmarks if look.places else None
    bare = Look(look.fields, decals=look.decals)
    with clock.stage("Samples", 0.15) as stage:
        samples, sky = collect_samples(
            bare, len(look.fields), landmarks, pictures, capacity, stage, device
        )
        stage.note = f"{len(samples):,} pixels"
    return replace(look, sky=sky.image()), samples
