"""The half of `statecast eval` that measures a joint model on a data set's held-out clips."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from statecast import extras
from statecast.cli.play_joint import passes_in, referee_of, whole_option
from statecast.cli.progress import meter
from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast.scene.snapshot import Value
from statecast_neural.joint import file

_OPTIONS = ("split", "clips", "seed", "world", "compare", "sheet")


def measure(
    model: Path, source: Path, options: Mapping[str, Value], device: str | None
) -> dict[str, Any]:
    extras.require("train", "a joint model", "torch")
    others = [Path(name) for name in str(options.get("compare", "")).split(",") if name]
    game, *_ = (file.read_settings(path).game for path in (model, *others))
    data, passes = DataSet(source), passes_in(options, _OPTIONS)
    split = str(options.get("split", "test"))
    most = whole_option(options, "clips", 1000, range(1, 100_001))
    seed = whole_option(options, "seed", 0, range(2**31))
    sheet = Path(str(options["sheet"])) if "sheet" in options else None
    if sheet and (sheet.suffix.lower() != ".png" or not sheet.parent.is_dir()):
        raise InputError(f"the sheet is a .png file in a folder that exists, not {sheet}")
    referee = referee_of(Path(str(options["world"])), game) if "world" in options else None
    from statecast_neural.joint.evaluation import Exam
    from statecast_neural.joint.network import load_model
    from statecast_neural.torch_device import choose_device

    where = choose_device(device)
    exam = Exam(data, split, most, passes, seed, meter)
    figures = exam.in_full(load_model(model, where), referee.review if referee else None, sheet)
    if referee:
        figures["with_veto"]["rejected"] = dict(referee.vetoes)
    figures["compared"] = {str(path): exam.scores(load_model(path, where)) for path in others}
    if sheet:
        figures["sheet"] = str(sheet)
    return figures


def describe(figures: Mapping[str, Any]) -> str:
    return "\n".join(_lines(figures))


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    rows = {"the model": figures["model"], "a state that never changes": figures["unchanging"]}
    rows |= {"the model, with no keys": figures["no_keys"]}
    for name, title in (
        ("wrong_strategy", "told the wrong strategy"),
        ("with_veto", "with the veto"),
    ):
        if name in figures:
            rows[f"the model, {title}"] = figures[name]
    rows |= {Path(path).name: each for path, each in figures["compared"].items()}
    yield (
        f"{figures['clips']:,} free rollouts of {figures['seconds']:g} s on the "
        f"{figures['split']} split; alignment is of {', '.join(figures['model']['errors'])}"
    )
    wide = max(map(len, rows))
    yield f"{'':{wide}}  alignment  critical outcomes  commands   PSNR  moving  steps"
    for name, row in rows.items():
        pictures = row.get("psnr")
        yield (
            f"{name:{wide}}  {row['alignment']:9.4f}  {_share(row['critical']):>17}  "
            f"{_share(row['commanded']):>8}  "
            + (f"{pictures['whole']:5.1f}  {pictures['moving']:6.1f}" if pictures else " " * 13)
            + (f"  {row['steps']:,}" if "steps" in row else "")
        ).rstrip()
    for part, title, base in (
        ("outcomes", "clips that end or turn as they should", "unchanging"),
        ("commands", "commanded actions that happen", "no_keys"),
    ):
        beside = "a state that never changes" if base == "unchanging" else "with no keys"
        yield f"{title} (beside {beside}):"
        for name, count in figures["model"][part].items():
            right = f"{count['right']:,} of {count['of']:,}"
            yield f"  {name}: {right}, {_share(count)} ({_share(figures[base][part][name])})"
    if "with_veto" in figures:
        listed = ", ".join(f"{k} x{n:,}" for k, n in figures["with_veto"]["rejected"].items())
        yield f"the rules rejected {listed or 'nothing'}"
    if "sheet" in figures:
        yield f"wrote {figures['sheet']}"


def _share(count: Mapping[str, int]) -> str:
    return f"{count['right'] / count['of']:.1%}" if count["of"] else "-"
