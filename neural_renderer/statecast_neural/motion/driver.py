"""Plays a motion model: an action is chosen, a frame follows, and the rules correct it.

What the rules leave is what the model remembers, so it goes on from where a character really is.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from statecast.arrays import F64, I64, Bools
from statecast.motion.contract import Body, Cue, Heights, Step
from statecast.motion.rules import confined
from statecast_neural.motion import frames as f
from statecast_neural.motion.file import AGES, RATE, ROOT, Model, decode
from statecast_neural.motion.network import Network

LIFT, LIFT_A_STEP = 0.4, 0.04  # Metres that the terrain may raise a body: in all, and more a step.
_RADIANS = np.array([1, 1, np.pi / 180])


@dataclass(frozen=True, eq=False)
class _Memory:
    """Views of (N, M) memories."""

    frames: F64  # (N, history + 1, frame)
    done: F64  # (N, history)
    age: F64  # (N,) of the last action.
    lift: F64  # (N,)
    began: F64  # (N, 3) the place before the last step.
    placed: F64  # (N,) 1 if `began` is known.


def load(model: bytes, name: str) -> "MotionDriver":
    return MotionDriver(decode(model, name))


class MotionDriver:
    rate = RATE

    def __init__(self, model: Model) -> None:
        self.settings = settings = model.settings
        self.actions = settings.actions
        self.codecs = [f.Codec.of(model, number) for number in range(len(settings.characters))]
        self.bodies = {
            each.name: Body(
                each.bones,
                np.array(each.numbers),
                model.tensors[f"character.{number}.colors"].astype(float),
                each.actions,
                each.final,
                each.resting,
            )
            for number, each in enumerate(settings.characters)
        }
        self._kinds = {each.name: number for number, each in enumerate(settings.characters)}
        self._sizes = np.array([each.size for each in settings.characters])
        self._bounds = np.array([codec.bounds for codec in self.codecs])
        self._pose, self._action = Network(model.under("pose")), Network(model.under("action"))

    def start(self, character: str) -> F64:
        history, resting = self.settings.history, self.bodies[character].resting
        frames = np.tile(self.codecs[self._kinds[character]].rest, (history + 1, 1))
        return self.remember(frames, np.full(history, self.actions.index(resting)), 0)

    def remember(self, frames: F64, done: I64, age: int) -> F64:
        """The memory of these frames and of the actions of all but the oldest."""
        return np.concatenate([frames.ravel(), done, [age], np.zeros(5)])

    def _parts(self, memories: F64) -> _Memory:
        history = self.settings.history
        frames = memories[:, : -history - 6].reshape(len(memories), history + 1, -1)
        rest = memories[:, -6], memories[:, -5], memories[:, -4:-1], memories[:, -1]
        return _Memory(frames, memories[:, -history - 6 : -6], *rest)

    def _each(self, kinds: I64) -> Iterator[tuple[f.Codec, I64]]:
        return ((self.codecs[k], np.flatnonzero(kinds == k)) for k in sorted(set(kinds.tolist())))

    def step(self, memories: F64, cue: Cue) -> Step:
        memories = memories.copy()
        memory, kinds = self._parts(memories), np.array([self._kinds[c] for c in cue.characters])
        places, sizes = cue.places * _RADIANS, self._sizes[kinds]
        self._correct(memory, kinds, places)
        x, z, turn = (cue.moves * _RADIANS).T
        script = np.column_stack([*f.turned(x, z, -places[:, 2]), turn])
        done = memory.done.clip(0, len(self.actions) - 1).astype(int)  # A save can hold anything.
        age = memory.age.clip(0, AGES - 1).astype(int)
        around, other = f.sense_others(places, sizes, done[:, -1], cue.groups)
        under = f.sense_ground(places, sizes, cue.ground) * cue.grounded[:, None]
        senses = np.hstack([under, around, f.sense_script(self._usual(script, kinds), sizes)])

        action = cue.allowed.argmax(axis=1)
        if (cue.allowed.sum(axis=1) > 1).any():
            roots = memory.frames[..., :ROOT]
            logits = self._action(kinds, roots, done, senses, done[:, -1], age, other)
            action = _chosen(np.where(cue.allowed, logits, -np.inf), cue.rolls)
        age = np.where(action == done[:, -1], np.minimum(age + 1, AGES - 1), 0)
        frame = self._pose(kinds, memory.frames, done, senses, action, age, other).astype(float)

        poses = [(codec, rows, codec.decode(frame[rows])) for codec, rows in self._each(kinds)]
        moves = np.empty_like(places)
        for _, rows, pose in poses:
            moves[rows] = np.where(np.isnan(script[rows]), pose.moves, script[rows])
        after = f.moved(places, moves)
        if cue.rules:
            after[:, :2] = confined(
                places[:, :2], after[:, :2], cue.caps, cue.ground, cue.grounded, cue.groups
            )
        moves = self._usual(f.moves_between(places, after), kinds)
        for codec, rows, pose in poses:
            pose = replace(pose, moves=moves[rows])
            if cue.rules:
                pose = replace(pose, vectors=codec.rig.vectors(*codec.rig.bones(pose.vectors)))
                depth = _depth(pose.standing(), after[rows], cue.ground, cue.grounded[rows])
                memory.lift[rows] = np.clip(
                    depth, 0, np.minimum(memory.lift[rows] + LIFT_A_STEP, LIFT)
                )
                pose = replace(pose, heights=pose.heights + memory.lift[rows])
            frame[rows] = codec.encode(pose)

        memory.frames[:, :-1], memory.done[:, :-1] = memory.frames[:, 1:], done[:, 1:]
        memory.frames[:, -1], memory.done[:, -1], memory.age[:] = frame, action, age
        memory.began[:], memory.placed[:] = places, 1
        return Step(memories, (after - places) / _RADIANS, action)

    def _usual(self, moves: F64, kinds: I64) -> F64:
        """The networks are shown a leap or a snap turn as the greatest that they have seen."""
        return np.asarray(np.clip(moves, self._bounds[kinds, 0], self._bounds[kinds, 1]))

    def _correct(self, memory: _Memory, kinds: I64, places: F64) -> None:
        """The last step becomes what came of it, as when a wall or a script had its say."""
        moves = self._usual(f.moves_between(memory.began, places), kinds)
        for codec, rows in self._each(kinds):
            if len(rows := rows[memory.placed[rows] > 0]):
                pose = replace(codec.decode(memory.frames[rows, -1]), moves=moves[rows])
                memory.frames[rows, -1, :ROOT] = codec.encode(pose)[:, :ROOT]

    def vectors(self, character: str, memories: F64, share: float = 1.0) -> F64:
        """(N, B, 3, 3) as `Poses.standing` gives them, before the bones are made rigid."""
        codec, frames = self.codecs[self._kinds[character]], self._parts(memories).frames
        return codec.decode(frames[:, -2] * (1 - share) + frames[:, -1] * share).standing()

    def boxes(self, character: str, memories: F64, share: float = 1.0) -> F64:
        rig = self.codecs[self._kinds[character]].rig
        return rig.boxes(*rig.bones(self.vectors(character, memories, share)))


def _chosen(logits: F64, rolls: F64) -> I64:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=float)
    return np.asarray((odds > rolls[:, None] * odds[:, -1:]).argmax(axis=1))


def _depth(vectors: F64, places: F64, ground: Heights, grounded: Bools) -> F64:
    """How far under the terrain each character's lowest joint is."""
    joints = vectors[:, :, :2].reshape(len(places), -1, 3)
    joints = np.concatenate([np.zeros_like(joints[:, :1]), joints], axis=1)
    x, z = f.turned(joints[..., 0], joints[..., 2], places[:, 2:])
    heights = ground((places[:, :1] + x).ravel(), (places[:, 1:2] + z).ravel()).reshape(x.shape)
    under = (heights - heights[:, :1]) * grounded[:, None] - joints[..., 1]
    return np.asarray(under[:, 1:].max(axis=1))
