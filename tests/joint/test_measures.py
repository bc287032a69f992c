"""The measures, on predictions whose faults are known."""

from dataclasses import replace

import pytest

from statecast.cli.progress import meter
from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast_neural.joint import file, measures
from statecast_neural.joint.examples import read_clips
from tests.cli.running import run
from tests.joint.rig import FROZEN

GAME = file.read_settings(FROZEN).game
BLAST, REFUSAL = "blast:by=hero", "refused:action=blast,reason=the charge*"


@pytest.fixture(scope="module")
def clips(data):
    data = DataSet(data)
    return read_clips(data, data.clips("train"), (16, 8), meter)


def right_with(clips, fault):
    played = [measures.truth(GAME, clip, 5) for clip in clips]
    for each in played:
        fault(each)
    return {label for label, found in measures.outcomes(GAME, clips, played).items() if any(found)}


def test_alignment_is_one_less_the_mean_error_over_the_maximum(clips):
    true = [measures.truth(GAME, clip, 5) for clip in clips]
    assert measures.alignment(GAME, clips, true) == 1
    # Health is one of three gauges, with a maximum of 6. No gauge shows x.
    off = [replace(each, states=each.states + [0, 5, 3, 0]) for each in true]  # noqa: RUF005
    assert measures.alignment(GAME, clips, off) == pytest.approx(1 - 0.5 / 3)
    assert all(all(found) for found in measures.commands(GAME, clips, true).values())
    assert not any(
        measures.commands(GAME, clips, [measures.unchanging(GAME, c, 5) for c in clips])["walk"]
    )


def test_an_outcome_needs_both_its_event_and_its_effect_on_the_gauges(clips):
    everything = {"won", BLAST, REFUSAL, "ordinary"}
    assert right_with(clips, lambda each: None) == everything
    assert right_with(clips, lambda each: each.events.fill(False)) == {REFUSAL, "ordinary"}
    assert right_with(clips, lambda each: each.events.fill(True)) == {"won", BLAST}
    assert right_with(clips, lambda each: each.states.fill(3)) == {REFUSAL, "ordinary"}


def test_eval_gives_the_veto_s_figures_and_a_sheet(data, world, tmp_path):
    options = ("--option", f"world={world}", "--option", f"sheet={tmp_path / 'a.png'}")
    report = run("eval", data, "--joint", FROZEN, *options).stdout
    assert "the model, with the veto" in report and (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("option", "words"),
    [("split=validation", "no split"), ("clips=few", "whole number"), ("speed=1", "no option")],
)
def test_a_mistake_in_measuring_is_named(data, option, words):
    with pytest.raises(InputError, match=words):
        run("eval", data, "--joint", FROZEN, "--option", option)
