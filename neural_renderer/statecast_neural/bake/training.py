"""From a teacher's pictures to a look. Nothing here knows who the teacher is."""

import dataclasses
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from statecast.arrays import F32
from statecast.errors import InputError
from statecast.render.contract import Picture
from statecast.scene.snapshot import Kind
from statecast_neural.bake.clock import Clock, Stage
from statecast_neural.bake.edges import fit_edges
from statecast_neural.bake.light_network import fit_light_network
from statecast_neural.bake.materials import fit_coarse, fit_fine
from statecast_neural.bake.places import find_landmarks, plan_places
from statecast_neural.bake.resolution import plan_grids, typical_pixel
from statecast_neural.bake.samples import capacity_for, collect_samples
from statecast_neural.bake.shape import fuse_shape, wrap_proxy
from statecast_neural.bake.sightings import Sighting, find_sightings, spread
from statecast_neural.bake.tightening import tightened
from statecast_neural.look import model
from statecast_neural.look.file import MAX_KINDS
from statecast_neural.look.model import DecalPicture, Field, Look
from statecast_neural.torch_device import CPU

_log = logging.getLogger("statecast.bake")

_MOST_PIXELS = 400_000_000  # Of the pictures kept in memory, at seven bytes each.
_HOLD_OUT_EVERY = 13  # Odd, so that it falls in step with no simple pattern of views.
_MOST_HELD_OUT = 40
_SHAPE_VIEWS = 32
_WITNESSES = 24
# What one second of training can learn on two cores, and the most that is worth the memory.
_VOXELS_A_SECOND, _MOST_VOXELS = 4_000, 1_500_000
_FEWEST_SECONDS = 2.0  # That fields are sized for, even if the survey has left no time.
_ROWS_SAVED_A_SECOND = 300_000


def split_pictures(
    sources: Sequence[Iterable[Picture]], stage: Stage
) -> tuple[list[Picture], list[Picture]]:
    """Those to learn from, and a few of the whole scene that are held out to judge by."""
    kept: list[Picture] = []
    total, rng, chance = 0, np.random.default_rng(0), 1.0
    for picture in _until_over(sources, stage):
        if picture.solid or rng.random() < chance:
            kept.append(picture)
            total += _area(picture)
        if total > _MOST_PIXELS:  # Thin a long recording evenly, rather than lose its end.
            kept = [each for each in kept if rng.random() < (0.95 if each.solid else 0.8)]
            total, chance = sum(map(_area, kept)), 0.8 * chance
    whole = [picture for picture in kept if picture.rgb is not None and not picture.isolated]
    every = max(_HOLD_OUT_EVERY, len(whole) // _MOST_HELD_OUT | 1)
    held_out = whole[min(every, len(whole)) // 2 :: every] if len(whole) > 1 else []
    return [picture for picture in kept if picture not in held_out], held_out


def train(
    pictures: Sequence[Picture], clock: Clock, base: Look | None = None, device: torch.device = CPU
) -> Look:
    """Uses the time that `clock` has left. Given a `base`, it learns only new and changed kinds."""
    colored = [picture for picture in pictures if picture.rgb is not None and not picture.solid]
    if not colored:
        raise InputError(
            "there are none of the engine's pictures to learn from. To record some, run "
            "`statecast play GAME --capture 0.5 --record play.mcap`"
        )
    torch.set_num_threads(1)  # Each stage brings its own.
    seconds, is_new, pixel = clock.seconds_left, base is None, typical_pixel(pictures)
    look = base or Look(decals=_blank_decals(colored))
    known = _up_to_date(look.fields, colored)
    with clock.stage("Shapes", 0.4) as stage:
        voxels = min(max(seconds, _FEWEST_SECONDS) * _VOXELS_A_SECOND, _MOST_VOXELS)
        fields = _shapes(pictures, known, pixel, voxels, stage)
    if base and not fields:
        return base
    kept = {kind: field for kind, field in look.fields.items() if kind not in fields}
    every = {**fields, **kept}
    look = dataclasses.replace(look, categories={**look.categories, **_stand_ins(pictures, every)})
    # For saving, which goes by the look's size.
    clock.reserve(sum(len(field.material) for field in every.values()) / _ROWS_SAVED_A_SECOND)
    landmarks = look.places.landmarks if look.places else None
    if is_new:
        landmarks = find_landmarks(colored)
    with clock.stage("Samples", 0.2) as stage:
        bare, capacity = Look(every, decals=look.decals), capacity_for(seconds)
        samples, sky = collect_samples(
            bare, len(fields), landmarks, colored, capacity, stage, device
        )
        stage.note = f"{len(samples):,} pixels"
    if not len(samples):
        raise InputError("no picture shows a surface where the state has a box, with its depth")
    if is_new:
        places = plan_places(landmarks, samples.some_positions(), pixel)
        look = dataclasses.replace(look, sky=sky.image(), places=places)
    look = dataclasses.replace(look, fields=fields)
    with clock.stage("Materials", 0.25 if is_new else 0.4) as stage:
        look = fit_coarse(look, samples, stage, learns_light=is_new)
    with clock.stage("Detail", 0.4 if is_new else 0.9) as stage:
        look = fit_fine(look, samples, stage, learns_light=is_new)
    del samples
    if base:  # Its own lighting, as a trip through the shader's parameters rounds the tone curve.
        return dataclasses.replace(look, fields={**kept, **look.fields}, lighting=base.lighting)
    with clock.stage("Light", 1.0) as stage:
        look = fit_edges(look, colored)
        network = fit_light_network(look, colored, stage, device)
        return dataclasses.replace(look, light_network=network)


def _until_over(sources: Sequence[Iterable[Picture]], stage: Stage) -> Iterator[Picture]:
    """Each source's pictures, for as long as its share of the time lasts."""
    count = 0
    for index, source in enumerate(sources, start=1):
        for picture in source:
            yield picture
            count += 1
            stage.note = f"{count} pictures"
            if stage.elapsed() > index / len(sources) and not picture.isolated:
                _log.warning("there was no time to read all the pictures: raise --minutes")
                break


def _up_to_date(fields: Mapping[str, Field], pictures: Sequence[Picture]) -> dict[str, Field]:
    scenes = [picture.shot.scene for picture in pictures]
    return {
        kind: field
        for kind, field in fields.items()
        if not any(field.is_outdated(scene.kinds.get(kind)) for scene in scenes)
    }


def _area(picture: Picture) -> int:
    return picture.shot.camera.width * picture.shot.camera.height


def _shapes(
    pictures: Sequence[Picture],
    known: Mapping[str, Field],
    pixel: float,
    surface_voxels: float,
    stage: Stage,
) -> dict[str, Field]:
    """Grey fields for the kinds that are not yet `known`."""
    everything = find_sightings([picture for picture in pictures if picture.depth is not None])
    # Should time run out, it is the kinds that show least that stay clay.
    ranked = sorted(everything, key=lambda kind: -sum(s.size for s in everything[kind]))
    ranked = [k for k in ranked if k not in known and not _is_bare_joint(k, everything[k])]
    room = min(MAX_KINDS // 2, max(MAX_KINDS * 3 // 4 - len(known), 0))
    sightings = {kind: everything[kind] for kind in ranked[:room]}
    if not sightings:
        return {}
    grids = plan_grids(sightings, pixel, surface_voxels)
    witnesses = {
        kind: spread([s for s in seen if not s.picture.solid], _WITNESSES)
        for kind, seen in everything.items()
        if _described(kind, seen).casts_shadow  # The others may be blended, and write no depth.
    }

    def shape(kind: str) -> Field | None:
        seen = sightings[kind]
        if stage.over() and kind != ranked[0]:
            return None
        if piece := seen[0].picture.shot.scene.piece(kind):
            return wrap_proxy(grids[kind], piece.proxy, piece.normals)
        if proxy := seen[0].picture.shot.scene.proxies.get(kind):
            return tightened(wrap_proxy(grids[kind], proxy), proxy)
        sources = [s for s in seen if s.picture.solid] or seen
        field = fuse_shape(kind, grids[kind], spread(sources, _SHAPE_VIEWS), witnesses)
        return field and tightened(field, None)

    fields = {}
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for kind, field in zip(sightings, pool.map(shape, sightings), strict=True):
            described = _described(kind, sightings[kind])
            if field is None:
                name = described.label or kind
                cause = "time ran out" if stage.over() else "no picture has its depth"
                _log.warning("%s will be drawn as clay: %s", name, cause)
            else:
                color = _brightest(kind, sightings[kind])
                fields[kind] = dataclasses.replace(field, color=color, revision=described.revision)
            stage.note = f"{len(fields)} of {len(sightings)} kinds"
            stage.elapsed(len(fields) / len(sightings))
    return fields


def _is_bare_joint(kind: str, sightings: Sequence[Sighting]) -> bool:
    scene = sightings[0].picture.shot.scene
    return kind in scene.skins and scene.piece(kind) is None


def _brightest(kind: str, sightings: Sequence[Sighting]) -> F32:
    """Of the colours that a kind's parts have, channel by channel, so that tints only darken."""
    colors = []
    for sighting in sightings[:: len(sightings) // 32 + 1]:
        boxes = sighting.picture.shot.scene.boxes
        colors.append(boxes.colors[boxes.kind_index == boxes.kind_names.index(kind)].max(axis=0))
    return np.asarray(np.max(colors, axis=0).clip(0), np.float32)


def _described(kind: str, sightings: Sequence[Sighting]) -> Kind:
    return sightings[0].picture.shot.scene.kinds.get(kind, Kind())


def _stand_ins(pictures: Sequence[Picture], fields: Mapping[str, Field]) -> dict[str, str]:
    """The kind of each category that has only one. No part of a character stands for the rest."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for picture in pictures:
        boxes = picture.shot.scene.boxes
        for category, kind in np.unique([boxes.category_index, boxes.kind_index], axis=1).T:
            kinds[boxes.category_names[category]].add(boxes.kind_names[kind])
    return {name: min(of) for name, of in kinds.items() if len(of) == 1 and min(of) in fields}


def _blank_decals(pictures: Sequence[Picture]) -> dict[str, DecalPicture]:
    color = np.full((model.DECAL_SIDE, model.DECAL_SIDE, 4), (0.1, 0.1, 0.1, 0.05), np.float32)
    even = np.full(model.DECAL_KNOTS, 0.8, np.float32)
    kinds = {decal.kind for each in pictures for decal in each.shot.scene.environment.decals}
    return dict.fromkeys(sorted(kinds)[: MAX_KINDS // 4], DecalPicture(color, even, even))
