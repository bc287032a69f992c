"""The half of `statecast eval` that measures a renderer on a recording."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from statecast.arrays import U8
from statecast.cli.progress import counted
from statecast.errors import InputError
from statecast.media.video import read_video
from statecast.recording.playback import read_pictures, read_shot_times, read_shots_and_cuts
from statecast.render.contract import Picture, RendererConfig, Shot
from statecast.render.registry import open_sole_stream
from statecast_neural.judging.footage import Motion, drawn, person_test
from statecast_neural.judging.likeness import Likeness
from statecast_neural.look import renderer as looks

Figures = dict[str, float | None]


def measure(
    recording: Path,
    renderer: str,
    config: RendererConfig,
    against: str | None,
    traced: int,
    samples: int,
) -> Figures:
    count = len(read_shot_times(recording))
    if not count:
        raise InputError(f"no tick of {recording} has a camera")
    source = (against or "recorded").lower()
    pictures = sum(1 for _ in _pictures(recording)) if source == "recorded" else 0
    if against and source == "recorded" and not pictures:
        raise InputError(f"{recording} has no pictures; record with `play --capture SECONDS`")
    reference_of: Callable[[int, Shot], U8 | None] = lambda number, shot: None  # noqa: E731
    names = str(config.options.get("names", ""))
    if source == "traced":
        reference_of = _tracer(count, traced, samples, names)
    elif against and source != "recorded":
        reference_of = _video(Path(against))
    stream = open_sole_stream(renderer, config, also=["names"])
    surfaces = looks.load(config).open_stream({})
    likeness, motion = Likeness(), Motion(surfaces, person_test(names))
    frames = drawn(read_shots_and_cuts(recording), stream)
    for number, each in enumerate(counted(frames, "Measuring", count)):
        motion.add(each)
        if (reference := reference_of(number, each.shot)) is not None:
            likeness.add(each.rgb, reference)
    for picture in counted(_pictures(recording), "Comparing", pictures) if pictures else ():
        stream.reset()
        (each,) = drawn([(picture.shot, False)], stream)
        assert picture.rgb is not None
        likeness.add(each.rgb, picture.rgb)
    return {"frames": count, **likeness.figures(), **motion.figures()}


def _pictures(recording: Path) -> Iterator[Picture]:
    found = read_pictures(recording, on_damage=lambda _: None)  # The shots' reader tells of it.
    return (each for each in found if each.rgb is not None and not each.isolated)


def _tracer(count: int, traced: int, samples: int, names: str) -> Callable[[int, Shot], U8 | None]:
    from statecast_neural.tracing.teacher import PathTracer

    tracer, chosen = PathTracer(names=names), ((np.arange(traced) + 0.5) * count // traced)
    return lambda number, shot: tracer.stage(shot).render(samples) if number in chosen else None


def _video(path: Path) -> Callable[[int, Shot], U8]:
    if not path.is_file():
        raise InputError(f"--against is recorded, traced or a video, and there is no file {path}")
    frames = read_video(path)

    def following(number: int, shot: Shot) -> U8:
        if (rgb := next(frames, None)) is None:
            raise InputError(f"{path} has {number:,} frames, and needs one for each tick")
        return rgb

    return following


def describe(figures: Mapping[str, Any]) -> str:
    lines = [f"frames drawn: {figures['frames']:,}"]
    if figures["references"]:
        lines.append(
            "against {references:,} references: PSNR {psnr:.1f} dB (worst 1% of tiles "
            "{psnr_worst_tiles:.1f}), SSIM {ssim:.3f}, FLIP {flip:.3f}".format(**figures)
        )
    else:
        lines.append("PSNR, SSIM and FLIP: not measured; name reference frames with --against")
    for title, key, detail, otherwise in (
        ("warp error", "warp_error", "edge_sharpness", "no surface is in two frames"),
        ("entity IoU", "entity_iou", "sightings", "no person is in view"),
        ("on re-entry", "reentry_iou", "reentry_sightings", "nobody comes back into view"),
    ):
        if figures[key] is None:
            lines.append(f"{title}: not measured; {otherwise}")
        else:
            beside = f"{detail.replace('_', ' ')} {round(figures[detail] or 0, 3):,}"
            lines.append(f"{title}: {figures[key]:.3f} ({beside})")
    return "\n".join(lines)
