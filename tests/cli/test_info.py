import json
import math
from pathlib import Path

import pytest

from statecast.recording import Recorder, recorder
from statecast.scene.state import Scene
from statecast.wire import codec
from tests.cli.running import run
from tests.recording.runs import busy_update, record, update_at
from tests.service.rig import cube, poses


def info(*arguments):
    return json.loads(run("info", *arguments, "--json").stdout)


def test_it_counts_what_is_there_and_what_is_not(tmp_path):
    updates = [busy_update(tick) for tick in range(40) if tick not in (14, 15)]
    for update in updates[30:]:
        update.time += 0.2
    path = record(tmp_path / "a.mcap", updates, pictures_at={4})
    path.write_bytes(path.read_bytes()[:-10])
    found = info(path)
    assert (found["ticks"], found["ticks_a_second"], found["pictures"]) == (38, 20, 1)
    assert found["seconds"] == pytest.approx(2.15)
    assert (found["entities"]["total"], found["entities"]["most_at_once"]) == (5, 3)
    assert (found["events"], found["presses"]) == ({"hit": 5}, {"fire": 3})
    assert (found["dropped"]["ticks_not_sent"], found["dropped"]["stutters"]) == (2, 2)
    assert "after tick 39" in found["damage"]
    assert "2 ticks not sent, 2 stutters" in run("info", path).stdout


def test_a_recording_of_the_first_format_has_a_summary():
    found = info(Path(__file__).parents[1] / "recording/fixtures/format-1.mcap")
    assert (found["ticks"], found["damage"], found["latency"]["control"]) == (10, None, None)


@pytest.mark.parametrize("restless", [False, True])
def test_latencies_are_those_that_the_game_was_given(tmp_path, monkeypatch, restless):
    """The player leaves 2 ticks after a press and hits after 9. Odd ticks are drawn, in 30 ms."""
    scene, clock, place = Scene(), 0.0, 0.0
    monkeypatch.setattr(recorder, "time", type("Clock", (), {"monotonic": lambda: clock}))
    with Recorder(tmp_path / "a.mcap") as writer:
        for tick in range(160):
            update, phase = update_at(tick), tick % 50 - 10
            place += 0.1 * (2 <= phase < 6)
            other = float(tick % 7 == 0) if restless else math.sin(tick / 5)
            update.poses.CopyFrom(poses({1: cube(place), 2: cube(other)}))
            update.input.CopyFrom(codec.encode_input({"dash": 1.0} if 0 <= phase < 3 else {}))
            if tick == 0:
                update.spawns.add(id=8, category="flag").parts.add(id=2)
            if phase == 9:
                update.events.add(name="hit")
            scene.apply(update)
            writer.write_update(update, scene)
            clock += 0.03
            if tick % 2:
                writer.write_drawn(1, tick)
    found = info(writer.path, *(["--entity", "crate"] if restless else []))
    latency = found["latency"]
    medians = {
        key: latency[key]["median_ms"] for key in ("control_in_state", "control", "consequence")
    }
    assert medians == {"control_in_state": 100, "control": 180, "consequence": 450}
    assert [(each["outcome"], each["count"]) for each in latency["outcomes"]] == [("event hit", 3)]
    assert found["dropped"]["frames_not_drawn"] == 80
    assert ("Caution" in run("info", writer.path).stdout) == restless


def test_a_press_before_anything_has_a_course_is_counted_but_not_timed(tmp_path):
    updates = [update_at(tick) for tick in range(8)]
    updates[1].input.CopyFrom(codec.encode_input({"right": 1.0}))
    updates[6].poses.CopyFrom(poses({1: cube(3)}))
    found = info(record(tmp_path / "a.mcap", updates))
    assert (found["presses"], found["latency"]["control_in_state"]) == ({"right": 1}, None)
