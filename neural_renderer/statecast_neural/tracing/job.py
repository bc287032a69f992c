"""A bake that the path tracer teaches: of the built-in look, or of the user's assets."""

import itertools
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from statecast.files import atomic_output
from statecast.render.contract import Picture, Shot
from statecast_neural.assets.built_in import built_in_library
from statecast_neural.assets.folder import read_library
from statecast_neural.assets.library import Library
from statecast_neural.bake.clock import Clock, Listener, Stage, shown_clock
from statecast_neural.bake.job import Report
from statecast_neural.evaluation import compare, save_side_by_side
from statecast_neural.kit.model import JOINTS, Form
from statecast_neural.look.file import load_look, save_look
from statecast_neural.look.layers import layered
from statecast_neural.look.model import Field, Look
from statecast_neural.look.renderer import BUILT_IN
from statecast_neural.metrics import measure
from statecast_neural.tracing.engine import mitsuba
from statecast_neural.tracing.fields import learn_field, learn_halo
from statecast_neural.tracing.film import film
from statecast_neural.tracing.light import fit_weights
from statecast_neural.tracing.scenes import showroom, village
from statecast_neural.tracing.teacher import PathTracer

FIRST_UNSEEN_SEED = 10_000  # No bake meets a village from here on.
_LESSON_SAMPLES, _CHECK_SAMPLES = 6, 36  # Many grainy lessons teach more than a few clean ones.
_CHECKS = 2
_LESSONS = 16
_VOXELS_A_SECOND = 60_000  # A fifth of what one core learns.
_VOXELS = (30_000, 2_500_000)

_log = logging.getLogger("statecast.bake")


def bake_built_in(
    output: Path, deadline: float, size: tuple[int, int], listener: Listener | None = None
) -> Report:
    """It has no light network, which would add more flicker and time than likeness."""
    mitsuba()
    with atomic_output(output) as draft, shown_clock(deadline, listener) as clock:
        look, tracer = _learn_models(built_in_library(), clock), PathTracer()
        assert look.kit
        clock.reserve(30)
        with clock.stage("Checks", 0.2) as stage:
            shots = (village(_LESSONS + n, *size) for n in range(_CHECKS))
            held_out = list(_trace(tracer, shots, _CHECK_SAMPLES, stage))
        with clock.stage("Tracing", 0.8) as stage:
            shots = (village(seed, *size) for seed in range(_LESSONS))
            pictures = list(_trace(tracer, shots, _LESSON_SAMPLES, stage))
        with clock.stage("Weights", 1):
            weights = fit_weights(look, pictures)
            look = replace(look, kit=replace(look.kit, weights=weights))
        save_look(look, draft)
    return _report(output, look, look, len(pictures), held_out)


def bake_assets(
    files: Sequence[Path],
    output: Path,
    deadline: float,
    size: tuple[int, int],
    listener: Listener | None = None,
) -> Report:
    """The light is the built-in look's, so only the models are learned."""
    mitsuba()
    with atomic_output(output) as draft, shown_clock(deadline, listener) as clock:
        under = load_look(BUILT_IN)
        assert under.kit
        voxels = np.clip((deadline - time.monotonic()) * _VOXELS_A_SECOND / len(files), *_VOXELS)
        with clock.stage("Reading", 0.2):
            library = read_library(files, under.kit, int(voxels))
        look = replace(_learn_models(library, clock), over_built_in=True)
        save_look(look, draft)
        with clock.stage("Checks", 0.4) as stage:
            whole, names = library.over(built_in_library()), list(library.kit.models)
            shots = (showroom(whole.kit, names, seed, *size) for seed in range(_CHECKS))
            in_time = itertools.takewhile(lambda _: clock.seconds_left > 20, shots)
            held_out = list(_trace(PathTracer(whole), in_time, _CHECK_SAMPLES, stage))
    return _report(output, look, layered(look, under), 0, held_out)


def _learn_models(library: Library, clock: Clock) -> Look:
    strewn = {model.sprinkles for model in library.kit.models.values()}

    def haloed(form: Form) -> Form:
        if form.use in JOINTS:
            return form
        return replace(form, halo=learn_halo(form, library.assembled(form)))

    with clock.stage("Models", 0.5) as stage:
        fields: dict[str, Field] = {}
        for key, asset in library.assets.items():
            stage.note = f"{len(fields) + 1} of {len(library.assets)} pieces"
            stage.elapsed(len(fields) / len(library.assets))
            fields[key] = learn_field(asset)
        models = {
            name: model if name in strewn else replace(model, forms=tuple(map(haloed, model.forms)))
            for name, model in library.kit.models.items()
        }
    return Look(fields, lighting=film(), kit=replace(library.kit, models=models))


def _trace(
    tracer: PathTracer, shots: Iterable[Shot], samples: int, stage: Stage
) -> Iterator[Picture]:
    for count, shot in enumerate(shots, start=1):
        yield tracer.picture(shot, samples, seed=count)
        stage.note = f"{count} picture" + "s" * (count > 1)
        if stage.elapsed() * (count + 1) / count > 1:
            return


def _report(output: Path, own: Look, played: Look, lessons: int, held_out: list[Picture]) -> Report:
    assert own.kit
    comparisons = compare(played, held_out)
    sheet = output.with_name(f"{output.name}.png") if comparisons else None
    if sheet:
        save_side_by_side(comparisons, sheet)
    else:
        _log.warning("no time was left for a preview, so %s.png was not written", output)
    # Each view is of another scene, so nothing can be said to move between them.
    figures = replace(measure(comparisons), moving=None, moving_by_category={})
    return Report(output, len(own.kit.models), lessons, figures, sheet)
