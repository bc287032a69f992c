"""A world as a Gymnasium environment, which importing this registers as `statecast/World-v0`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from statecast.arrays import F32, U8
from statecast.errors import InputError
from statecast.projector import Direction
from statecast.render.contract import Renderer, RendererConfig, Shot, Stream
from statecast.render.registry import load_renderer
from statecast_engine.document.findings import suggest
from statecast_engine.language.program import Program
from statecast_engine.playing import hud
from statecast_engine.playing.cameras import Viewpoint
from statecast_engine.playing.policies import autoplay
from statecast_engine.playing.scenery import Scenery
from statecast_engine.running.orders import Key
from statecast_engine.running.saves import is_save
from statecast_engine.running.world import World
from statecast_engine.state.columns import Kind

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError('this needs Gymnasium: pip install "statecast[gym]"') from error

OBSERVATIONS = ("state", "maps", "frames")
_LARGEST = 1e9
_FARTHEST = 4000.0  # Metres: the depth of the background.


class WorldEnv(gymnasium.Env[Any, Any]):
    """An action holds or releases each of one player's keys, in the order of `keys`.

    The reward is the change in that player's `score`; without one, 1 for a win and -1 for a loss.
    The other players follow their `autoplay`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012

    def __init__(
        self,
        world: str | PathLike[str] | Program,
        observation: str = "state",
        *,
        player: str | None = None,
        size: tuple[int, int] = (160, 90),
        repeat: int = 1,
        rows: int | None = None,
        renderer: str | Renderer = "look",
        look: str | PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.world = World(world) if isinstance(world, Program) else World.load(world)
        program = self.world.program
        is_saved = not isinstance(world, Program) and is_save(Path(world))
        self._saved = self.world.branch() if is_saved else None
        if observation not in OBSERVATIONS:
            fix = suggest(observation, OBSERVATIONS)
            raise InputError(f"unknown observation `{observation}`; {fix}")
        name = player or next(iter(program.players), "")
        if name not in program.players or not program.players[name].keys:
            fix = suggest(name, program.players.keys() - {name}) or "bind keys under `players:`"
            raise InputError(f"the world has no player {name and f'`{name}` '}with keys; {fix}")
        if repeat < 1:
            raise InputError(f"`repeat` is 1 tick or more, not {repeat}")
        self._player, self._observation, self._size = program.players[name], observation, size
        self._others = [n for n, p in program.players.items() if n != name and p.autoplay]
        self._renderer, self._look, self._repeat = renderer, look, repeat
        self._rows = rows or max(2 * len(self.world.state), 64)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / (program.dt * repeat)}
        self.keys: list[str] = self._player.keys
        self.attributes = [str(key) for key in program.symbols.kinds]
        """The columns of the state's `entities`."""
        self.facts = [str(key) for key in program.symbols.facts]
        sorts, terrain = program.symbols.sorts.values(), program.document.terrain
        texts = {*program.book.texts, *self.world.state.texts, terrain.category if terrain else ""}
        texts |= {v for sort in sorts for v in sort.defaults.values() if isinstance(v, str)}
        self.texts = sorted(map(str, texts | {"", "thing"}))
        """Text in the state, and a category in the semantic map, is an index into this."""
        self.action_space = spaces.MultiBinary(len(self.keys))
        self.observation_space = self._space()
        self._begin()

    def _space(self) -> spaces.Space[Any]:
        shape = self._size[::-1]
        if self._observation == "frames":
            return spaces.Box(0, 255, (*shape, 3), np.uint8)
        if self._observation == "maps":
            return spaces.Dict(
                identity=spaces.Box(0, 2**32 - 1, shape, np.uint32),
                semantic=spaces.Box(0, len(self.texts), shape, np.uint32),
                direction=spaces.Box(0, int(max(Direction)), shape, np.uint8),
                depth=spaces.Box(0, _FARTHEST, shape, np.float32),
            )
        return spaces.Dict(
            entities=spaces.Box(-_LARGEST, _LARGEST, (self._rows, len(self.attributes))),
            facts=spaces.Box(-_LARGEST, _LARGEST, (len(self.facts) + 1,)),
        )

    def _begin(self) -> None:
        self._scenery, self._view = Scenery(), Viewpoint(self._player.name)
        self._stream: Stream | None = None
        self._frame: tuple[int, U8] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self.world = self._saved.branch() if self._saved else World(self.world.program, seed=seed)
        self._begin()
        return self._observe(), {}

    def step(self, action: Sequence[int]) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if np.shape(action) != (len(self.keys),):
            raise InputError(f"an action has a 0 or 1 for each of {self.keys}, not {action!r}")
        world, before, refusals = self.world, self._score(), list[str]()
        keys = [
            Key(key, self._player.name) for key, on in zip(self.keys, action, strict=True) if on
        ]
        for _ in range(self._repeat):
            refusals += map(str, world.step(*keys, *autoplay(world, self._others)).refusals)
        info = {"tick": world.tick, "outcome": world.outcome or "", "refusals": tuple(refusals)}
        return self._observe(), self._score() - before, bool(world.outcome), False, info

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        return hud.overlay(self._draw(), hud.items(self.world, [self._player.name]))

    def _score(self) -> float:
        if self._player.score is None:
            return {"won": 1.0, "lost": -1.0}.get(self.world.outcome or "", 0.0)
        with np.errstate(all="ignore"):
            score = self._player.score.evaluate(self._player.scope(self.world.watch()))
        return float(np.nan_to_num(score[0]))

    def _shot(self) -> Shot:
        world = self.world
        camera = self._view.camera(world, *self._size)
        return Shot(self._scenery.snapshot(world), camera, world.tick, world.time)

    def _draw(self) -> U8:
        if isinstance(self._renderer, str):
            config = RendererConfig(Path(self._look) if self._look else None)
            self._renderer = load_renderer(self._renderer, config)
        if self._frame is None or self._frame[0] != self.world.tick:
            self._stream = self._stream or self._renderer.open_stream({})
            drawn = self._stream.push(self._shot()) or self._stream.flush()
            self._frame = self.world.tick, drawn[-1].rgb
        return self._frame[1].copy()

    def _observe(self) -> Any:
        if self._observation == "frames":
            return self._draw()
        if self._observation == "state":
            return self._state()
        maps = self._shot().maps
        return {
            "identity": maps.identity,
            "semantic": np.searchsorted(self.texts, maps.categories).astype(np.uint32)[
                maps.semantic
            ],
            "direction": maps.direction,
            "depth": maps.depth.clip(0, _FARTHEST),
        }

    def _state(self) -> dict[str, F32]:
        """The player's entity first, then the others by age; rows past the last have id 0."""
        state, kinds = self.world.state, self.world.program.symbols.kinds
        own = self._player.scope(self.world.watch()).get("self")
        rows = np.arange(1, len(state))
        rows = np.concatenate([own[own != 0], rows[rows != own]])[: self._rows]
        codes = np.searchsorted(self.texts, state.texts)
        lookups = {Kind.TEXT: codes, Kind.ENTITY: state.columns["id"]}
        table = np.zeros((self._rows, len(self.attributes)))
        for number, name in enumerate(self.attributes):
            values = state.columns[name][rows]
            table[: len(rows), number] = (
                lookups[kinds[name]][values] if kinds[name] in lookups else values
            )
        facts = [state.facts[name][0] for name in self.facts]
        facts = [codes[fact] if isinstance(fact, np.int32) else fact for fact in facts]
        return {
            "entities": table.clip(-_LARGEST, _LARGEST).astype(np.float32),
            "facts": np.clip([*facts, state.time], -_LARGEST, _LARGEST).astype(np.float32),
        }


gymnasium.register("statecast/World-v0", f"{__name__}:WorldEnv")
