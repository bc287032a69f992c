import shutil
from pathlib import Path

import fsspec
import numpy as np
import pytest

from statecast.errors import InputError
from statecast.recording import Recording, read_shots
from statecast.scene.state import Scene
from tests.recording.runs import RGB, busy_update, record, record_ticks, spoil_chunk

FIXTURES = Path(__file__).parent / "fixtures"  # Frozen: never write them again.
TICKS = 100


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return record(tmp_path_factory.mktemp("busy") / "a.mcap", map(busy_update, range(TICKS)))


@pytest.fixture
def applied(monkeypatch):
    """The ticks of the updates that any scene is given."""
    ticks, apply = [], Scene.apply
    monkeypatch.setattr(Scene, "apply", lambda s, u: (ticks.append(u.tick), apply(s, u)))
    return ticks


def everything(shot):
    boxes, maps = shot.scene.boxes, shot.maps
    arrays = [boxes.ids, boxes.world_from_box, boxes.velocities, boxes.colors, boxes.kind_index]
    arrays += [maps.identity, maps.semantic, maps.direction, maps.depth, shot.scene.parts]
    tables = (maps.categories, boxes.kind_names, shot.scene.entities, shot.scene.input)
    return [array.tobytes() for array in arrays], tables, shot.events, shot.camera, shot.time


def test_seeking_to_any_tick_gives_the_bytes_of_playing_up_to_it(busy):
    recording = Recording(busy, on_damage=pytest.fail)
    for played in read_shots(busy):
        assert everything(recording.at(played.tick).shot()) == everything(played)


@pytest.mark.parametrize("cut", [False, True])
def test_a_seek_applies_under_a_second_of_updates_even_without_the_index(
    busy, tmp_path, applied, cut
):
    data = busy.read_bytes()
    summary = int.from_bytes(data[-28:-20], "little")
    (tmp_path / "a.mcap").write_bytes(data[: summary - 20] if cut else data)
    recording = Recording(tmp_path / "a.mcap")
    for tick in range(0, TICKS, 7):
        applied.clear()
        assert recording.at(tick).index == tick
        assert len(applied) <= 20


def test_time_finds_the_last_moment_that_is_no_later(busy):
    recording = Recording(busy)
    assert [recording.at_time(t).tick for t in (0, 0.76, 2.999, 3.0, 99)] == [0, 15, 59, 60, 99]
    assert [moment.tick for moment in recording.between(2.0, 2.2)] == [40, 41, 42, 43]
    assert (recording.last.tick, recording.last.time) == (99, 4.95)
    with pytest.raises(InputError, match="ends before tick 100"):
        recording.at(100)


def test_a_chunk_that_is_spoilt_costs_only_the_ticks_up_to_the_next_keyframe(busy, tmp_path):
    data = bytearray(busy.read_bytes())
    data[Recording(busy)._index.offsets[1] + 200] ^= 0xFF
    (tmp_path / "a.mcap").write_bytes(data)
    damage = []
    recording = Recording(tmp_path / "a.mcap", on_damage=damage.append)
    assert len(list(recording)) == 31 and "after tick 30" in damage[0]
    assert everything(recording.at(80).shot()) == everything(Recording(busy).at(80).shot())


def test_a_recording_without_keyframes_is_sought_from_its_start():
    moment = Recording(FIXTURES / "format-1.mcap").at(4)
    assert moment.scene.boxes.world_from_box[0, 0, 3] == pytest.approx(0.4)
    assert np.array_equal(moment.pictures()[0].rgb, RGB)


def test_the_frozen_keyframes_still_read(applied):
    moment = Recording(FIXTURES / "format-1-keyframes.mcap", on_damage=pytest.fail).at(18)
    assert applied == [16, 17, 18]
    assert moment.scene.entities[7].attributes == {"health": 98}
    assert moment.scene.boxes.world_from_box[0, 0, 3] == pytest.approx(1.8)


def test_a_url_reads_like_a_path(tmp_path):
    path = record_ticks(tmp_path / "a.mcap", 40)
    with fsspec.open("memory://runs/a.mcap", "wb") as target, path.open("rb") as source:
        shutil.copyfileobj(source, target)
    assert Recording("memory://runs/a.mcap").at(35).time == 35 / 20
    with pytest.raises(InputError, match="cannot read memory://runs/b"):
        Recording("memory://runs/b.mcap")


def test_the_last_moment_is_found_wherever_a_chunk_is_damaged(tmp_path, monkeypatch):
    # As in a large scene, each keyframe ends its chunk.
    monkeypatch.setattr("statecast.recording.chunk_writer.CHUNK_BYTES", 1)
    sound = record_ticks(tmp_path / "a.mcap", 40).read_bytes()
    for number in range(1, 40):
        (path := tmp_path / "b.mcap").write_bytes(sound)
        assert Recording(spoil_chunk(path, number), on_damage=lambda _: None).last.tick < 40
