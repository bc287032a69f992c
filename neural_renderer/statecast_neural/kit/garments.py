"""Which of the built-in pieces a bone wears, and where.

A place is in the bone's box: X is to the body's right, and Y runs from -1, at its parent, to 1.
"""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import F64
from statecast.scene.environment import Vector

CAPSULE, EGG = "person sleeve", "fighter hand"  # These two are paint all over.
_WOOD, _STEEL, _IVORY = (0.2, 0.1, 0.04), (0.55, 0.58, 0.62), (0.75, 0.68, 0.52)
FUR = (0.3, 0.29, 0.27)  # About the albedo of the wolf's pieces, which take no paint.
_LEATHER, _GOLD = (0.07, 0.035, 0.018), (0.7, 0.43, 0.07)
# A bone's axes from a piece's.
_UPRIGHT = np.eye(3)
_HANGING = np.diag([1.0, -1, -1])
_LEADING = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Garment:
    piece: str  # `{}` is the model's name.
    turn: F64
    span: tuple[float, float] = (-1, 1)  # Along Y.
    girth: tuple[float, float] = (1, 1)  # Along X and Z.
    past: float = 0.0  # Radii by which each end overshoots, so that a bent joint shows no gap.
    lift: float = 0.0  # Along Z.
    dyed: str | None = None  # Worn instead by a bone that has a colour of its own.
    paint: Vector | None = None  # Instead of the bone's, unless it is dyed.
    is_uniform: bool = False  # Its paint is the trunk's, since a head's own colour is its skin.
    # The centre and half-sizes of the bone in the model's own figure, if the piece is not to be
    # fitted by its bounds: a backpack or a plume sticks out.
    tailored: tuple[Vector, Vector] | None = None


_HELD = {
    "horn": (Garment(EGG, _UPRIGHT, (-1.6, 1), dyed=EGG, paint=_IVORY),),
    "spear": (
        *(
            Garment(CAPSULE, _HANGING, span, (0.7, 0.7), dyed=CAPSULE, paint=_WOOD)
            for span in ((-1, -0.2), (-0.5, 0.3), (0, 0.85))
        ),
        Garment(EGG, _UPRIGHT, (0.7, 1), (1.15, 1.15), paint=_STEEL),
        Garment(CAPSULE, _UPRIGHT, (0.62, 0.74), paint=_LEATHER),
    ),
    "sword": (
        Garment(EGG, _UPRIGHT, (-0.85, 1), dyed=EGG, paint=_STEEL),
        Garment(CAPSULE, _UPRIGHT, (-1, -0.65), (0.7, 0.7), paint=_LEATHER),
        Garment(EGG, _UPRIGHT, (-0.72, -0.64), (2, 2), paint=_GOLD),
    ),
}

# One torso clothes all the bones of the trunk, which show through it only where it bends.
TORSO = Garment("{} torso", _UPRIGHT, tailored=((0, 1.18, 0), (0.215, 0.3, 0.14)))
BIPED = {
    "other": (Garment(CAPSULE, _HANGING),),
    "trunk": (Garment(EGG, _UPRIGHT, girth=(0.85, 0.8)),),
    "neck": (Garment("{} hand", _UPRIGHT, girth=(0.8, 0.8), past=0.8),),
    "head": (
        Garment(
            "{} head", _UPRIGHT, tailored=((0, 1.615, 0), (0.122, 0.145, 0.13)), is_uniform=True
        ),
    ),
    "arm": (
        Garment("{} sleeve", _HANGING, span=(-0.85, 1), girth=(1.2, 1.2), past=0.8, dyed=CAPSULE),
    ),
    "forearm": (Garment("{} sleeve", _HANGING, girth=(1.1, 1.1), past=0.6, dyed=CAPSULE),),
    "hand": (Garment("{} hand", _UPRIGHT, girth=(1.2, 1.1), dyed=EGG),),
    "thigh": (Garment("{} thigh", _HANGING, (-0.8, 1), past=0.7, dyed=CAPSULE),),
    "shin": (Garment("{} thigh", _HANGING, girth=(1.1, 1.1), past=0.7, dyed=CAPSULE),),
    "foot": (Garment("{} foot", _LEADING, girth=(1.1, 1)),),
    "tail": (Garment(CAPSULE, _HANGING, past=0.8),),
    **_HELD,
}
_LIMB = "wolf limb"
QUADRUPED = {
    "other": (Garment(_LIMB, _HANGING),),
    "trunk": (Garment(EGG, _UPRIGHT, girth=(1.04, 1.08), past=0.85),),
    "neck": (Garment(EGG, _UPRIGHT, (-1.3, 1), (1.2, 1.3), past=0.8),),
    "head": (Garment("wolf head", _LEADING, tailored=((0, 0.775, -0.585), (0.11, 0.098, 0.175))),),
    "jaw": (Garment(EGG, _UPRIGHT, (-1.5, 0.95), (0.8, 1.2), lift=0.8),),
    **dict.fromkeys(
        ("arm", "thigh"),
        (
            Garment(_LIMB, _HANGING, girth=(0.7, 0.62), past=0.5),
            Garment(EGG, _UPRIGHT, (-1.3, 0.6), (1.1, 1.2), past=0.7),
        ),
    ),
    **dict.fromkeys(("forearm", "shin"), (Garment(_LIMB, _HANGING, girth=(0.9, 0.9), past=0.8),)),
    **dict.fromkeys(("hand", "foot"), (Garment("wolf trunk", _LEADING),)),
    "tail": (Garment(EGG, _UPRIGHT, girth=(1.25, 1.25), past=2.2),),
    **_HELD,
}
