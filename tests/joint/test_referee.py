"""The veto, on states from the duel itself."""

import pytest

from statecast import InputError
from statecast_engine import World
from statecast_engine.language.program import Program
from statecast_engine.playing.episodes import at_rate
from statecast_engine.playing.exposure import hidden_values, protagonists
from statecast_engine.playing.policies import autoplay
from statecast_engine.playing.referee import Referee
from tests.joint.rig import DUEL

TEXT = DUEL.read_text()


def duel(seed=0):
    return World(at_rate(Program(TEXT), 10), seed=seed)


def values_of(world):
    shown = {f"{w}.{k}": world[w][k] for w in ("red", "blue") for k in ("health", "meter")}
    found = {"clock": world.facts["clock"], **shown, **hidden_values(world, protagonists(world))}
    return {name: float(value) for name, value in found.items()}


@pytest.fixture
def referee():
    return Referee(TEXT, "duel", list(values_of(duel())), 10)


def test_what_the_game_really_does_is_never_rejected(referee):
    world, seen = duel(seed=1), set()
    while not world.outcome:
        leap = ["w"] if world.tick % 20 == 5 else []
        before, report = values_of(world), world.step(*autoplay(world), *leap)
        events, after = {f"{e.subject}:{e.name}" for e in report.events}, values_of(world)
        values, allowed = referee.review(before, after, events)
        assert values == pytest.approx(after) and allowed == events
        seen |= {each.name for each in report.events} | {"refusal" for _ in report.refusals}
    assert {"special", "punch", "refusal"} <= seen and not referee.vetoes


@pytest.mark.parametrize("events", [{"red:special"}, set()])
def test_a_special_move_without_meter_is_taken_back_whether_or_not_it_is_owned_up_to(
    referee, events
):
    world = duel()
    world.do("red.meter = 100")
    before = values_of(world) | {"red.meter": 60}
    world.step("g", "left")
    after = values_of(world)
    assert (after["red_fire.visible"], after["red.meter"]) == (1, 0)
    values, allowed = referee.review(before, after, events | {"blue:step"})
    assert (values["red_fire.visible"], values["red.meter"], allowed) == (0, 60, {"blue:step"})
    assert values["blue.x"] == after["blue.x"] < before["blue.x"]
    assert referee.vetoes == {"red:special": 1}


def close_up(script):
    world = duel()
    world.do(f"red.x = 1.4\nblue.meter = 100\n{script}")
    return world, values_of(world) | {"blue.meter": 90}


def test_a_lawful_blow_counts_beside_a_special_move_that_is_taken_back(referee):
    world, before = close_up("red.health = 20")
    world.step("k", "l")
    after = values_of(world) | {"blue_fire.visible": 1}  # In the game it has already burnt out.
    values, allowed = referee.review(before, after, {"blue:punch", "blue:special", "lost"})
    assert (values["red.health"], values["blue.meter"], values["blue_fire.visible"]) == (15, 100, 0)
    assert allowed == {"blue:punch"}


def test_a_meter_is_not_spent_on_a_move_that_is_refused(referee):
    _, before = close_up("")
    assert referee.review(before, before | {"blue.meter": 0}, set())[0]["blue.meter"] == 90


def test_a_value_is_kept_to_the_range_that_the_rules_can_give_it(referee):
    before = values_of(duel())
    values, _ = referee.review(before, before | {"red.meter": 130, "blue.health": -4}, set())
    assert (values["red.meter"], values["blue.health"]) == (100, 0)


def test_a_game_does_not_go_on_once_its_time_is_up(referee):
    before = values_of(duel()) | {"clock": 0.1, "blue.health": 50}
    assert referee.review(before, before | {"clock": 0}, set())[1] == {"won"}


def test_another_world_is_refused_as_such_whatever_else_is_unsuitable():
    hunt = DUEL.with_name("hunt.yaml")  # It cannot change its rate either.
    with pytest.raises(InputError, match="it is not the model's game"):
        Referee(hunt.read_text(), str(hunt), list(values_of(duel())), 10)
