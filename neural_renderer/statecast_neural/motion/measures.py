"""How well a motion model goes on from held-out takes, each figure beside trivial baselines."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from statecast.arrays import F64, I64
from statecast.motion.contract import Cue, Heights
from statecast.motion.rules import nearest
from statecast_neural.motion import frames as f
from statecast_neural.motion.driver import MotionDriver
from statecast_neural.motion.file import RATE
from statecast_neural.motion.lessons import ages_of
from statecast_neural.motion.takes import Take

Figures = dict[str, float]

_EVERY = 10  # Steps between the starts of two forecasts.
_AT_ONCE = 256
SUNK, SCUFFED = 0.15, 0.05  # Metres under the terrain. The first is Marionette's measure.
_STILL = 0.005  # Character sizes a second, of joints about the root, under which a pose is frozen.
_DEGREES = np.array([1, 1, 180 / np.pi])


@dataclass(frozen=True, eq=False)
class Seen:
    """A track of a character that the model knows."""

    kind: int
    first: int
    places: F64  # (T, 3)
    frames: F64
    joints: F64  # (T, 2 B, 3) in the entity's axes.
    actions: I64  # One that the model has not learned is the one it rests in.
    ground: Heights


def recognised(driver: MotionDriver, take: Take) -> list[Seen]:
    found = []
    for track in take.tracks:
        length = np.linalg.norm(track.boxes[0, 0, :, :3])
        misfit = {
            kind: abs(np.linalg.norm(driver.codecs[kind].rig.shapes[0]) - length)
            for kind, each in enumerate(driver.settings.characters)
            if (each.category, each.bones) == (track.build.category, track.build.bones)
        }
        if misfit:
            kind = min(misfit, key=misfit.__getitem__)
            codec, told = driver.codecs[kind], driver.settings.characters[kind]
            places, poses = f.observe(codec.rig, track.boxes, take.ground)
            names = (name if name in told.actions else told.resting for name in track.actions)
            actions = np.array([driver.actions.index(name) for name in names])
            frames, joints = codec.encode(poses), _joints(poses.standing())
            found.append(Seen(kind, track.first, places, frames, joints, actions, take.ground))
    return found


def _joints(vectors: F64) -> F64:
    return vectors[:, :, :2].reshape(len(vectors), -1, 3)


def _in_world(joints: F64, places: F64, ground: Heights) -> F64:
    x, z = f.turned(joints[..., 0], joints[..., 2], places[:, 2:])
    y = joints[..., 1] + ground(places[:, 0], places[:, 1])[:, None]
    return np.stack([x + places[:, :1], y, z + places[:, 1:2]], axis=-1)


def _drawn(driver: MotionDriver, kind: int, memories: F64, rules: bool) -> F64:
    rig = driver.codecs[kind].rig
    vectors = driver.vectors(driver.settings.characters[kind].name, memories)
    return _joints(rig.vectors(*rig.bones(vectors)) if rules else vectors)


def _free_actions(driver: MotionDriver, kind: int) -> list[int]:
    told = driver.settings.characters[kind]
    return [driver.actions.index(name) for name in told.actions if name not in told.final]


def begin(driver: MotionDriver, starts: Sequence[tuple[Seen, int]]) -> tuple[F64, Cue]:
    """The memories of these tracks at these rows, and a cue that leaves everything free."""
    history, count = driver.settings.history, len(starts)
    memories = [
        driver.remember(
            seen.frames[row - history : row + 1],
            seen.actions[row - history + 1 : row + 1],
            ages_of(seen.actions[: row + 1])[-1],
        )
        for seen, row in starts
    ]
    allowed = np.zeros((count, len(driver.actions)), bool)
    for number, (seen, _) in enumerate(starts):
        allowed[number, _free_actions(driver, seen.kind)] = True
    return np.array(memories), Cue(
        characters=[driver.settings.characters[seen.kind].name for seen, _ in starts],
        places=np.array([seen.places[row] for seen, row in starts]) * _DEGREES,
        moves=np.full((count, 3), np.nan),
        allowed=allowed,
        rolls=np.zeros(count),
        caps=np.full(count, np.inf),
        ground=starts[0][0].ground,
        grounded=np.ones(count, bool),
        groups=np.array([seen.first + row for seen, row in starts]),
    )


def moments(driver: MotionDriver, tracks: Sequence[Seen]) -> list[list[tuple[Seen, int]]]:
    """Every half second, the tracks that have a history then and a second to come."""
    found = defaultdict(list)
    for seen in tracks:
        for row in range(driver.settings.history + 1, len(seen.places) - RATE):
            if (seen.first + row) % _EVERY == 0:
                found[seen.first + row].append((seen, row))
    return [found[step] for step in sorted(found)]


def forecast_errors(
    driver: MotionDriver, tracks: Sequence[Seen], random: np.random.Generator
) -> Iterator[tuple[str, F64]]:
    """For each way to guess, (N, 2): the mean joint error in the world, and about the root."""
    found = moments(driver, tracks)
    block = max(_AT_ONCE // max(map(len, found), default=1), 1)
    for first in range(0, len(found), block):
        starts = [start for moment in found[first : first + block] for start in moment]
        right = np.array([seen.actions[row + 1 : row + RATE + 1] for seen, row in starts])
        wrong = np.array(
            [_wrong(driver, s.kind, a, random) for (s, _), a in zip(starts, right, strict=True)]
        )
        runs = {
            "model": _rolled(driver, starts, right, rules=True),
            "without_rules": _rolled(driver, starts, right, rules=False),
            "wrong_actions": _rolled(driver, starts, wrong, rules=True),
        }
        for kind in sorted({seen.kind for seen, _ in starts}):
            rows = [n for n, (seen, _) in enumerate(starts) if seen.kind == kind]
            guesses = {
                name: (_drawn(driver, kind, memories[rows], name != "without_rules"), places[rows])
                for name, (memories, places) in runs.items()
            }
            yield from _errors([starts[n] for n in rows], guesses)


def _wrong(driver: MotionDriver, kind: int, right: I64, random: np.random.Generator) -> I64:
    """Each action as another that it might have chosen, the same way all through the second."""
    free, other = _free_actions(driver, kind), np.arange(len(driver.actions))
    for action in np.unique(right):
        other[action] = random.choice([each for each in free if each != action] or free)
    return np.asarray(other[right])


def _rolled(
    driver: MotionDriver, starts: Sequence[tuple[Seen, int]], actions: I64, rules: bool
) -> tuple[F64, F64]:
    memories, cue = begin(driver, starts)
    for column in actions.T:
        allowed = column[:, None] == np.arange(len(driver.actions))
        step = driver.step(memories, replace(cue, allowed=allowed, rules=rules))
        memories, cue = step.memories, replace(cue, places=cue.places + step.moves)
    return memories, cue.places / _DEGREES


def _errors(
    starts: Sequence[tuple[Seen, int]], guesses: dict[str, tuple[F64, F64]]
) -> Iterator[tuple[str, F64]]:
    ground = starts[0][0].ground
    before, now, later = (
        (
            np.array([s.joints[r + n] for s, r in starts]),
            np.array([s.places[r + n] for s, r in starts]),
        )
        for n in (-1, 0, RATE)
    )
    onward = now[1] + RATE * (now[1] - before[1]) * (1, 1, 0)
    guesses = guesses | {"hold_pose": now, "constant_root_velocity": (now[0], onward)}
    found = {name: (_in_world(*guess, ground), guess[0]) for name, guess in guesses.items()}
    was, here = _in_world(*before, ground), _in_world(*now, ground)
    found["constant_velocity"] = here + RATE * (here - was), now[0] + RATE * (now[0] - before[0])
    truth = _in_world(*later, ground), later[0]
    for name, guess in found.items():
        errors = [
            np.linalg.norm(g - t, axis=2).mean(axis=1) for g, t in zip(guess, truth, strict=True)
        ]
        yield name, np.column_stack(errors)


def free_run(
    driver: MotionDriver,
    starts: Sequence[tuple[Seen, int]],
    steps: int,
    cap: float,
    rules: bool,
    seed: int,
    advance: Callable[[int], None],
) -> tuple[list[F64], F64]:
    """Each character's joints, and (steps, N, 3) places, when the model chooses everything."""
    memories, cue = begin(driver, starts)
    cue = replace(cue, caps=np.full(len(starts), cap), rules=rules)
    joints: list[list[F64]] = [[] for _ in starts]
    places, kept = [], []
    for number, rolls in enumerate(np.random.default_rng(seed).random((steps, len(starts))), 1):
        step = driver.step(memories, replace(cue, rolls=rolls))
        memories, cue = step.memories, replace(cue, places=cue.places + step.moves)
        places.append(cue.places / _DEGREES)
        kept.append(memories)
        if len(kept) == _AT_ONCE or number == steps:
            for row, (seen, _) in enumerate(starts):
                joints[row].append(_drawn(driver, seen.kind, np.array(kept)[:, row], rules))
            advance(len(kept))
            kept = []
    return [np.concatenate(each) for each in joints], np.array(places)


def coasting(starts: Sequence[tuple[Seen, int]], steps: int) -> tuple[list[F64], F64]:
    """The baseline: each holds its pose, and its root its velocity."""
    clock, joints, places = np.arange(1, steps + 1)[:, None], [], []
    for seen, row in starts:
        before, now = seen.places[row - 1 : row + 1]
        places.append(now + clock * (now - before) * (1, 1, 0))
        joints.append(np.tile(seen.joints[row], (steps, 1, 1)))
    return joints, np.stack(places, axis=1)


def _liveliness(joints: F64) -> F64:
    """Metres a second of the joints about the root."""
    return np.asarray(np.linalg.norm(np.diff(joints, axis=0), axis=2).mean(axis=1) * RATE)


def soundness(
    driver: MotionDriver,
    starts: Sequence[tuple[Seen, int]],
    run: tuple[list[F64], F64],
    recorded: Sequence[Seen],
) -> Figures:
    """To diverge is to put a joint twice as far out, or to go twice as fast, as any recording."""
    (all_joints, all_places), ground = run, starts[0][0].ground
    diverged, deepest = np.zeros(len(all_places), bool), np.full(len(all_places), -np.inf)
    stillest, lively, stretch = 0, [], 0.0
    for (seen, _), joints, places in zip(
        starts, all_joints, all_places.swapaxes(0, 1), strict=True
    ):
        own, rig = [s for s in recorded if s.kind == seen.kind], driver.codecs[seen.kind].rig
        reach = max(np.linalg.norm(s.joints, axis=2).max() for s in own)
        pace = max(np.linalg.norm(np.diff(s.places[:, :2], axis=0), axis=1).max() for s in own)
        diverged |= ~(np.linalg.norm(joints, axis=2).max(axis=1) <= 2 * reach)
        speeds = np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1)
        diverged[2:] |= ~(speeds[1:] <= max(2 * pace, 0.01 * rig.size))
        x, y, z = _in_world(joints, places, ground).transpose(2, 0, 1)
        deepest = np.fmax(deepest, (ground(x.ravel(), z.ravel()).reshape(x.shape) - y).max(axis=1))
        speeds = _liveliness(joints)
        stirs = np.flatnonzero(np.concatenate([[True], speeds > _STILL * rig.size, [True]]))
        stillest = max(stillest, int(np.diff(stirs).max()) - 1)
        free = _free_actions(driver, seen.kind)
        usual = np.concatenate([_liveliness(s.joints)[np.isin(s.actions[1:], free)] for s in own])
        lively.append(
            speeds[-len(speeds) // 5 :].mean() / max(usual.sum() / max(len(usual), 1), 1e-9)
        )
        lengths = np.linalg.norm(joints[:, 1::2] - joints[:, ::2], axis=2)
        stretch = max(stretch, float(np.abs(lengths / np.maximum(2 * rig.reach.T, 1e-9) - 1).max()))
    gaps = np.array([nearest(places[:, :2])[1].max() for places in all_places])
    return {
        "diverged_steps": int(diverged.sum()),
        "longest_still_seconds": stillest / RATE,
        "liveliness_at_end": float(min(lively)),
        "greatest_separation": float(gaps.max()) if len(starts) > 1 else 0.0,
        "penetration_percent": 100 * float((deepest > SUNK).mean()),
        "shallow_penetration_percent": 100 * float((deepest > SCUFFED).mean()),
        "bone_length_error_percent": 100 * stretch,
    }
