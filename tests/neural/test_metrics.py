import numpy as np
import pytest

from statecast_neural.metrics import Comparison, measure
from tests.neural import toy

VIEW = toy.camera((0, 1, 9), width=200, height=200)


def frames(draw):
    """Two frames in which one of two balls moves. draw(parts) gives our picture's own parts."""
    comparisons = []
    for x in (1.0, 1.5):
        parts = [("still", toy.pose((-2, 0, 0))), ("runner", toy.pose((x, 0, 0), 0.3))]
        ours = toy.shot(draw(parts), VIEW)
        rows, _, _ = toy.trace(ours.scene, *toy.rays(VIEW))
        comparisons.append(Comparison(toy.teach(toy.shot(parts, VIEW)), toy.teach(ours).rgb, rows))
    return comparisons


def test_a_missing_character_hardly_shows_in_the_whole_frame_but_does_in_the_others():
    figures = measure(frames(lambda parts: parts[:1]))
    assert figures.whole > 30
    assert figures.moving < 15 and figures.worst_tiles < 20
    assert list(figures.moving_by_category) == ["runner"]


def test_an_even_error_scores_the_same_everywhere():
    shifted = [Comparison(c.picture, c.rgb - 5, c.part) for c in frames(lambda parts: parts)]
    figures = measure(shifted)
    scores = [figures.whole, figures.moving, figures.worst_tiles]
    assert scores == pytest.approx([20 * np.log10(255 / 5)] * 3, abs=0.01)


def test_nothing_moving_gives_no_figure():
    assert measure(frames(lambda parts: parts)[:1]).moving is None
