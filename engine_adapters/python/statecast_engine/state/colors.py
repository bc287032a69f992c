"""Colours by CSS name or as hex."""

from collections.abc import Iterable
from functools import lru_cache

from PIL import ImageColor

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


def linear(text: str) -> tuple[float, float, float] | None:
    if (encoded := srgb(text)) is None:
        return None
    red, green, blue = (
        value / 255 / 12.92 if value <= 10 else ((value / 255 + 0.055) / 1.055) ** 2.4
        for value in encoded
    )
    return red, green, blue


def as_hex(color: Iterable[float]) -> str:
    """The inverse of `linear`."""
    values = (min(max(value, 0), 1) for value in color)
    encoded = (12.92 * v if v <= 0.0031308 else 1.055 * v ** (1 / 2.4) - 0.055 for v in values)
    return "#" + "".join(f"{round(255 * value):02x}" for value in encoded)


def check_color(text: str | None, line: int = 0) -> None:
    if text and srgb(text) is None:
        fix = suggest(text, ImageColor.colormap, 'use a CSS name, or quoted hex such as "#c04030"')
        raise Mistake(line_of(text) or line, f"unknown colour `{text}`", fix)
