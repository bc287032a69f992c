import io
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader, SeekingReader

from statecast.errors import InputError
from statecast.files import OutputError
from statecast.recording import Recorder, Recording, layout, read_pictures, read_shots, read_updates
from statecast.scene.state import Scene
from tests.recording.runs import DEPTH, RGB, picture_at, record, record_ticks, update_at

ROOT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")


def python(script, *arguments):
    return [sys.executable, "-c", script, *map(str, arguments)]


def test_updates_come_back_as_they_were_sent(tmp_path):
    path = record_ticks(tmp_path / "a.mcap", 10)
    assert list(read_updates(path, on_damage=pytest.fail)) == [update_at(t) for t in range(10)]


def test_pictures_come_back_exactly_with_the_state_of_their_tick(tmp_path):
    pictures = list(read_pictures(record_ticks(tmp_path / "a.mcap", 10, pictures_at={2, 9})))
    centres = [picture.shot.scene.boxes.world_from_box[0, 0, 3] for picture in pictures]
    assert centres == pytest.approx([0.2, 0.9])
    for picture in pictures:
        assert np.array_equal(picture.rgb, RGB)
        assert np.array_equal(picture.depth, DEPTH)


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([3, 4]), st.randoms())
def test_packing_pixels_loses_nothing(width, height, pixel_bytes, random):
    pixels = random.randbytes(width * height * pixel_bytes)
    assert layout.unpack_pixels(layout.pack_pixels(pixels, width, height), width, height) == pixels


def test_pixels_of_the_wrong_size_are_refused_and_recording_goes_on(tmp_path):
    scene = Scene()
    with Recorder(tmp_path / "a.mcap") as recorder:
        with pytest.raises(InputError, match="32x18"):
            recorder.write_captured(picture_at(0)[0], [b"abc", b"abcd"])
        recorder.write_update(update_at(0), scene)
    assert len(list(read_updates(recorder.path, on_damage=pytest.fail))) == 1


@pytest.mark.parametrize("reader_type", [SeekingReader, NonSeekingReader])
def test_the_mcap_library_decodes_it_from_the_embedded_schema_alone(tmp_path, reader_type):
    data = record_ticks(tmp_path / "a.mcap", 5, pictures_at={1}).read_bytes()
    ticks = []
    for schema, channel, message in reader_type(io.BytesIO(data), True).iter_messages():
        pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(schema.data).file:
            pool.Add(file)
        kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(schema.name))
        decoded = kind.FromString(message.data)
        if channel.topic == "/updates":
            ticks.append(decoded.tick)
    assert ticks == [0, 1, 2, 3, 4]


def test_the_index_seeks_by_game_time_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("statecast.recording.chunk_writer.CHUNK_BYTES", 1000)
    data = record_ticks(tmp_path / "a.mcap", 40).read_bytes()
    reader = SeekingReader(io.BytesIO(data))
    summary = reader.get_summary()
    assert summary.statistics.channel_message_counts[layout.CHANNELS["/updates"]] == 40
    assert len(summary.chunk_indexes) == summary.statistics.chunk_count > 5
    assert {index.compression for index in summary.chunk_indexes} == {"zstd"}
    found = reader.iter_messages(starting_at=990_000_000, ending_before=1_060_000_000)
    assert [message.data for *_, message in found] == [
        update_at(tick).SerializeToString() for tick in (20, 21)
    ]
    summary_start = int.from_bytes(data[-28:-20], "little")
    assert zlib.crc32(data[summary_start:-12]) == int.from_bytes(data[-12:-8], "little")


def test_log_time_never_runs_back_when_the_game_restarts(tmp_path):
    path = record(tmp_path / "a.mcap", map(update_at, [0, 1, 2, 0, 1]))
    messages = SeekingReader(io.BytesIO(path.read_bytes())).iter_messages(log_time_order=False)
    assert [message.log_time // 10**6 for *_, message in messages] == [0, 50, 100, 100, 150]


def test_a_recording_that_starts_mid_run_holds_the_whole_scene(tmp_path):
    scene = Scene()
    scene.apply(update_at(0))
    with Recorder(tmp_path / "a.mcap") as recorder:
        for update in map(update_at, (5, 6)):
            scene.apply(update)
            recorder.write_update(update, scene)
    shots = list(read_shots(recorder.path))
    assert [(shot.tick, shot.scene.entities[7].category) for shot in shots] == [
        (5, "crate"),
        (6, "crate"),
    ]


def test_an_unwritable_path_is_refused_at_once(tmp_path):
    with pytest.raises(OutputError, match=r"cannot write .*a\.mcap: No such file"):
        Recorder(tmp_path / "missing" / "a.mcap")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_disk_that_stands_still_holds_nothing_up_and_leaves_a_noted_gap(tmp_path, monkeypatch):
    monkeypatch.setattr("statecast.recording.recorder.LIVE_BYTES", 200_000)
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as disk:
        os.set_blocking(disk.fileno(), True)
        recorder, scene, noise = Recorder(pipe, live=True), Scene(), np.random.default_rng(0)
        for update in map(update_at, range(600)):
            update.events.add(name="noise").attributes.add(name="n", text=noise.bytes(4000).hex())
            scene.apply(update)
            recorder.write_update(update, scene)
        assert not recorder.close(0.01)
        (tmp_path / "a.mcap").write_bytes(disk.read())
    assert recorder.close()
    moments = list(Recording(tmp_path / "a.mcap", on_damage=pytest.fail))
    lost = sum(moment.entry.lost_updates for moment in moments)
    assert lost > 100 and lost + len(moments) == 600
    for moment in moments:
        assert moment.scene.boxes.world_from_box[0, 0, 3] == pytest.approx(moment.tick / 10)
    assert moments[-1].tick == 599


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_refused_at_once():
    with pytest.raises(OutputError, match="No space left"):
        Recorder("/dev/full")


@posix_only
def test_a_disk_that_fills_is_reported_once_and_keeps_what_was_written(tmp_path):
    script = """
import resource, sys
from tests.recording.runs import *
from statecast.files import OutputError
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
scene = Scene()
with Recorder(sys.argv[1]) as recorder:
    for tick in range(10_000):
        try:
            recorder.write_update(update_at(tick), scene)
        except OutputError as error:
            print(error)
"""
    path = tmp_path / "a.mcap"
    output = subprocess.check_output(python(script, path), cwd=ROOT, text=True, timeout=120)
    assert output == f"cannot write {path}: File too large\n"
    damage = []
    ticks = [update.tick for update in read_updates(path, on_damage=damage.append)]
    assert len(ticks) > 10 and ticks == list(range(len(ticks)))
    assert len(damage) == 1


def test_a_process_that_is_killed_while_idle_loses_nothing(tmp_path):
    script = """
import sys
from tests.recording.runs import *
recorder, scene = Recorder(sys.argv[1]), Scene()
for tick in range(10):
    recorder.write_update(update_at(tick), scene)
print(flush=True)
sys.stdin.read()
"""
    path = tmp_path / "a.mcap"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(python(script, path), cwd=ROOT, **pipes) as process:
        process.stdout.readline()
        time.sleep(3)
        process.kill()
    damage = []
    assert len(list(read_shots(path, on_damage=damage.append))) == 10
    assert "after tick 9: it is cut short" in damage[0]


def test_an_earlier_file_is_replaced_only_once_there_is_something_to_record(tmp_path):
    path = record_ticks(tmp_path / "a.mcap", 30)
    earlier = path.read_bytes()
    Recorder(path).close()
    assert path.read_bytes() == earlier
    assert len(list(read_updates(record_ticks(path, 2), on_damage=pytest.fail))) == 2
