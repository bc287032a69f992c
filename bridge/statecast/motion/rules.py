"""The rules on where a root may go (after Marionette's). They have no weights."""

import numpy as np

from statecast.arrays import F64, I64, Bools
from statecast.motion.contract import Heights

CLIFF = 1.5  # Metres of rise that block a step.
_ROUNDS = 16
_MARGIN = 1e-9  # So that rounding leaves nothing past a cap.


def nearest(points: F64, groups: I64 | None = None) -> tuple[I64, F64]:
    """For (N, 2) points, each one's nearest other and how far that is: `inf` for one alone."""
    apart = points[:, None] - points
    squares = (apart * apart).sum(axis=2)
    np.fill_diagonal(squares, np.inf)
    if groups is not None:
        squares[groups[:, None] != groups] = np.inf
    return squares.argmin(axis=1), np.sqrt(squares.min(axis=1))


def separated(points: F64, caps: F64, groups: I64 | None = None) -> F64:
    """Two that are past the cap each come half the excess. A stray from a pair comes all of it."""
    for _ in range(_ROUNDS if np.isfinite(caps).any() else 0):
        other, gap = nearest(points, groups)
        past = np.isfinite(gap) & (gap > caps)
        if not past.any():
            break
        rows = np.flatnonzero(past)
        mutual = past[other[rows]] & (other[other[rows]] == rows)
        share = (1 - caps[rows] / gap[rows] + _MARGIN) / (1 + mutual)
        points = points.copy()
        points[rows] += (points[other[rows]] - points[rows]) * share[:, None]
    return points


def confined(
    before: F64, after: F64, caps: F64, ground: Heights, grounded: Bools, groups: I64 | None = None
) -> F64:
    """Where (N, 2) roots get to: the cap, then the terrain. The cap outweighs a cliff."""
    after = separated(after, caps, groups)
    old, new = ground(*np.vstack([before, after]).T).reshape(2, -1)
    if (blocked := grounded & (new - old > CLIFF)).any():
        return separated(np.where(blocked[:, None], before, after), caps, groups)
    return after
