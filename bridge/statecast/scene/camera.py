"""A camera: where it is, how it projects, and the size of its frame."""

import functools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from statecast import limits
from statecast.arrays import F64
from statecast.errors import InputError

# A matrix whose columns, at unit length, span less volume than this cannot be inverted usefully.
_SINGULAR = 1e-9
_LAST_ROW = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, eq=False, init=False)
class Camera:
    """It looks along its own -Z with Y up. Pixel (0, 0) is top left."""

    width: int
    height: int
    world_from_camera: F64  # (4, 4)
    clip_from_camera: F64  # (4, 4), OpenGL's convention: what is seen has -w <= x, y, z <= w.

    def __init__(
        self, width: int, height: int, world_from_camera: ArrayLike, clip_from_camera: ArrayLike
    ) -> None:
        _check_size(width, height)
        object.__setattr__(self, "width", int(width))
        object.__setattr__(self, "height", int(height))
        object.__setattr__(self, "world_from_camera", _pose(world_from_camera))
        object.__setattr__(self, "clip_from_camera", _projection(clip_from_camera))

    @classmethod
    def perspective(
        cls,
        *,
        width: int,
        height: int,
        fov_y_degrees: float = 60.0,
        world_from_camera: ArrayLike | None = None,
        near: float = 0.05,
        far: float = 4000.0,
    ) -> Self:
        """A pinhole camera with square pixels. `far` may be infinite."""
        _check_size(width, height)
        if not 0 < fov_y_degrees < 180:
            raise InputError(f"fov_y_degrees must be between 0 and 180, not {fov_y_degrees}")
        if not 0 < near < far:
            raise InputError(f"a camera needs 0 < near < far, not near={near} and far={far}")
        near, far = float(near), float(far)
        focal = 1 / math.tan(math.radians(fov_y_degrees) / 2)
        stretch = 1 / (1 - near / far)
        clip: list[list[float]] = [
            [focal * height / width, 0, 0, 0],
            [0, focal, 0, 0],
            [0, 0, 1 - 2 * stretch, -2 * near * stretch],
            [0, 0, -1, 0],
        ]
        pose = np.eye(4) if world_from_camera is None else world_from_camera
        return cls(width, height, pose, clip)

    @classmethod
    def orthographic(
        cls,
        *,
        width: int,
        height: int,
        size_y: float,
        world_from_camera: ArrayLike | None = None,
        near: float = 0.05,
        far: float = 4000.0,
    ) -> Self:
        """Parallel rays over a frame `size_y` metres high. `near` may be zero or negative."""
        _check_size(width, height)
        if not 0 < size_y < math.inf:
            raise InputError(f"size_y must be a positive number of metres, not {size_y}")
        if not -math.inf < near < far < math.inf:
            raise InputError(f"a camera needs finite near < far, not near={near} and far={far}")
        near, far, size_y = float(near), float(far), float(size_y)
        clip: list[list[float]] = [
            [2 / size_y * height / width, 0, 0, 0],
            [0, 2 / size_y, 0, 0],
            [0, 0, -2 / (far - near), -(far + near) / (far - near)],
            [0, 0, 0, 1],
        ]
        pose = np.eye(4) if world_from_camera is None else world_from_camera
        return cls(width, height, pose, clip)

    @property
    def camera_from_world(self) -> F64:
        return np.asarray(np.linalg.inv(self.world_from_camera), np.float64)

    @property
    def is_perspective(self) -> bool:
        return bool(self.clip_from_camera[3, 2] != 0)

    def resized(self, width: int, height: int) -> Self:
        """The same view, edge to edge, in another number of pixels."""
        return type(self)(width, height, self.world_from_camera, self.clip_from_camera)

    def reframed(self, width: int, height: int) -> Self:
        """With square pixels at another size, and the same vertical view."""
        clip_from_camera = self.clip_from_camera.copy()
        clip_from_camera[0] *= (self.width / self.height) / (width / height)
        return type(self)(width, height, self.world_from_camera, clip_from_camera)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Camera)
            and (self.width, self.height) == (other.width, other.height)
            and np.array_equal(self.world_from_camera, other.world_from_camera)
            and np.array_equal(self.clip_from_camera, other.clip_from_camera)
        )

    def __hash__(self) -> int:
        return hash((self.width, self.height, *self.world_from_camera.flat))


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0)) -> F64:
    """The `world_from_camera` (4, 4) of a camera at `eye` that faces `target`."""
    position = _finite(eye, "eye", (3,))
    back = position - _finite(target, "target", (3,))
    if not back.any():
        raise InputError("eye and target are the same point")
    back /= np.linalg.norm(back)
    upward = _finite(up, "up", (3,))
    right = np.cross(upward, back)
    if np.linalg.norm(right) <= 1e-9 * np.linalg.norm(upward):
        # Looking straight along `up`, any roll is as good as another.
        right = np.cross((0, 0, -1) if abs(back[2]) < 0.9 else (0, 1, 0), back)
    right = right / np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(back, right), back, position])
    return pose


def cubic_through(times: F64, points: F64, time: float) -> F64:
    """The point at `time` on a smooth path through the rows of `points`. It rests at its ends."""
    if len(times) == 1:
        return np.asarray(points[0])
    time = min(max(time, times[0]), times[-1])
    at = min(int(np.searchsorted(times, time, "right")), len(times) - 1) - 1
    span, slopes = times[at + 1] - times[at], np.gradient(points, times, axis=0)
    t = (time - times[at]) / span
    between = points[at] + (points[at + 1] - points[at]) * t * t * (3 - 2 * t)
    between += span * t * (1 - t) * (slopes[at] * (1 - t) - slopes[at + 1] * t)
    return np.asarray(between)


def _check_size(width: int, height: int) -> None:
    for name, side in (("width", width), ("height", height)):
        if isinstance(side, bool) or not isinstance(side, int | np.integer) or side < 1:
            raise InputError(f"{name} must be a whole number of pixels from 1, not {side!r}")
        limits.check(int(side), limits.FRAME_SIDE, f"pixels of {name}")
    limits.check(int(width) * int(height), limits.FRAME_PIXELS, "pixels a frame")


def _finite(values: ArrayLike, name: str, *shapes: tuple[int, ...]) -> F64:
    try:
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.shape not in shapes:
        raise InputError(f"{name} must have shape {shapes[0]}, not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} has a NaN or infinite number")
    return array


def _is_singular(matrix: F64) -> bool:
    """Of 3 x 3 at most. Every frame asks, and NumPy is slower than plain floats at this size."""
    columns = matrix.T.tolist()
    if not all(lengths := [math.hypot(*column) for column in columns]):
        return True
    units = [[x / length for x in column] for column, length in zip(columns, lengths, strict=True)]
    if len(units) == 2:
        (a, b), (c, d) = units
        return not abs(a * d - b * c) > _SINGULAR
    (a, b, c), (d, e, f), (g, h, i) = units
    return not abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)) > _SINGULAR


def _pose(values: ArrayLike) -> F64:
    pose = _finite(values, "world_from_camera", (4, 4), (3, 4))
    if len(pose) == 3:
        pose = np.vstack([pose, _LAST_ROW])
    if max(abs(a - b) for a, b in zip(pose[3].tolist(), _LAST_ROW, strict=True)) > 1e-5:
        raise InputError("the last row of world_from_camera must be 0, 0, 0, 1; is it transposed?")
    pose[3] = _LAST_ROW
    if _is_singular(pose[:3, :3]):
        raise InputError("world_from_camera is singular: its three axes must span space")
    pose.flags.writeable = False
    return pose


def _projection(values: ArrayLike) -> F64:
    clip = _finite(values, "clip_from_camera", (4, 4))
    _check_projection(clip.tobytes())
    clip.flags.writeable = False
    return clip


@functools.lru_cache(maxsize=16)  # A view's is the same on most frames.
def _check_projection(numbers: bytes) -> None:
    clip = np.frombuffer(numbers).reshape(4, 4)
    w = clip[3]
    if _is_singular(clip[:2, :2]) or not w.any() or np.linalg.slogdet(clip).sign == 0:
        raise InputError("clip_from_camera is singular")
    if np.abs(w[:2]).max() > 1e-6 * np.abs(w).max() or w[2] > 0 or (w[2] == 0 and w[3] < 0):
        raise InputError(
            "clip_from_camera must look along -Z, with a last row such as 0, 0, -1, 0 "
            f"(perspective) or 0, 0, 0, 1 (orthographic), not {w.tolist()}"
        )
