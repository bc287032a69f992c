import resource
import threading
import time

import numpy as np
import pytest

from statecast import Client, StatecastError
from statecast.recording import Recording, read_pictures, read_shots, read_updates
from statecast.recording.chunk_writer import ChunkWriter
from statecast.service import recordings
from statecast.wire import codec, wire_pb2
from tests.recording.runs import busy_update
from tests.recording.test_reader import everything
from tests.service.rig import CAMERA, Counter, cubes, serving, spawning, until, view


def test_a_recording_replays_the_shots_that_were_drawn(serve, tmp_path):
    renderer = Counter()
    with serve(renderer, record=tmp_path / "run.mcap") as service:
        with Client(service.endpoint) as client:
            for tick in range(1, 6):
                client.render(cubes(*range(tick, 2 * tick)), CAMERA, attributes={tick: {"n": tick}})
        assert len(renderer.shots) == 5
    for live, again in zip(renderer.shots, read_shots(tmp_path / "run.mcap"), strict=True):
        assert (live.tick, live.scene.entities) == (again.tick, again.scene.entities)
        assert np.array_equal(live.scene.boxes.world_from_box, again.scene.boxes.world_from_box)


def test_the_maps_of_any_tick_equal_the_live_ones_byte_for_byte(serve, dial, tmp_path):
    renderer = Counter()
    with serve(renderer, record=tmp_path / "run.mcap") as service:
        dealer = dial(service)
        for update in map(busy_update, range(50)):
            update.views[0].draw = True
            dealer.send(update=update)
            dealer.frame()
    recording = Recording(tmp_path / "run.mcap", on_damage=pytest.fail)
    assert len(renderer.shots) == 50
    for live in renderer.shots:
        assert everything(recording.at(live.tick).shot()) == everything(live)
    assert recording.setup.renderers == ["test"]
    assert [each.tick for moment in recording for each in moment.entry.drawn] == list(range(50))


def test_a_service_that_is_killed_in_play_loses_under_a_second(tmp_path):
    sent, path = [], tmp_path / "run.mcap"
    with (
        serving("--record", path, "--option", "map=depth") as (process, endpoint),
        Client(endpoint) as client,
    ):
        while not sent or sent[-1] - sent[0] < 1.4:
            client.render(cubes(1), CAMERA)
            sent.append(time.monotonic())
            time.sleep(0.01)
        process.kill()
    damage = []
    recording = Recording(path, on_damage=damage.append)
    assert sent[-1] - sent[recording.last.tick] < 1 and "cut short" in damage[0]
    assert recording.setup.options == ["map=depth"]


def test_play_goes_on_when_the_disk_fills(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    noise = np.random.default_rng(0)
    with serving("--record", tmp_path / "run.mcap", preexec_fn=limit) as (process, endpoint):
        with Client(endpoint) as client:
            for tick in range(150):
                attributes = {1: {"noise": noise.bytes(1000).hex()}}
                assert client.render(cubes(1), CAMERA, attributes=attributes).tick == tick
                time.sleep(0.005)
        process.terminate()
        assert process.stderr.read().count("File too large") == 1
    assert len(list(read_shots(tmp_path / "run.mcap"))) > 5


def test_play_goes_on_while_a_stopped_recording_waits_for_the_disk(
    serve, dial, tmp_path, monkeypatch
):
    disk, flush = threading.Event(), ChunkWriter.flush
    monkeypatch.setattr(ChunkWriter, "flush", lambda writer: (disk.wait(60), flush(writer)))
    with serve(record_dir=tmp_path) as service:
        dealer = dial(service)
        for tick in range(1, 7):
            dealer.update(tick=tick, views=[view()], **spawning(tick), **recording(tick < 4))
            assert dealer.frame().tick == tick
        disk.set()
    (path,) = tmp_path.iterdir()
    assert [shot.tick for shot in read_shots(path, on_damage=pytest.fail)] == [1, 2, 3]


def test_later_clients_go_to_the_first_free_numbered_file(serve, dial, tmp_path):
    (tmp_path / "run-2.mcap").write_bytes(b"earlier")
    with serve(record=tmp_path / "run.mcap") as service:
        dial(service)  # It only greets, so it takes no file.
        for key in (7, 8):
            with Client(service.endpoint) as client:
                client.render(cubes(key), CAMERA)
    assert (tmp_path / "run-2.mcap").read_bytes() == b"earlier"
    for name, key in (("run.mcap", 7), ("run-3.mcap", 8)):
        assert [update.spawns[0].id for update in read_updates(tmp_path / name)] == [key]


def test_what_a_client_sent_before_it_vanished_is_recorded(serve, dial, tmp_path):
    with serve(record=tmp_path / "run.mcap") as service:
        dealer = dial(service, linger=30_000)
        until(lambda: service.clients == 1)  # The welcome can come first.
        for tick in range(1, 601):
            dealer.update(tick=tick, **spawning(tick))
        dealer.socket.close()
        until(lambda: service.clients == 0)
    assert [update.tick for update in read_updates(tmp_path / "run.mcap")] == list(range(1, 601))


def test_the_engines_pictures_are_recorded_and_damaged_ones_refused(serve, dial, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (9, 16, 3), np.uint8)
    capture = wire_pb2.Capture(camera=codec.encode_camera(CAMERA), color=True)
    with serve(record=tmp_path / "run.mcap", capture_interval=0.5) as service:
        dealer = dial(service, greet=False)
        assert dealer.greet().welcome.capture_interval == 0.5
        dealer.update(tick=3, views=[view(draw=False)], **spawning(1))
        dealer.send(rgb.tobytes(), captured=wire_pb2.Captured(tick=3, capture=capture))
        dealer.send(rgb.tobytes()[:-1], captured=wire_pb2.Captured(tick=3, capture=capture))
        assert "431 bytes" in dealer.receive().error.message
    (picture,) = read_pictures(tmp_path / "run.mcap")
    assert np.array_equal(picture.rgb, rgb)
    assert picture.shot.scene.boxes.ids.tolist() == [1]


def test_an_unwritable_path_is_refused_at_once(serve, tmp_path):
    with pytest.raises(StatecastError, match="cannot write"):
        serve(record=tmp_path / "missing" / "run.mcap")


def test_a_second_file_that_cannot_be_made_is_reported_once(serve, tmp_path, caplog):
    (folder := tmp_path / "runs").mkdir()
    service = serve(record=folder / "run.mcap")
    with Client(service.endpoint) as first, Client(service.endpoint) as second:
        first.render(cubes(1), CAMERA)
        folder.rename(tmp_path / "moved")
        assert [second.render(cubes(1), CAMERA).tick for _ in range(3)] == [0, 1, 2]
    assert sum("recording has stopped" in message for message in caplog.messages) == 1


def recording(is_on, **fields):
    return {"settings": wire_pb2.Settings(record=is_on, lockstep=True, **fields)}


def test_a_client_starts_and_stops_recordings_that_each_replay_alone(serve, dial, tmp_path):
    folder = tmp_path / "new" / "takes"
    with serve(record_dir=folder, record=tmp_path / "run.mcap") as service:
        dealer = dial(service, greet=False)
        assert "record" in dealer.greet().welcome.features
        switches = {3: recording(True), 4: recording(True, renderer="test")}
        switches |= {6: recording(False), 8: recording(True)}
        for tick in range(1, 10):
            dealer.update(tick=tick, views=[view()], **spawning(tick), **switches.get(tick, {}))
            assert dealer.frame().tick == tick
    takes = [list(read_shots(path)) for path in sorted(folder.iterdir())]
    assert [[shot.tick for shot in take] for take in takes] == [[3, 4, 5], [8, 9]]
    assert all(len(shot.scene.boxes) == shot.tick for take in takes for shot in take)
    assert len(list(read_shots(tmp_path / "run.mcap"))) == 9


@pytest.mark.parametrize("words", ["start it with --record-dir", "No such file", "limit of 0"])
def test_a_client_is_told_once_why_it_cannot_record(serve, dial, tmp_path, monkeypatch, words):
    service = serve(record_dir=None if "--record-dir" in words else tmp_path / "takes")
    if "file" in words:
        (tmp_path / "takes").rmdir()
    elif "limit" in words:
        monkeypatch.setattr(recordings, "MOST_REQUESTED", 0)
    dealer = dial(service)
    for tick in (1, 2):
        dealer.update(tick=tick, views=[view()], **recording(True))
    error = dealer.receive().error
    assert error.message.startswith("cannot record: ")
    assert words in error.message
    assert (error.recording, error.fatal, error.tick) == (True, False, 0)
    assert [dealer.frame().tick for _ in range(2)] == [1, 2]


def test_a_folder_for_recordings_that_is_a_file_is_refused_at_once(serve, tmp_path):
    (tmp_path / "takes").touch()
    with pytest.raises(StatecastError, match="takes: it is not a folder"):
        serve(record_dir=tmp_path / "takes")
