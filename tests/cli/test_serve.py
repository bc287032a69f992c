import signal
import subprocess
import sys

import psutil
import pytest
from mcap.reader import make_reader

from statecast import Client, Projector
from statecast.recording import layout, read_updates
from statecast.render.registry import parse_options
from tests.service.rig import ANY_PORT, CAMERA, PATIENCE, cubes, serving

GAME = """
import sys
from statecast import Client
from tests.service.rig import CAMERA, cubes

client, boxes = Client(sys.argv[1]), cubes(*range(1, 20_001))
while True:
    print(hash(client.render(boxes, CAMERA.resized(1280, 720)).rgb.tobytes()), flush=True)
"""


def refusal(*arguments):
    command = [sys.executable, "-m", "statecast.cli.main", "serve", "--bind", ANY_PORT]
    result = subprocess.run(
        [*command, *arguments], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_idle_ends_the_service_with_its_recording_whole(number, tmp_path):
    path = tmp_path / "run.mcap"
    with serving("--record", path) as (process, endpoint), Client(endpoint) as client:
        camera = CAMERA.resized(160, 90)
        for _ in range(3):
            rgb = client.render(cubes(1), camera).rgb
        process.send_signal(number)
        assert process.wait(5) == 0
        assert "Traceback" not in process.stderr.read()
    inside = Projector().compile(cubes(1), camera).identity == 1
    assert (rgb[inside] != rgb[45, 0]).any(axis=1).all()
    assert [update.tick for update in read_updates(path)] == [0, 1, 2]
    with path.open("rb") as file:
        counts = make_reader(file).get_summary().statistics.channel_message_counts
    assert counts[layout.CHANNELS[layout.UPDATES]] == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_fills_is_reported_once_and_play_goes_on(tmp_path):
    with serving("--record", tmp_path / "run.mcap") as (process, endpoint):
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (1, 1))
        with Client(endpoint) as client:
            for tick in range(300):
                assert client.render(cubes(tick + 1), CAMERA).tick == tick
        process.terminate()
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read().count("the recording has stopped: cannot write") == 1


@pytest.mark.parametrize("launches", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_games_that_are_killed_leave_no_memory_and_no_history(launches, pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    memory, first_frames = [], set()
    with serving() as (process, endpoint):
        for _ in range(launches):
            command = [sys.executable, "-c", GAME, endpoint]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath
            ) as game:
                first_frames.add(int(game.stdout.readline()))
                game.kill()
            while "a client left" not in (line := process.stderr.readline()):
                assert line, "the service ended"
            memory.append(psutil.Process(process.pid).memory_info().rss / 2**20)
    assert len(first_frames) == 1
    assert memory[-1] - memory[1] < 40, memory  # Each scene that stayed would hold about 12 MiB.


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--renderer", "oil"], "no renderer 'oil'; installed: controls, diffusion, look, maps"),
        (["--look", "missing.look"], "no look file at missing.look"),
        (["--renderer", "maps", "--capture-interval", "1"], "give --record"),
        (["--option", "map"], "NAME=VALUE"),
        (["--option", "Light-Network=false"], "did you mean light_network?"),
    ],
)
def test_a_mistake_is_one_line(arguments, reason):
    assert reason in refusal(*arguments)


def test_options_are_read_as_people_type_them():
    options = parse_options(["a=True", " b = 2", "c=0.5", "d=depth", "e=x=y"])
    assert repr(options) == repr({"a": True, "b": 2, "c": 0.5, "d": "depth", "e": "x=y"})


def test_a_restarted_service_replaces_no_recording(tmp_path):
    for ticks in (1, 2, 3):
        with serving("--record", tmp_path / "run.mcap") as (process, endpoint):
            with Client(endpoint) as client:
                for _ in range(ticks):
                    client.render(cubes(1), CAMERA)
            process.terminate()
            assert process.wait(PATIENCE) == 0
    kept = {each.stem: len(list(read_updates(each))) for each in tmp_path.iterdir()}
    assert kept == {"run": 1, "run-2": 2, "run-3": 3}
