"""`statecast export`"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from statecast.cli import model_options, speed_options, worker_options
from statecast.cli.author import KEY_VARIABLE, key_in
from statecast.cli.sources import WORLD_SUFFIXES, files_of
from statecast.errors import InputError
from statecast.storage import Location

if TYPE_CHECKING:
    from statecast.chat.contract import Chat
    from statecast_engine.playing.episodes import Episode

_WORLDS, _CAPTIONS = "Worlds", "Semantic captions"
_WORLD_SIZE = (640, 360)


def export(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="X.mcap|FOLDER|WORLD...", help="Paths or URLs."),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder, or its URL.")
    ],
    frames: Annotated[int, typer.Option(metavar="N", min=1, help="Of each clip.")] = 60,
    fps: Annotated[
        float | None, typer.Option(metavar="N", show_default="up to 30", help="Of the clips.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="If not the recorded one.")
    ] = None,
    view: Annotated[int | None, typer.Option(metavar="N", help="If not the first.")] = None,
    renderer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="engine where it was recorded, else look",
            help="Whose colour and depth.",
        ),
    ] = None,
    look: Annotated[str | None, typer.Option(metavar="X.look", help="A baked look.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="For the renderer. Repeatable.")
    ] = None,
    quality: speed_options.Quality = None,
    lossy_color: Annotated[
        bool, typer.Option("--lossy-color", help="Store colour as H.264, which is far smaller.")
    ] = False,
    balance: Annotated[
        list[str] | None,
        typer.Option(metavar="EVENT=SHARE", help="Such as won=10%. The rest is ordinary play."),
    ] = None,
    split: Annotated[
        str, typer.Option(metavar="A,B,C", help="Of the recordings: train, validation and test.")
    ] = "80,10,10",
    most_clips: Annotated[
        str | None,
        typer.Option(metavar="N|A,B,C", help="Keep no more in each split, and still balanced."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="S", min=0, max=2**62, help="For splits, balance and episodes.")
    ] = 0,
    episodes: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=100_000, rich_help_panel=_WORLDS, help="Of each."),
    ] = 10,
    seconds: Annotated[
        float,
        typer.Option(metavar="N", rich_help_panel=_WORLDS, help="Unless an episode ends sooner."),
    ] = 30.0,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE",
            show_default="auto",
            rich_help_panel=_WORLDS,
            help="auto, random, idle or a script. Several take turns.",
        ),
    ] = None,
    tick_rate: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            show_default="the program's",
            rich_help_panel=_WORLDS,
            help="Ticks a second. At that of --fps, keys change only between frames.",
        ),
    ] = None,
    describe: Annotated[
        bool,
        typer.Option(
            "--describe", rich_help_panel=_CAPTIONS, help="Ask $STATECAST_CHAT_ENDPOINT for them."
        ),
    ] = False,
    endpoint: Annotated[
        str | None,
        typer.Option(metavar="URL", rich_help_panel=_CAPTIONS, help="Ask this server for them."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", rich_help_panel=_CAPTIONS, help="The server's.")
    ] = None,
    key_env: Annotated[
        str, typer.Option(metavar="VARIABLE", rich_help_panel=_CAPTIONS, help="Holds its key.")
    ] = KEY_VARIABLE,
    workers: worker_options.Count = None,
    ray: worker_options.Ray = None,
    ray_gpus: worker_options.RayGpus = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Build a data set of clips from recordings, or from world programs that it plays."""
    from statecast.dataset.layout import require_pyarrow

    require_pyarrow()
    from statecast.cli.progress import meter
    from statecast.dataset.export import Export
    from statecast.dataset.labels import parse_labels
    from statecast.dataset.planning import Wishes
    from statecast.godot.launch import parse_size
    from statecast.render.contract import RendererConfig
    from statecast.render.painter import Painter, refuse_unknown_options
    from statecast.workers import Workers

    options = model_options.renderer_options(option, None, quality=quality)
    if renderer == "engine" and (look or options):
        raise InputError("the engine's pictures take no --look, --option or --quality")
    pictured = renderer == "engine" if renderer or look or options else None
    labels = parse_labels(balance or [])
    wishes = Wishes(frames, fps, view, pictured, labels, _shares(split), seed, _counts(most_clips))
    name = "look" if renderer in (None, "engine") else str(renderer)
    painter = Painter.of(name, look, RendererConfig(None, options))
    if pictured is False:
        refuse_unknown_options([painter])
    pixels = None if size is None else parse_size(size)
    chat = _chat(describe, endpoint, model, key_env)
    files = [file for source in sources for file in files_of(Location.of(source))]
    worlds = [file for file in files if file.suffix in WORLD_SUFFIXES]
    if (policy or tick_rate) and not worlds:
        raise InputError(f"{'--policy' if policy else '--tick-rate'} is for a world program")
    seeds = range(seed * episodes, (seed + 1) * episodes)
    policies = policy or ["auto"]
    played = dict(_episodes(worlds, seeds, seconds, pixels or _WORLD_SIZE, policies, tick_rate))
    game = _game(next(iter(played.values()))) if len(worlds) == 1 else None
    with Workers(workers, ray, ray_gpus) as pool, worker_options.resumable():
        folder = Location.of(output)
        job = Export(folder, wishes, painter, pool, pixels, lossy_color, chat, meter, game)
        manifest = job.run([file for file in files if file not in worlds], played)
    print(json.dumps(manifest) if as_json else "\n".join(_report(manifest, output)))


def _shares(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(piece.strip().removesuffix("%")) for piece in re.split("[,/]", text))
    except ValueError:
        return ()


def _counts(text: str | None) -> tuple[int, ...]:
    if text is None:
        return ()
    counts = tuple(int(n) if n.strip().isdecimal() and len(n) < 12 else 0 for n in text.split(","))
    return counts * 3 if len(counts) == 1 else counts


def _game(episode: "Episode") -> dict[str, Any]:
    from statecast_engine.language.program import Program
    from statecast_engine.playing.exposure import described

    return described(Program(episode.text, episode.source))


def _chat(describe: bool, url: str | None, model: str | None, key_env: str) -> "Chat | None":
    from statecast.chat.endpoint import Endpoint

    if not (describe or url or model):
        return None
    if not (url := url or os.environ.get("STATECAST_CHAT_ENDPOINT")):
        raise InputError("semantic captions need a server: give --endpoint URL")
    return Endpoint(url, model, key=key_in(key_env))


def _episodes(
    worlds: Sequence[Location],
    seeds: range,
    seconds: float,
    size: tuple[int, int],
    policies: Sequence[str],
    rate: int | None,
) -> Iterator[tuple[str, "Episode"]]:
    for world in worlds:
        from statecast_engine.document.reading import read_text
        from statecast_engine.language.program import Program
        from statecast_engine.playing.episodes import Episode
        from statecast_engine.playing.policies import BUILT_IN, find_policy

        if not 0 < seconds <= 86_400:
            raise InputError(f"an episode lasts up to 86,400 seconds, not {seconds:g}")
        with world.fetched() as path:
            text = read_text(path)
        program, scripts = Program(text, str(world)), {}
        for policy in policies:
            find_policy(policy, program)  # A mistake is told before anything is played.
            scripts[policy] = None if policy.lower() in BUILT_IN else read_text(Path(policy))
        for number, seed in enumerate(seeds):
            policy = policies[number % len(policies)]
            recipe = repr((text, seconds, size, scripts[policy] or policy, rate))
            digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
            episode = Episode(
                text, str(world), seed % 2**63, seconds, size, policy, scripts[policy], rate
            )
            yield f"{Path(world.name).stem}-{digest}-{seed:05d}.mcap", episode


def _report(manifest: Mapping[str, Any], output: str) -> Iterator[str]:
    cuts = [cut for each in manifest["recordings"] for cut in each["cuts"]]
    for reason, count in Counter(cut["reason"] for cut in cuts).most_common():
        lost = sum(cut["end"] - cut["start"] for cut in cuts if cut["reason"] == reason)
        yield f"cut {lost:,.2f} s in {count:,} {'place' if count == 1 else 'places'}: {reason}"
    if manifest["left_out_for_balance"]:
        yield f"left out {manifest['left_out_for_balance']:,} clips for balance"
    for split, labels in manifest["clips"].items():
        sources = sum(each["split"] == split for each in manifest["recordings"])
        listed = ", ".join(f"{count:,} {label}" for label, count in labels.items()) or "no clips"
        yield f"{split}: {listed}; from {sources:,} of {len(manifest['recordings']):,} recordings"
    total = sum(sum(labels.values()) for labels in manifest["clips"].values())
    shape = f"{manifest['frames']:,} frames at {manifest['fps']:g} a second"
    yield f"wrote {total:,} clips of {shape} to {output}"
