"""Turns takes into what training draws its batches from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from statecast.arrays import F32, F64, I64
from statecast.errors import InputError
from statecast_neural.motion import frames as f
from statecast_neural.motion.file import (
    AGES,
    MOST_ACTIONS,
    MOST_CHARACTERS,
    ROOT,
    Character,
    Model,
    Settings,
)
from statecast_neural.motion.labels import IDLE
from statecast_neural.motion.rig import Rig
from statecast_neural.motion.rigging import fit_rig
from statecast_neural.motion.takes import Build, Take, Track

_SAMPLES = 20_000  # Poses that the principal components are found from.


@dataclass(frozen=True, eq=False)
class Lessons:
    """A row for each step of each track. Senses are from before that step, with its move given."""

    model: Model  # Without its networks.
    frames: F32
    senses: F32
    actions: I64
    ages: I64
    others: I64
    spans: list[list[tuple[int, int]]]  # For each character, the rows of each of its tracks.


def ages_of(actions: I64) -> I64:
    """Steps since each action began."""
    steps = np.arange(len(actions))
    began = np.maximum.accumulate(steps * (np.diff(actions, prepend=actions[0]) != 0))
    return np.asarray(np.minimum(steps - began, AGES - 1))


def prepare(takes: Sequence[Take], source: str, width: int, layers: int, history: int) -> Lessons:
    by_build: dict[Build, list[Track]] = defaultdict(list)
    for track in (track for take in takes for track in take.tracks):
        by_build[track.build].append(track)
    names = sorted({name for take in takes for track in take.tracks for name in track.actions})
    for count, most, what in (
        (len(by_build), MOST_CHARACTERS, "skeletons"),
        (len(names), MOST_ACTIONS, "actions"),
    ):
        if count > most:
            raise InputError(f"the recordings have {count:,} different {what}; the limit is {most}")
    rigs = {build: fit_rig([t.boxes for t in tracks]) for build, tracks in by_build.items()}
    seen = {t: f.observe(rigs[t.build], t.boxes, k.ground) for k in takes for t in k.tracks}
    codes = {t: np.searchsorted(names, t.actions) for t in seen}
    senses: dict[Track, tuple[F32, I64]] = {}
    for take in takes:
        places = {t: seen[t][0] for t in take.tracks}
        senses |= _senses(take, places, codes, [rigs[t.build].size for t in take.tracks])

    components, taken = 2 * width // 3, Counter[str]()
    tensors: dict[str, F64] = {}
    characters, rows, spans, end = [], [], [], 0
    for number, (build, tracks) in enumerate(by_build.items()):
        taken[build.category] += 1
        suffix = f"_{taken[build.category]}" if taken[build.category] > 1 else ""
        character = _character(build.category + suffix, build, rigs[build], tracks)
        codec = _codec(rigs[build], [seen[t][1] for t in tracks], components)
        frames = [codec.encode(seen[t][1]).astype(np.float32) for t in tracks]
        resting = np.concatenate([codes[t] for t in tracks]) == names.index(character.resting)
        codec = replace(codec, rest=np.median(np.concatenate(frames)[resting], axis=0))
        own = {k: getattr(codec.rig, k) for k in ("shapes", "anchors", "upright")}
        own |= {k: v for k, v in vars(codec).items() if k != "rig"} | {"colors": build.colors}
        tensors |= {f"character.{number}.{key}": np.asarray(v) for key, v in own.items()}
        characters.append(character)
        rows += [
            (frame, senses[t][0], codes[t], ages_of(codes[t]), senses[t][1])
            for frame, t in zip(frames, tracks, strict=True)
        ]
        edges = (end + np.cumsum([0, *map(len, frames)])).tolist()
        spans.append(list(pairwise(edges)))
        end = edges[-1]
    settings = Settings(
        width=width,
        layers=layers,
        history=history,
        components=components,
        source=source,
        actions=tuple(names),
        characters=tuple(characters),
    )
    numbers, sensed, actions, ages, others = map(np.concatenate, zip(*rows, strict=True))
    return Lessons(Model(settings, tensors), numbers, sensed, actions, ages, others, spans)


def _character(name: str, build: Build, rig: Rig, tracks: Sequence[Track]) -> Character:
    counts = Counter(action for track in tracks for action in track.actions)
    left = {a for track in tracks for a, b in pairwise(track.actions) if a != b}
    final = counts.keys() - left if left else set()
    usual = next(action for action, _ in counts.most_common() if action not in final)
    return Character(
        name=name,
        category=build.category,
        bones=build.bones,
        numbers=build.numbers,
        parents=tuple(rig.parents.tolist()),
        axes=tuple((first, second) for first, second in rig.axes.tolist()),
        size=rig.size,
        actions=tuple(sorted(counts)),
        final=tuple(sorted(final)),
        resting=IDLE if IDLE in counts.keys() - final else usual,
    )


def _codec(rig: Rig, tracks: Sequence[f.Poses], components: int) -> f.Codec:
    stride = max(sum(len(poses.heights) for poses in tracks) // _SAMPLES, 1)
    some = f.Poses(
        *(np.concatenate([vars(p)[k][::stride] for p in tracks]) for k in vars(tracks[0]))
    )
    vectors = some.vectors.reshape(len(some.heights), -1)
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    kept = min(components, len(variances))
    basis, spread = np.zeros((components, len(variances))), np.zeros(components)
    basis[:kept] = directions.T[::-1][:kept].astype(np.float16)  # As the file will have it.
    spread[:kept] = np.sqrt(np.maximum(variances[::-1][:kept], 0))
    # Halfway to whitening: small components are seen, and large ones still count for more.
    shape = np.maximum(np.sqrt(spread * spread[0]) / 2, 0.01 * rig.size)
    scale = np.concatenate([[rig.size / 25] * 2, [rig.size / 20], [0.15] * (ROOT - 3), shape])
    moves = np.concatenate([poses.moves for poses in tracks])
    bounds = np.array([np.minimum(moves.min(axis=0), 0), np.maximum(moves.max(axis=0), 0)])
    codec = f.Codec(rig, vectors.mean(axis=0), basis, 0 * scale, scale, 0 * scale, bounds)
    return replace(codec, mean=codec.encode(some).mean(axis=0) * scale)


def _senses(
    take: Take, places: dict[Track, F64], codes: dict[Track, I64], sizes: Sequence[float]
) -> dict[Track, tuple[F32, I64]]:
    where = np.concatenate([places[track] for track in take.tracks])
    doing = np.concatenate([codes[track] for track in take.tracks])
    lengths = [len(track.boxes) for track in take.tracks]
    clock = np.concatenate([t.first + np.arange(len(t.boxes)) for t in take.tracks])
    size = np.repeat(sizes, lengths)
    around, others = np.zeros((len(where), 7)), np.zeros(len(where), np.int64)
    order, block = np.argsort(clock, kind="stable"), max(128 // len(lengths), 1)
    for rows in np.split(order, 1 + np.flatnonzero(np.diff(clock[order] // block))):
        around[rows], others[rows] = f.sense_others(
            where[rows], size[rows], doing[rows], clock[rows]
        )
    script = f.sense_script(f.moves_between(where, np.roll(where, -1, axis=0)), size)
    senses = np.hstack([f.sense_ground(where, size, take.ground), around, script])
    cuts = np.cumsum(lengths)[:-1]
    # One row on, so that each is what was sensed before its step. A first row is never read.
    later = (np.split(np.roll(v, 1, axis=0), cuts) for v in (senses.astype(np.float32), others))
    return dict(zip(take.tracks, zip(*later, strict=True), strict=True))
