"""What goes into a renderer and what comes out. Live play and replay both use it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from statecast.arrays import F32, U8
from statecast.projector import Maps, Projector
from statecast.scene.camera import Camera
from statecast.scene.snapshot import Event, Snapshot, Value
from statecast.stages import stage


@dataclass(frozen=True, eq=False)
class Shot:
    """One view at one tick. It never changes."""

    scene: Snapshot
    camera: Camera
    tick: int = 0
    time: float = 0.0
    previous_world_from_box: F32 | None = None  # (N, 3, 4), row for row with `scene.boxes`.
    events: tuple[Event, ...] = ()  # Since this view's last shot.

    @cached_property
    def maps(self) -> Maps:
        """The control maps, compiled when first read."""
        with stage("project"):
            return Projector().compile(self.scene.boxes, self.camera, proxies=self.scene.proxies)


@dataclass(frozen=True, eq=False)
class Frame:
    tick: int
    camera: Camera
    rgb: U8  # (H, W, 3) sRGB
    depth: F32 | None = None  # (H, W) metres along -Z; inf is background.


@dataclass(frozen=True, eq=False)
class Picture:
    """What a teacher drew of a shot. `shot.scene` holds just what was shown, where it was shown."""

    shot: Shot
    rgb: U8 | None  # (H, W, 3) sRGB
    depth: F32 | None  # (H, W); inf is background, or a blended surface unless `solid`.
    isolated: bool = False  # The parts were shown without the rest of the scene.
    solid: bool = False  # Blended surfaces wrote depth too.
    effects: bool = False  # It shows what the state does not describe, such as particles.


class Stream(Protocol):
    """One view's frames, and whatever history they need."""

    def push(self, shot: Shot) -> list[Frame]:
        """Takes the next shot, and returns the frames that are ready, oldest first."""

    def flush(self) -> list[Frame]:
        """Returns the frames that are still owed."""

    def reset(self) -> None:
        """Forgets the history, as after a cut."""


class Renderer(Protocol):
    """If it lists its options in `option_names`, a command refuses a name that nothing reads."""

    def open_stream(self, options: Mapping[str, Value]) -> Stream:
        """Raises `InputError` for a bad value of an option it knows, and ignores the others."""


def is_thread_safe(renderer: Renderer, options: Mapping[str, Value]) -> bool:
    """Whether a stream with these options may be opened and drawn while others are.

    A renderer says so through a method `is_thread_safe(options)`. Without one, calls take turns.
    """
    says = getattr(renderer, "is_thread_safe", None)
    return bool(says and says(options))


@runtime_checkable
class SlowToLoad(Protocol):
    """A renderer that leaves its heavy loading until it is told, or opens its first stream."""

    def prepare(self) -> object:
        """Returns when it is ready to draw."""


@dataclass(frozen=True)
class ModelChoice:
    """The networks behind a renderer. A name is a preset's, a folder's, or a hub repository's."""

    name: str | None = None
    controls: tuple[str, ...] = ()  # Such as "depth" or "pose:0.5".
    controlnets: tuple[str, ...] = ()  # One for each control, or none for the usual ones.
    vae: str | None = None
    device: str | None = None
    allow_pickle: bool = False
    reference: Path | None = None  # A picture for a diffusion model to take appearance from.


@dataclass(frozen=True)
class RendererConfig:
    """What the person who started the service chose. A client never supplies it."""

    look: Path | None = None
    options: Mapping[str, Value] = field(default_factory=dict)  # Defaults for every stream.
    model: ModelChoice = field(default_factory=ModelChoice)


# What an entry point in the group `statecast.renderers` names.
RendererLoader = Callable[[RendererConfig], Renderer]
