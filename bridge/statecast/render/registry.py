"""Finds renderers by name, through the entry-point group `statecast.renderers`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Self

from statecast.errors import InputError, StatecastError
from statecast.render.contract import (
    ModelChoice,
    Renderer,
    RendererConfig,
    RendererLoader,
    SlowToLoad,
    Stream,
)
from statecast.render.options import refuse_unknown, target_fps_of
from statecast.scene.snapshot import Value

GROUP = "statecast.renderers"


def renderer_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def load_renderer(name: str, config: RendererConfig | None = None) -> Renderer:
    found = entry_points(group=GROUP)
    if name not in found.names:
        raise InputError(f"there is no renderer {name!r}; installed: {_listed(renderer_names())}")
    try:
        load: RendererLoader = found[name].load()
    except ImportError as error:
        raise StatecastError(f"the renderer {name!r} cannot be imported: {error}") from error
    return load(config or RendererConfig())


def open_sole_stream(name: str, config: RendererConfig, also: Collection[str] = ()) -> Stream:
    """For a command with one renderer, which must know every option but those in `also`."""
    renderer = load_renderer(name, config)
    refuse_unknown(config.options, [renderer], also)
    return renderer.open_stream(config.options)


def parse_options(texts: Iterable[str]) -> dict[str, Value]:
    """Reads `name=value` as people type it: true, false, a number, or else text."""
    options: dict[str, Value] = {}
    for text in texts:
        name, equals, value = (piece.strip() for piece in text.partition("="))
        if not name or not equals:
            raise InputError(f"an option is written NAME=VALUE, not {text!r}")
        options[name] = {"true": True, "false": False}.get(value.lower(), value)
        for number in (float, int):
            with suppress(ValueError):
                options[name] = number(value)
    return options


@dataclass(frozen=True)
class Catalog:
    """What a service's clients may choose from. The first renderer and look are the defaults."""

    loaded: Mapping[tuple[str, str], Renderer]  # By renderer and look; "" where there are no looks.
    options: Mapping[str, Value] = field(default_factory=dict)  # What they were loaded with.
    model: ModelChoice = field(default_factory=ModelChoice)

    def __post_init__(self) -> None:
        if not self.loaded:
            raise InputError("a service needs at least one renderer")

    @classmethod
    def of(cls, renderers: Mapping[str, Renderer]) -> Self:
        return cls({(name, ""): renderer for name, renderer in renderers.items()})

    @classmethod
    def load(
        cls,
        renderers: Sequence[str],
        looks: Sequence[Path] = (),
        options: Mapping[str, Value] | None = None,
        model: ModelChoice | None = None,
    ) -> Self:
        """Loads each renderer with each look. A look's name is its file's, without the suffix."""
        paths: dict[str, Path] = {}
        for path in looks:
            if not path.is_file():
                raise InputError(f"there is no look file at {path}")
            if not paths.setdefault(path.stem, path).samefile(path):
                raise InputError(f"{paths[path.stem]} and {path} would both be named {path.stem!r}")
        choices: Mapping[str, Path | None] = paths or {"": None}
        options, model = options or {}, model or ModelChoice()
        target_fps_of(options)
        loaded = {
            (name, look): load_renderer(name, RendererConfig(path, options, model))
            for name in dict.fromkeys(renderers)
            for look, path in choices.items()
        }
        refuse_unknown(options, loaded.values(), also=["target_fps"])
        return cls(loaded, options, model)

    def prepare(self) -> None:
        """Finishes loading those that are slow to, so that no client's first frame waits."""
        for renderer in self.loaded.values():
            if isinstance(renderer, SlowToLoad):
                renderer.prepare()

    @property
    def renderers(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.loaded))

    @property
    def looks(self) -> list[str]:
        return list(dict.fromkeys(look for _, look in self.loaded if look))

    def choose(self, renderer: str = "", look: str = "") -> Renderer:
        default_renderer, default_look = next(iter(self.loaded))
        key = renderer or default_renderer, look or default_look
        if key in self.loaded:
            return self.loaded[key]
        if key[0] not in self.renderers:
            raise InputError(
                f"the service has no renderer {renderer!r:.80}; it has: {_listed(self.renderers)}"
            )
        known = _listed(self.looks) if self.looks else "only the built-in one"
        raise InputError(f"the service has no look {look!r:.80}; it has: {known}")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
