"""The half of `statecast eval` that judges generated fights."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from statecast.chat.endpoint import Endpoint
from statecast.cli.author import KEY_VARIABLE, key_in
from statecast.cli.progress import counted
from statecast.render.contract import RendererConfig, Shot
from statecast.render.registry import open_sole_stream
from statecast_engine.skirmishes import FAULTS, Skirmish
from statecast_neural.judging.asking import count_by_asking
from statecast_neural.judging.combat import Judge, Questions, Score, questions_for
from statecast_neural.judging.footage import drawn
from statecast_neural.judging.spotter import Spotter
from statecast_neural.tracing.teacher import PathTracer

Scores = Mapping[str, Mapping[str, float | None]]


def judge_at(url: str | None, model: str | None) -> Judge:
    if url is None:
        return Spotter().count
    return partial(count_by_asking, Endpoint(url, model, key=key_in(KEY_VARIABLE)))


def _clips() -> Iterator[tuple[Skirmish, list[Shot], Questions]]:
    for clip in map(Skirmish, itertools.count()):
        if questions := questions_for(shots := clip.shots(), clip.seed):
            yield clip, shots, questions


def measure(name: str, config: RendererConfig, clips: int, judge: Judge, samples: int) -> Scores:
    """With `samples`, the teacher's frames are judged too."""
    stream = open_sole_stream(name, config)
    tracer = PathTracer() if samples else None
    scores: dict[str, Score] = defaultdict(lambda: Score(judge))
    for clip, shots, questions in counted(itertools.islice(_clips(), clips), "Judging", clips):
        for fault in (None, *FAULTS):
            stream.reset()
            sent = clip.shots(fault) if fault else shots
            frames = [each.rgb for each in drawn(((shot, False) for shot in sent), stream)]
            scores[fault or "renderer"].add(questions, (frames[n] for n in questions.frames))
        if tracer:
            traced = (tracer.stage(shots[n]).render(samples) for n in questions.frames)
            scores["teacher"].add(questions, traced)
    return {title: score.figures() for title, score in scores.items()}


def describe(scores: Scores) -> str:
    lines = [f"{'':20}{'count':>8}{'plain':>8}{'state':>8}"]
    for title, figures in scores.items():
        cells = ("-" if value is None else f"{value:.1f}%" for value in figures.values())
        lines.append(f"{title:20}" + "".join(f"{cell:>8}" for cell in cells))
    return "\n".join(lines)
