"""A choice of renderer that can be sent to another process, and is loaded once in each."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from statecast.render.contract import Renderer, RendererConfig, Stream
from statecast.render.options import refuse_unknown
from statecast.render.registry import load_renderer
from statecast.storage import Location

_MOST_LOADED = 16
_loaded: dict[str, Renderer] = {}


@dataclass(frozen=True)
class Painter:
    renderer: str
    look: Location | None = None
    config: RendererConfig = field(default_factory=RendererConfig)  # Without the look.
    stamp: str = ""  # Of the look's file, so that one that is baked again counts as another.

    @classmethod
    def of(cls, renderer: str, look: str | None, config: RendererConfig) -> "Painter":
        if look is None:
            return cls(renderer, None, config)
        file = Location.of(look)
        return cls(renderer, file.absolute(), config, file.stamp())

    @property
    def has_history(self) -> bool:
        """A renderer whose frames depend on their shots alone says so, and is drawn in pieces."""
        return bool(getattr(self.load(), "has_history", True))

    def load(self) -> Renderer:
        if (key := repr(self)) not in _loaded:
            if len(_loaded) >= _MOST_LOADED:
                del _loaded[next(iter(_loaded))]
            with ExitStack() as stack:
                path = stack.enter_context(self.look.fetched()) if self.look else None
                _loaded[key] = load_renderer(self.renderer, replace(self.config, look=path))
        return _loaded[key]

    def open_stream(self) -> Stream:
        return self.load().open_stream(self.config.options)


def refuse_unknown_options(painters: Collection[Painter], also: Collection[str] = ()) -> None:
    for painter in painters:
        refuse_unknown(painter.config.options, [each.load() for each in painters], also)
