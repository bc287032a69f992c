import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

from statecast.errors import InputError
from statecast_engine import ProgramError, World
from statecast_engine.playing.policies import autoplay, random_keys
from tests.engine.rig import EXAMPLES, made, run

FIXTURES = Path(__file__).parent / "fixtures"
FOREVER = FIXTURES / "version-1.yaml"


def play(world, ticks, policy=random_keys):
    for _ in range(ticks):
        world.step(*policy(world))
    return world


def test_another_process_without_vector_instructions_reaches_the_same_bits():
    code = (
        "import sys; from tests.engine.test_time_travel import *;"
        "print([play(World.load(p), 200, autoplay).digest() for p in sys.argv[1:]])"
    )
    paths = [FOREVER, EXAMPLES / "squad.yaml"]
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__), "PYTHONHASHSEED": "5"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code, *paths], env=os.environ | plain, cwd=EXAMPLES.parents[1]
    )
    assert printed.decode().strip() == str(
        [play(World.load(p), 200, autoplay).digest() for p in paths]
    )


@pytest.mark.parametrize("ticks", [600, pytest.param(100_000, marks=pytest.mark.slow)])
def test_a_run_with_saves_and_loads_ends_like_one_without(tmp_path, ticks):
    straight, broken = play(World.load(FOREVER), ticks), World.load(FOREVER)
    stops = np.sort(np.random.default_rng(0).integers(ticks, size=40))
    for stop in [*stops, ticks]:
        play(broken, stop - broken.tick).save(tmp_path / "x.save")
        broken = World.load(tmp_path / "x.save")
    assert broken.tick == ticks and broken.facts["stats.caught"] > ticks / 300
    assert broken.digest() == straight.digest()


def test_rewinding_returns_to_the_very_state_and_branches_are_apart():
    world = play(World.load(FOREVER), 130)
    early = world.digest()
    play(world, 50).do("stats.caught = 99")
    late, twin = play(world, 90).digest(), world.branch()
    world.rewind(140)
    assert (world.tick, world.digest(), twin.digest()) == (130, early, late)
    twin.rewind(5)
    assert play(twin, 5).digest() == late
    with pytest.raises(InputError, match="earliest kept is 0"):
        world.rewind(131)


def test_watching_changes_nothing():
    world = World.load(FOREVER)
    before = world.digest()
    assert world.ask("'new text' if random() < 2 else ''") == "new text"
    autoplay(world)
    assert world.digest() == before


def test_rules_change_while_it_runs_and_the_change_is_saved(tmp_path):
    world = run(made("facts: {n: 0}\nrules: {count: {do: n += 1}}"), 3)
    world.set_rule("count", "do: n += 10")
    with pytest.raises(ProgramError, match="unknown"):
        world.set_rule("count", {"do": "m += 1"})
    run(world, 2).save(tmp_path / "x.save")
    assert run(World.load(tmp_path / "x.save"), 1).facts == {"n": 33}
    world.set_rule("count", None)
    assert run(world, 2).facts == {"n": 23}
    world.rewind(5)
    assert run(world, 1).facts == {"n": 3}


def test_a_new_program_keeps_the_state_and_adds_to_it():
    world = made("types: {cat: {attributes: {lives: 9}}}\nentities: {cat: {count: 2}}")
    world.do("cat_1.lives = 1")
    world.change(
        "types: {cat: {attributes: {lives: 7, fed: true}}}\nentities: {cat: {count: 2}, dog: {}}"
    )
    assert list(world.column("cat", "lives")) == [1, 7]
    assert world["cat_1"]["fed"] and "dog" in world


def test_a_save_of_version_1_opens_whole_and_goes_on():
    world = World.load(FIXTURES / "version-1.save")
    assert world.digest() == (FIXTURES / "version-1.digest").read_text().strip()
    assert world.tick == 400 and world.program.amendments
    assert play(world, 600).facts["stats.caught"] > 0


def test_a_damaged_save_is_refused(tmp_path):
    whole = (FIXTURES / "version-1.save").read_bytes()
    damaged = [whole[:cut] for cut in range(9, len(whole), 397)]
    newer = whole.replace(b'"version":"1"', b'"version":"2"')
    for data in [*damaged, whole[:-1] + b"\x55", newer]:
        (tmp_path / "x.save").write_bytes(data)
        with pytest.raises(InputError, match="upgrade" if data is newer else "save"):
            World.load(tmp_path / "x.save")


def test_a_rule_that_is_added_late_starts_its_clock_then():
    world = run(made("facts: {n: 0}\nrules: {old: {on: start, do: n += 1}}"), 200)
    world.set_rule("new", {"on": "start", "do": "n += 10"})
    world.set_rule("later", {"after": 1, "do": "n += 100"})
    assert [run(world, ticks).facts["n"] for ticks in (59, 1, 99)] == [11, 111, 111]
