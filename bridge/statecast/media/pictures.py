"""Still pictures as people have them: turned by EXIF, see-through, or of 16 bits."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps

from statecast import limits
from statecast.arrays import U8
from statecast.errors import InputError

_FILM_DIAGONAL = math.hypot(36, 24)  # Millimetres.


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: U8
    """(H, W, 3), upright, with white behind what was see-through."""
    fov_y_degrees: float | None = None
    """If the file tells its lens."""


@dataclass(frozen=True)
class Detection:
    """A thing that was found in a picture."""

    label: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels."""
    score: float = 1.0

    def overlap(self, other: "Detection") -> float:
        return overlap(self.box, other.box)


def overlap(first: ArrayLike, second: ArrayLike) -> float:
    """The intersection over the union of two rectangles: left, top, right and bottom."""
    low, high = np.array([first, second], np.float64).reshape(2, 2, 2).transpose(1, 0, 2)
    shared = np.maximum(high.min(axis=0) - low.max(axis=0), 0).prod()
    return float(shared and shared / ((high - low).prod(axis=1).sum() - shared))


def read_photo(path: Path | str) -> Photo:
    try:
        with Image.open(path) as picture:
            limits.check(picture.width * picture.height, limits.FRAME_PIXELS, f"pixels in {path}")
            tags = picture.getexif().get_ifd(ExifTags.IFD.Exif)
            upright = in_bytes(ImageOps.exif_transpose(picture), "RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the picture {path}: {error}") from None
    white = Image.new("RGBA", upright.size, "white")
    rgb = np.asarray(Image.alpha_composite(white, upright).convert("RGB"))
    focal = tags.get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not isinstance(focal, int) or not 10 <= focal <= 600:
        return Photo(rgb)
    film_height = _FILM_DIAGONAL * upright.height / math.hypot(*upright.size)
    return Photo(rgb, math.degrees(2 * math.atan(film_height / 2 / focal)))


def fitted(rgb: U8, width: int, height: int) -> U8:
    """Scaled to fit, between black bars."""
    if rgb.shape[:2] == (height, width):
        return rgb
    scale = min(width / rgb.shape[1], height / rgb.shape[0])
    size = (max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1))
    canvas = Image.new("RGB", (width, height))
    corner = ((width - size[0]) // 2, (height - size[1]) // 2)
    canvas.paste(Image.fromarray(rgb).resize(size), corner)
    return np.asarray(canvas)


def in_bytes(picture: Image.Image, mode: str = "RGB") -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return picture.convert(mode)
