"""Colours by CSS name or as hex."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import ImageColor

from statecast.srgb import to_levels, to_linear
from statecast_engine.document.findings import Mistake, suggest
from statecast_engine.document.reading import line_of


@lru_cache(maxsize=4096)
def srgb(text: str) -> tuple[int, int, int] | None:
    """None for what is not a colour."""
    squeezed = text.lower().replace(" ", "").replace("_", "")
    for spelling in (squeezed, f"#{squeezed}"):
        try:
            red, green, blue = ImageColor.getrgb(spelling)[:3]
        except ValueError:
            continue
        return red, green, blue
    return None


@lru_cache(maxsize=4096)
def linear(text: str) -> tuple[float, float, float] | None:
    if (encoded := srgb(text)) is None:
        return None
    red, green, blue = to_linear(np.divide(encoded, 255)).tolist()
    return red, green, blue


def as_hex(color: Iterable[float]) -> str:
    """The inverse of `linear`."""
    encoded = to_levels(np.clip(list(color), 0, 1)).tolist()
    return "#" + "".join(f"{round(255 * value):02x}" for value in encoded)


def check_color(text: str | None, line: int = 0) -> None:
    if text and srgb(text) is None:
        fix = suggest(text, ImageColor.colormap, 'use a CSS name, or quoted hex such as "#c04030"')
        raise Mistake(line_of(text) or line, f"unknown colour `{text}`", fix)
