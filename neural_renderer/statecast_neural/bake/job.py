"""A whole bake: survey, train, judge and save. The survey reaches training only as a recording."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.errors import InputError
from statecast.files import atomic_output
from statecast.godot.capture import CaptureSession
from statecast.recording import read_pictures, read_updates
from statecast.unreal.launch import UnrealCaptureSession
from statecast.unreal.project import is_unreal
from statecast_neural.bake.clock import Clock, Listener, shown_clock
from statecast_neural.bake.survey import first_picture, survey
from statecast_neural.bake.teachers import Teacher
from statecast_neural.evaluation import compare, save_side_by_side
from statecast_neural.look.file import load_look, save_look
from statecast_neural.look.model import Field
from statecast_neural.metrics import Figures, measure

if TYPE_CHECKING:
    import torch

_SURVEY_SHARE = 0.4


@dataclass(frozen=True)
class Job:
    sources: Sequence[Path]  # At most one game, and any number of recordings.
    output: Path
    deadline: float  # By `time.monotonic`.
    width: int = 640
    height: int = 360
    record: Path | None = None  # Where to keep the survey.
    update: bool = False  # Adds to the look at `output` the kinds that it lacks.
    scene: str | None = None  # Where the survey starts, if not in the main scene.
    include: Sequence[str] = ()  # Scenes that the game spawns only later.
    listener: Listener | None = None  # Takes the place of the progress bars.
    teacher: Teacher | None = None  # Restyles the engine's pictures.
    device: str | None = None  # As torch names it. None is a CUDA GPU if there is one.


@dataclass(frozen=True)
class Report:
    look: Path
    kinds: int
    pictures: int  # That it learned from.
    held_out: Figures
    side_by_side: Path | None  # None if there were too few pictures to hold any out.
    new_kinds: int = 0  # Or changed ones.
    painted: int = 0  # Pictures that a teacher restyled.
    rounds: int = 0  # Of its painting.


def run(job: Job) -> Report:
    game, recordings = sort_sources(job)
    if job.update and job.teacher:
        raise InputError("--update cannot restyle: bake afresh with the teacher")
    if job.device is not None:  # A mistake in it is told before the survey.
        _device_of(job)
    base = load_look(job.output) if job.update else None
    if base and base.kit:
        raise InputError(f"{job.output} holds models: bake the game apart, and layer the two looks")
    known = base.fields if base else {}
    with (
        atomic_output(job.output) as draft,
        tempfile.TemporaryDirectory(prefix="statecast-") as scratch,
        shown_clock(job.deadline, job.listener) as clock,
    ):
        if game is not None:
            recordings.append(job.record or Path(scratch, "survey.mcap"))
            _survey(job, game, recordings[-1], clock, known)
        # Only now, so that a mistake in the arguments does not wait for torch to load.
        from statecast_neural.bake.restyling import restyle
        from statecast_neural.bake.training import split_pictures, train
        from statecast_neural.diffusion.faults import within_memory

        with clock.stage("Reading", 0.25) as stage:
            pictures, held_out = split_pictures([read_pictures(path) for path in recordings], stage)
        clock.reserve(6 + 0.5 * len(held_out))
        device, teacher = _device_of(job), job.teacher
        with within_memory(f"train on {device}", "give fewer --minutes, or another --device"):
            if teacher:
                look, held_out, painted, rounds = restyle(
                    pictures, held_out, teacher, clock, device
                )
            else:
                look, painted, rounds = train(pictures, clock, base, device), 0, 0
        save_look(look, draft)
    comparisons = compare(look, held_out)
    sheet = job.output.with_name(f"{job.output.name}.png") if comparisons else None
    if sheet:
        save_side_by_side(comparisons, sheet)
    kinds, figures = len(look.fields), measure(comparisons)
    learned = sum(field is not known.get(kind) for kind, field in look.fields.items())
    return Report(job.output, kinds, len(pictures), figures, sheet, learned, painted, rounds)


def _device_of(job: Job) -> "torch.device":
    from statecast_neural.torch_device import choose_device

    return choose_device(job.device, mps=False)


def _survey(job: Job, game: Path, record: Path, clock: Clock, known: Mapping[str, Field]) -> None:
    with ExitStack() as stack:
        # A stage of its own, so that a slow start does not use up the survey's share.
        with clock.stage("Starting", 0.2) as stage:
            stage.elapsed()
            engine = UnrealCaptureSession if is_unreal(game) else CaptureSession
            session = stack.enter_context(
                engine(game, width=job.width, height=job.height, record=record, scene=job.scene)
            )
            first = first_picture(session)
        with clock.stage("Survey", _SURVEY_SHARE) as stage:
            survey(session, first, stage, job.include, known)


def sort_sources(job: Job) -> tuple[Path | None, list[Path]]:
    for source in job.sources:
        if not source.exists():
            raise InputError(f"{source} does not exist")
    outputs = [path for path in (job.output, job.record) if path]
    named = [path.resolve() for path in (*outputs, *job.sources)]
    for path in outputs:
        if named.count(path.resolve()) > 1:
            raise InputError(f"{path} would be overwritten: give each file its own name")
    games = [
        s for s in job.sources if s.is_dir() or s.name.lower() == "project.godot" or is_unreal(s)
    ]
    if len(games) > 1:
        raise InputError(f"a look is baked from one game, not {len(games)}")
    if job.record and not games:
        raise InputError("--record keeps a game's survey, and no game was given")
    if (job.scene or job.include) and not games:
        raise InputError("--scene and --include steer a game's survey, and no game was given")
    recordings = [source for source in job.sources if source not in games]
    for recording in recordings:  # Find out now, not after the survey, if it is no recording.
        next(read_updates(recording))
    return (games[0] if games else None), recordings
