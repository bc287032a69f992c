"""A look's frames beside a teacher's pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from statecast.files import atomic_output
from statecast.render.contract import Picture
from statecast_neural.look.model import Look
from statecast_neural.look.renderer import LookRenderer
from statecast_neural.metrics import Comparison

_ROWS = 4
_ERROR_GAIN = 4


def compare(look: Look, pictures: Sequence[Picture]) -> list[Comparison]:
    """Draws each picture's shot as live play would."""
    stream, comparisons = LookRenderer(look).open_stream({}), []
    for picture in pictures:
        rgb, drawing = stream.draw(picture.shot)
        comparisons.append(Comparison(picture, rgb, drawing.part.copy()))
    return comparisons


def save_side_by_side(comparisons: Sequence[Comparison], path: Path) -> None:
    """A few of them, evenly from the best to the very worst: teacher, look and difference."""
    ranked = sorted(comparisons, key=lambda comparison: float(comparison.errors().mean()))
    places = np.unique(np.linspace(len(ranked) - 1, 0, _ROWS).round().astype(int))
    shown = [ranked[place] for place in places]
    height, width = np.max([comparison.rgb.shape[:2] for comparison in shown], axis=0)
    sheet = Image.new("RGB", (3 * width, len(shown) * height))
    pen = ImageDraw.Draw(sheet)
    for row, comparison in enumerate(shown):
        theirs, ours = comparison.picture.rgb, comparison.rgb
        assert theirs is not None
        difference = (_ERROR_GAIN * np.abs(ours.astype(np.int16) - theirs)).clip(0, 255)
        panels = {"teacher": theirs, "look": ours, f"difference x {_ERROR_GAIN}": difference}
        for column, (label, panel) in enumerate(panels.items()):
            left, top = column * width, row * height
            sheet.paste(Image.fromarray(panel.astype(np.uint8)), (left, top))
            pen.text((left + 6, top + 4), label, font_size=14, stroke_width=2, stroke_fill="black")
    with atomic_output(path) as draft:
        sheet.save(draft, "PNG")
