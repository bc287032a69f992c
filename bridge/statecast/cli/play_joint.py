"""The half of `statecast play` in which a joint model takes the engine's place."""

import math
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from statecast import extras
from statecast.arrays import U8
from statecast.cli.play_world import ENDING_SECONDS, LONGEST_SECONDS, open_window
from statecast.cli.progress import counted, tell
from statecast.errors import InputError
from statecast.godot.playing import PlayOptions
from statecast.media.pictures import fitted
from statecast.media.video import VideoWriter
from statecast.scene.snapshot import Value
from statecast_engine.document.reading import read_text
from statecast_engine.language.keys import spelled
from statecast_engine.playing import hud
from statecast_engine.playing.referee import Referee
from statecast_neural.joint import file

if TYPE_CHECKING:
    from statecast.media.window import Window
    from statecast_neural.joint.playing import Match

Policy = Callable[["Match"], Collection[str]]

_WIDTH = 896  # Of the window or video, unless the model's own is more.
_MOST_PASSES = 100


def referee_of(world: Path, game: file.Game, seed: int | None = None) -> Referee:
    if not world.is_file():
        raise InputError(f"a joint model's rules come from a world program, and {world} is no file")
    return Referee(read_text(world), str(world), game.channels, game.fps, seed)


def whole_option(options: Mapping[str, Value], name: str, usual: int, bounds: range) -> int:
    value = options.get(name, usual)
    if isinstance(value, bool | str) or not bounds[0] <= value <= bounds[-1] or value % 1:
        raise InputError(f"{name} is a whole number from {bounds[0]} to {bounds[-1]:,}")
    return int(value)


def passes_in(options: Mapping[str, Value], others: Collection[str] = ()) -> int:
    """It refuses the options that are neither this nor one of the `others`."""
    from statecast_neural.joint.rollout import PASSES

    if unknown := sorted(options.keys() - {"passes", *others}):
        known = ", ".join(sorted({"passes", *others}))
        raise InputError(f"a joint model has no option {unknown[0]!r:.80}; it has {known}")
    return whole_option(options, "passes", PASSES, range(1, _MOST_PASSES + 1))


def play_joint(
    path: Path,
    world: Path | None,
    options: PlayOptions,
    settings: Mapping[str, Value],
    policy_name: str | None,
    strategy: str | None,
    device: str | None,
) -> None:
    game, seed = file.read_settings(path).game, (options.seed or 0) % 2**62
    referee = referee_of(world, game, seed) if world else None
    extras.require("train", "a joint model", "torch")
    from statecast_neural.joint import playing
    from statecast_neural.joint.network import load_model
    from statecast_neural.torch_device import choose_device

    passes, strategy = passes_in(settings), playing.choose_strategy(game, strategy, seed)
    usual = ("auto" if referee and game.player else "random") if options.lockstep else "idle"
    policy = _policy(policy_name or usual, game, referee, seed)
    model = load_model(path, choose_device(device))
    width, height = model.settings.shape.size
    zoom = max(_WIDTH // width, 1)
    size = options.size or (width * zoom, height * zoom)
    veto = referee.review if referee else None
    begin = partial(playing.Match, model, strategy, veto=veto, passes=passes, seed=seed)
    if strategy:
        tell(f"the opponent's strategy: {strategy}")
    if options.lockstep:
        count = _film(match := begin(), policy, options, size)
        print(f"drew {count:,} frames")
    else:
        window = open_window(f"Statecast: {game.name}, by {path.name}", size)
        tell(f"playing in a window with the keys {' '.join(playing.key_names(game))}; Esc stops")
        with window:
            match = _in_window(window, begin, policy, size)
    print(", ".join(f"{game.channels[c]} {_shown(match, game.channels[c])}" for c in game.shown))
    if match.outcome:
        print(f"{match.outcome} at frame {match.frame:,}")
    if referee:
        listed = ", ".join(f"{name} x{n:,}" for name, n in referee.vetoes.most_common())
        print(f"the rules rejected {listed or 'nothing'}")
    if options.video:
        print(f"wrote {options.video}")


def _policy(name: str, game: file.Game, referee: Referee | None, seed: int) -> Policy:
    from statecast_neural.joint.playing import find_policy

    if name.lower() != "auto":
        keys = find_policy(name, game, seed)
        return lambda match: keys(match.frame)
    if not (referee and game.player):
        raise InputError("the policy auto is a world program's; name one, or give --policy random")
    return lambda match: referee.autoplay(match.values, match.frame, game.player)


def picture(match: "Match", size: tuple[int, int], at_the_end: str = "") -> U8:
    """The frame, under a HUD that is drawn from the predicted state and from nothing else."""
    values, items = match.values, []
    for gauge in match.game.gauges:
        fill = min(max(values[gauge.value] / gauge.most, 0), 1) if gauge.most else None
        text = gauge.text.replace("{}", _shown(match, gauge.value))
        items.append(hud.Item(text, gauge.at, gauge.color, fill))
    if match.outcome:
        words = ("You win", "gold") if match.outcome == "won" else ("You lose", "tomato")
        items += [hud.Item(words[0], "center", words[1]), hud.Item(at_the_end)]
    return hud.overlay(fitted(match.rgb, *size), items)


def _shown(match: "Match", name: str) -> str:
    return str(math.ceil(round(match.values[name], 2)))


def _film(match: "Match", policy: Policy, options: PlayOptions, size: tuple[int, int]) -> int:
    """Without --ticks, until just after the end. Ctrl-C keeps what is drawn."""
    fps, count = match.game.fps, 0
    most = options.ticks or math.ceil(LONGEST_SECONDS * fps)
    writer = VideoWriter(options.video, fps) if options.video else nullcontext()
    with writer as video, suppress(KeyboardInterrupt):
        for number in counted(range(most), "Drawing", most):
            if number:
                match.step(policy(match))
            if video:
                video.write(picture(match, size))
            count += 1
            if not options.ticks and number - match.frame >= ENDING_SECONDS * fps:
                break
    return count


def _in_window(
    window: "Window", begin: Callable[[], "Match"], policy: Policy, size: tuple[int, int]
) -> "Match":
    """A machine that is too slow plays slowly, since the model skips no frame."""
    match, due = begin(), time.monotonic()
    with suppress(KeyboardInterrupt):
        while window.show(picture(match, size, "Enter plays again")):
            due = max(due + 1 / match.game.fps, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            if not window.poll():
                break
            given = window.take_input()
            keys, pressed = set(map(spelled, given.keys)), set(map(spelled, given.pressed))
            if "backspace" in pressed or (match.outcome and "enter" in pressed):
                match = begin()
            else:
                match.step({*keys, *policy(match)})
    return match
