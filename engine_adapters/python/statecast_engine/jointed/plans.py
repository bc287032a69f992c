"""The built-in body plans: their bones at rest, their legs, and the key poses of their actions.

Angles are (pitch, heading, roll) in degrees. Pitch swings a hanging limb forward and raises a nose;
roll swings a hanging limb to the right.
"""

from collections.abc import Mapping
from dataclasses import dataclass

Point = tuple[float, float, float]
Key = tuple[float, Mapping[str, Point]]
"""Seconds, and each bone's angles. A foot's numbers are metres from where the gait puts it."""

BODY = ":body"
"""In a key: metres up, the share of a fall onto its side, and nothing."""


@dataclass(frozen=True)
class Bone:
    parent: str | None
    start: Point
    end: Point
    thickness: tuple[float, float]


@dataclass(frozen=True)
class Leg:
    bones: tuple[str, str, str]  # Upper, lower and foot.
    knee: float  # -1 bends forward, 1 back.
    lag: tuple[float, float]  # In cycles, walking and running.


@dataclass(frozen=True)
class Sway:
    """A bone's angles as the gait goes round, each pair for walking and for running."""

    bone: str
    lean: tuple[Point, Point]
    swing: tuple[Point, Point]
    lag: float = 0.0
    beats: int = 1


@dataclass(frozen=True)
class Plan:
    height: float
    bones: Mapping[str, Bone]
    legs: tuple[Leg, ...]
    sways: tuple[Sway, ...]
    stance: Mapping[str, Point]
    breath: Mapping[str, Point]
    actions: Mapping[str, tuple[Key, ...]]
    follows_slope: bool


def _with_left(bones: Mapping[str, Bone]) -> dict[str, Bone]:
    def mirrored(point: Point) -> Point:
        return -point[0], point[1], point[2]

    def left(name: str) -> str:
        return name.removesuffix("_r") + "_l" if name.endswith("_r") else name

    return dict(bones) | {
        left(name): Bone(left(b.parent or ""), mirrored(b.start), mirrored(b.end), b.thickness)
        for name, b in bones.items()
        if name.endswith("_r")
    }


_NONE: Point = (0, 0, 0)
_STILL = (_NONE, _NONE)

# fmt: off
BIPED = Plan(
    height=1.8,
    bones=_with_left({
        "hips": Bone(None, (0, 0.88, 0), (0, 1.1, 0), (0.36, 0.24)),
        "chest": Bone("hips", (0, 1.08, 0), (0, 1.52, 0), (0.42, 0.26)),
        "head": Bone("chest", (0, 1.52, 0), (0, 1.8, 0), (0.23, 0.25)),
        "upper_arm_r": Bone("chest", (0.26, 1.47, 0), (0.26, 1.17, 0), (0.12, 0.12)),
        "forearm_r": Bone("upper_arm_r", (0.26, 1.17, 0), (0.26, 0.92, 0), (0.1, 0.1)),
        "hand_r": Bone("forearm_r", (0.26, 0.92, 0), (0.26, 0.8, 0), (0.08, 0.1)),
        "thigh_r": Bone("hips", (0.1, 0.94, 0), (0.1, 0.5, -0.02), (0.17, 0.18)),
        "shin_r": Bone("thigh_r", (0.1, 0.5, -0.02), (0.1, 0.08, 0), (0.13, 0.14)),
        "foot_r": Bone("shin_r", (0.1, 0.05, 0.07), (0.1, 0.05, -0.2), (0.12, 0.1)),
    }),
    legs=(
        Leg(("thigh_r", "shin_r", "foot_r"), -1, (0, 0)),
        Leg(("thigh_l", "shin_l", "foot_l"), -1, (0.5, 0.5)),
    ),
    sways=(
        Sway("chest", ((-3, 0, 0), (-15, 0, 0)), ((0, -7, 0), (0, -14, 0))),
        Sway("head", ((2, 0, 0), (11, 0, 0)), ((0, 6, 0), (0, 12, 0))),
        Sway("upper_arm_r", _STILL, ((-18, 0, 0), (-35, 0, 0))),
        Sway("upper_arm_l", _STILL, ((28, 0, 0), (50, 0, 0))),
        Sway("forearm_r", (_NONE, (25, 0, 0)), ((-6, 0, 0), (-8, 0, 0)), 0.08),
        Sway("hand_r", (_NONE, (-35, 0, 0)), ((16, 0, 0), (34, 0, 0)), 0.02),
        Sway("forearm_l", ((10, 0, 0), (70, 0, 0)), ((14, 0, 0), (15, 0, 0)), 0.08),
    ),
    stance={
        "upper_arm_r": (0, 0, 7), "forearm_r": (55, 0, 0),
        "upper_arm_l": (0, 0, -7), "forearm_l": (14, 0, 0),
    },
    breath={"chest": (2.5, 0, 0), "head": (-2, 9, 0), "upper_arm_l": (0, 0, -3)},
    actions={
        "attack": (
            (0.25, {
                BODY: (-0.08, 0, 0), "chest": (6, -40, 0), "head": (0, 35, 0),
                "upper_arm_r": (-45, 0, 15), "forearm_r": (45, 0, 0), "hand_r": (-55, 35, 0),
                "upper_arm_l": (55, 0, -10), "foot_l": (0, 0.06, -0.15),
            }),
            (0.4, {
                BODY: (-0.18, 0, 0), "chest": (-22, 28, 0), "head": (16, -25, 0),
                "upper_arm_r": (98, -22, 0), "forearm_r": (-48, 0, 0), "hand_r": (-82, 0, 0),
                "upper_arm_l": (-35, 0, -20), "foot_l": (0, 0, -0.42), "foot_r": (0, 0, 0.25),
            }),
            (0.52, {
                BODY: (-0.16, 0, 0), "chest": (-18, 24, 0), "head": (14, -22, 0),
                "upper_arm_r": (88, -20, 0), "forearm_r": (-40, 0, 0), "hand_r": (-82, 0, 0),
                "upper_arm_l": (-28, 0, -18), "foot_l": (0, 0, -0.42), "foot_r": (0, 0, 0.25),
            }),
            (0.8, {}),
        ),
        "dodge": (
            (0.15, {
                BODY: (-0.26, 0, 0), "chest": (-32, 0, 0), "head": (26, 0, 0),
                "upper_arm_r": (40, 0, 25), "upper_arm_l": (50, 0, -30), "forearm_l": (50, 0, 0),
            }),
            (0.4, {
                BODY: (-0.2, 0, 0), "chest": (-24, 0, 0), "head": (20, 0, 0),
                "upper_arm_r": (25, 0, 35), "upper_arm_l": (30, 0, -45), "forearm_l": (40, 0, 0),
            }),
            (0.6, {}),
        ),
        "flinch": (
            (0.12, {
                BODY: (-0.08, 0, 0), "chest": (24, 12, 0), "head": (18, 0, 8),
                "upper_arm_r": (20, 0, 35), "upper_arm_l": (60, 0, -30), "forearm_l": (70, 0, 0),
            }),
            (0.5, {}),
        ),
        "roar": (
            (0.3, {
                "chest": (10, 0, 0), "head": (20, 0, 0), "upper_arm_r": (150, 0, -15),
                "forearm_r": (-35, 0, 0), "hand_r": (-90, 0, 0), "upper_arm_l": (0, 0, -40),
            }),
            (0.9, {
                "chest": (13, 0, 0), "head": (26, 0, 0), "upper_arm_r": (160, 0, -15),
                "forearm_r": (-45, 0, 0), "hand_r": (-90, 0, 0), "upper_arm_l": (0, 0, -50),
            }),
            (1.2, {}),
        ),
        "die": (
            (0.35, {BODY: (-0.3, 0.1, 0), "chest": (-25, 0, 0), "head": (-25, 0, 0)}),
            (0.9, {
                BODY: (-0.2, 1, 0), "chest": (-18, 0, 0), "head": (-10, 0, 12),
                "upper_arm_l": (70, 0, 7), "upper_arm_r": (35, 0, -25), "foot_l": (0, 0, 0.2),
            }),
        ),
    },
    follows_slope=False,
)

QUADRUPED = Plan(
    height=1.6,
    bones=_with_left({
        "belly": Bone(None, (0, 1.08, 0.4), (0, 1.08, -0.4), (0.62, 0.6)),
        "chest": Bone("belly", (0, 1.1, -0.2), (0, 1.14, -0.98), (0.76, 0.76)),
        "hips": Bone("belly", (0, 1.08, 0.25), (0, 1.06, 0.92), (0.66, 0.6)),
        "neck": Bone("chest", (0, 1.2, -0.8), (0, 1.36, -1.3), (0.48, 0.48)),
        "head": Bone("neck", (0, 1.4, -1.15), (0, 1.34, -1.95), (0.52, 0.5)),
        "jaw": Bone("head", (0, 1.15, -1.35), (0, 1.1, -1.88), (0.3, 0.12)),
        "tail_1": Bone("hips", (0, 1.2, 0.86), (0, 1.08, 1.4), (0.2, 0.2)),
        "tail_2": Bone("tail_1", (0, 1.08, 1.4), (0, 0.92, 1.9), (0.17, 0.17)),
        "front_thigh_r": Bone("chest", (0.3, 1, -0.66), (0.3, 0.54, -0.54), (0.26, 0.32)),
        "front_shin_r": Bone("front_thigh_r", (0.3, 0.54, -0.54), (0.3, 0.1, -0.66), (0.18, 0.2)),
        "front_paw_r": Bone("front_shin_r", (0.3, 0.07, -0.56), (0.3, 0.07, -0.88), (0.22, 0.14)),
        "hind_thigh_r": Bone("hips", (0.28, 1, 0.64), (0.28, 0.56, 0.48), (0.28, 0.38)),
        "hind_shin_r": Bone("hind_thigh_r", (0.28, 0.56, 0.48), (0.28, 0.1, 0.7), (0.17, 0.2)),
        "hind_paw_r": Bone("hind_shin_r", (0.28, 0.07, 0.8), (0.28, 0.07, 0.48), (0.22, 0.14)),
    }),
    legs=(
        Leg(("hind_thigh_r", "hind_shin_r", "hind_paw_r"), -1, (0, 0)),
        Leg(("front_thigh_r", "front_shin_r", "front_paw_r"), 1, (0.25, 0.5)),
        Leg(("hind_thigh_l", "hind_shin_l", "hind_paw_l"), -1, (0.5, 0.14)),
        Leg(("front_thigh_l", "front_shin_l", "front_paw_l"), 1, (0.75, 0.64)),
    ),
    sways=(
        Sway("belly", _STILL, (_NONE, (6, 0, 0)), 0.2),
        Sway("chest", _STILL, ((0, 4, 2), (-6, 0, 0))),
        Sway("hips", _STILL, ((0, 5, -2), (10, 0, 0))),
        Sway("neck", ((-8, 0, 0), (-16, 0, 0)), ((3, 0, 0), _NONE), 0.1, beats=2),
        Sway("head", ((4, 0, 0), (12, 0, 0)), ((0, -4, 0), (-5, 0, 0)), 0.15),
        Sway("jaw", (_NONE, (-12, 0, 0)), _STILL),
        Sway("tail_1", (_NONE, (-16, 0, 0)), ((0, 14, 0), (-12, 0, 0)), 0.15),
        Sway("tail_2", (_NONE, (-8, 0, 0)), ((0, 18, 0), (-16, 0, 0)), 0.3),
    ),
    stance={},
    breath={"neck": (3, 5, 0), "jaw": (-3, 0, 0), "tail_1": (0, 14, 0), "tail_2": (0, 16, 0)},
    actions={
        "attack": (
            (0.35, {
                BODY: (0.14, 0, 0), "belly": (24, 0, 0), "hips": (-10, 0, 0), "neck": (6, 0, 0),
                "head": (-10, 0, 0), "jaw": (-35, 0, 0), "tail_1": (-30, 0, 0),
                "front_paw_r": (0.05, 0.95, -0.45), "front_paw_l": (-0.05, 0.75, -0.3),
            }),
            (0.55, {
                BODY: (-0.2, 0, 0), "belly": (-9, 0, 0), "neck": (-18, 0, 0), "head": (14, 0, 0),
                "jaw": (-28, 0, 0), "tail_1": (-25, 0, 0),
                "front_paw_r": (0, 0, -0.45), "front_paw_l": (0, 0, -0.3),
            }),
            (0.68, {
                BODY: (-0.18, 0, 0), "belly": (-7, 0, 0), "neck": (-16, 14, 0),
                "head": (6, 10, 14), "front_paw_r": (0, 0, -0.45), "front_paw_l": (0, 0, -0.3),
            }),
            (1.0, {}),
        ),
        "dodge": (
            (0.15, {BODY: (-0.25, 0, 0), "neck": (-15, 0, 0), "tail_1": (-25, 0, 0)}),
            (0.4, {BODY: (-0.15, 0, 0), "neck": (-10, 0, 0), "jaw": (-15, 0, 0)}),
            (0.6, {}),
        ),
        "flinch": (
            (0.12, {
                BODY: (-0.12, 0, 0), "chest": (5, 10, 0), "neck": (22, 22, 0),
                "head": (10, 15, 10), "jaw": (-25, 0, 0), "tail_1": (30, 0, 0),
            }),
            (0.5, {}),
        ),
        "roar": (
            (0.3, {
                BODY: (-0.06, 0, 0), "belly": (7, 0, 0), "neck": (28, 0, 0), "head": (16, 0, 0),
                "jaw": (-38, 0, 0), "tail_1": (-35, 0, 0),
            }),
            (0.9, {
                BODY: (-0.06, 0, 0), "belly": (8, 0, 0), "neck": (32, -12, 0),
                "head": (22, -8, 0), "jaw": (-42, 0, 0), "tail_1": (-40, 0, 0),
            }),
            (1.2, {}),
        ),
        "die": (
            (0.35, {BODY: (-0.3, 0.1, 0), "neck": (25, 0, 0), "jaw": (-30, 0, 0)}),
            (1.0, {
                BODY: (-0.15, 1, 0), "neck": (-15, 8, 0), "jaw": (-15, 0, 0),
                "tail_1": (20, -12, 0), "front_paw_r": (-0.25, 0, -0.25),
                "hind_paw_r": (-0.25, 0, 0.25),
            }),
        ),
    },
    follows_slope=True,
)
# fmt: on

PLANS = {"biped": BIPED, "quadruped": QUADRUPED}
