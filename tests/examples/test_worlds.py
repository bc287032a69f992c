import re

import numpy as np
import pytest

from statecast_engine import World
from statecast_engine.checking.verdict import check
from statecast_engine.playing.cameras import Viewpoint
from statecast_engine.playing.policies import autoplay
from tests.engine.rig import EXAMPLES, ROOT, run


def to_the_end(name, policy=autoplay):
    world, events = World.load(EXAMPLES / f"{name}.yaml"), []
    while not world.outcome and world.tick < 9000:
        events += world.step(*policy(world)).events
    return world, events


@pytest.mark.parametrize(
    "name", ["squad", "duel", "quest", "race", "bricks", "hunt", "hunt-lessons"]
)
def test_check_finds_nothing(name):
    text = (EXAMPLES / f"{name}.yaml").read_text()
    assert check(text, ticks=20, folder=EXAMPLES).findings == []


def test_the_squad_takes_the_village_from_reinforcements_that_come_from_off_screen():
    arrivals = []

    def watching(world):
        for event in world.report.events:
            if event.name == "spawn" and event.subject.startswith("raider"):
                arrivals.append(world.ask(f"distance(captain, {event.subject})"))
                eye, new = Viewpoint("captain").camera(world, 16, 9), world[event.subject]
                point = [new["x"], 1, new["z"], 1]
                x, _, _, w = eye.clip_from_camera @ np.linalg.inv(eye.world_from_camera) @ point
                assert abs(x) > w
        return autoplay(world)

    world, _ = to_the_end("squad", watching)
    assert world.outcome == "won" and world["depot"]["destroyed"]
    assert len(arrivals) >= 2
    assert world.facts["factions.red.losses"] == 6 + len(arrivals)
    assert not world.column("raider", "alive").any()


@pytest.mark.slow
def test_the_hunt_is_fought_to_an_end_and_lost_by_a_hunter_who_does_nothing():
    world, events = to_the_end("hunt")
    assert world.outcome and any(e.name == "hurt" and e.subject == "beast" for e in events)
    assert to_the_end("hunt", lambda world: [])[0].outcome == "lost"


def test_a_soldier_dies_by_a_sentence_and_the_captain_s_death_loses():
    world = World.load(EXAMPLES / "squad.yaml")
    world.step("soldier_3 dies")
    assert (world["soldier_3"]["alive"], world.facts["factions.red.losses"]) == (False, 1)
    world.step("captain dies")
    assert world.outcome == "lost"


def test_the_duel_ends_by_knockout_with_specials_or_else_by_the_clock():
    world = World.load(EXAMPLES / "duel.yaml")
    assert world.step("red special").refusals[0].reason == "the meter is at 0 of 100"
    world, events = to_the_end("duel")
    assert "knockout" in world.state.ending and min(world.column("fighter", "health")) == 0
    assert "special" in {event.name for event in events}
    world = World.load(EXAMPLES / "duel.yaml")
    world.do("clock = 1\nred.health = 90")
    assert (run(world, 99).tick, world.state.ending) == (60, "blue wins on points")


def test_the_quest_needs_the_key_to_pass_the_door():
    world = run(World.load(EXAMPLES / "quest.yaml"), 280, "w")
    assert world["hero"]["z"] > world["gate"]["z"]
    assert world.step("e").refusals[0].reason == "it is locked; find the key"
    world, _ = to_the_end("quest")
    assert world.outcome == "won" and world["gate"]["open"] and world["chest"]["open"]
    assert (world.facts["inventory.keys"], world.facts["inventory.coins"]) == (0, 105)


def test_the_race_is_won_after_three_whole_laps():
    world, _ = to_the_end("race")
    assert world.outcome == "won" and max(world.column("car", "passed")) == 36


def test_the_bricks_are_all_broken_or_the_balls_all_lost():
    world, _ = to_the_end("bricks")
    assert (world.outcome, world.facts["score"], world.names("brick")) == ("won", 800, [])
    world, _ = to_the_end("bricks", lambda w: ["space" if w.facts["serving"] else "left"])
    assert (world.outcome, world.facts["lives"]) == ("lost", 0)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_each_step_of_the_tutorial_runs_and_its_game_can_be_won_and_lost():
    first, keys, rules, wolf, more = blocks("guides/worlds.md", "yaml")
    text = first.replace("entities:", f"{wolf}entities:") + keys + rules + more
    for step in (first, first + keys + rules, text):
        assert check(step, ticks=5).findings == []
    (finding,) = check(text.replace("do: health", "do: helth")).findings
    assert finding.describe("coins.yaml") in (ROOT / "docs" / "guides/worlds.md").read_text()
    assert "nothing removes" in str(check(text.replace(", remove()", ""), ticks=1).findings[0])
    assert run(World(text), 1800).outcome == "lost"
    world = World(text)
    while not world.outcome:
        dx, dz = (world.ask(f"hero.nearest(coin).{axis} - hero.{axis}") for axis in "xz")
        world.step(*"d" * (dx > 0.2), *"a" * (dx < -0.2), *"s" * (dz > 0.2), *"w" * (dz < -0.2))
    assert world.outcome == "won"


def test_the_manual_s_python_runs(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for code in blocks("reference/worlds.md", "python"):
        exec(code, {})
    assert "the dead do not shoot" in capsys.readouterr().out
