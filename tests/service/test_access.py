"""Who gets in, what becomes of the token, and which files a client can reach."""

import ctypes
import inspect
import os
import signal
import sys
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import zmq
from mcap.reader import make_reader

from statecast import Client, InputError, ServiceError, StatecastError
from statecast.cli.serve import serve as serve_command
from statecast.godot.playing import PlayOptions, play_launched
from statecast.render.contract import ModelChoice
from statecast.render.registry import Catalog
from statecast.scene.state import Scene
from statecast.wire import codec, fields, wire_pb2
from statecast.wire.endpoint import Endpoint
from tests.cli.running import run
from tests.service.relay import Relay, assert_only_proved
from tests.service.rig import CAMERA, PATIENCE, Counter, cubes, serving, spawning, view

TOKEN = "correct-horse-芝麻"
WORLD = Path(__file__).parents[2] / "examples/worlds/duel.yaml"
EXPORT = "--episodes 1 --seconds 0.3 --fps 10 --frames 2 --size 32x32 --workers 1"
BEYOND = [
    *("*", "0.0.0.0", "[::]", "[::ffff:0.0.0.0]", "192.0.2.1", "[2001:db8::1]"),
    *("studio.test", "localhost.test", "127.0.0.1.test", "eth0", "0"),
]


@pytest.fixture
def binds(monkeypatch):
    """The TCP addresses that were asked for. None but 127.0.0.1 is really listened on."""
    asked, bind = [], zmq.Socket.bind

    def guarded(socket, address):
        if not address.startswith("inproc://"):
            asked.append(address)
            if not address.startswith("tcp://127.0.0.1:"):
                raise zmq.ZMQError(zmq.EADDRNOTAVAIL)
        return bind(socket, address)

    monkeypatch.setattr(zmq.Socket, "bind", guarded)
    return asked


@pytest.mark.parametrize("host", BEYOND)
def test_beyond_loopback_nothing_is_bound_without_a_token(serve, binds, host):
    for token in (None, ""):
        with pytest.raises(InputError, match="needs a token"):
            serve(endpoint=f"tcp://{host}:*", token=token)
    assert binds == []
    with pytest.raises(StatecastError, match="cannot listen"):
        serve(endpoint=f"tcp://{host}:*", token=TOKEN)
    assert binds == [f"tcp://{host}:*"]


def test_loopback_needs_no_token_and_localhost_is_never_looked_up(serve, binds):
    serve(endpoint="tcp://LocalHost:*")
    with pytest.raises(StatecastError, match="cannot listen"):
        serve(endpoint="tcp://[::1]:*")
    assert binds == ["tcp://127.0.0.1:*", "tcp://[::1]:*"]


def test_serve_listens_on_loopback_by_default():
    default = inspect.signature(serve_command).parameters["bind"].default
    assert Endpoint.parse(default).host == "127.0.0.1"


@pytest.fixture
def kept_signals(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.mark.parametrize(
    ("command", "listens"),
    [
        (["play", WORLD, "--renderer", "maps", "--size", "32x18", "--ticks", 1], 1),
        (["export", WORLD, "-o", "set", *EXPORT.split()], 0),
        pytest.param(["demo", "--seconds", 0.04, "-o", "a.mp4"], 1, marks=pytest.mark.slow),
    ],
)
def test_a_command_listens_on_loopback_or_not_at_all(
    command, listens, binds, kept_signals, caplog, monkeypatch, tmp_path
):
    caplog.set_level("INFO", "statecast")  # The command changes it.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STATECAST_ENDPOINT", "tcp://0.0.0.0:1")
    run(*command)
    assert binds == ["tcp://127.0.0.1:*"] * listens


def test_the_service_of_a_launched_game_is_on_loopback_and_lets_only_that_game_in(binds):
    def launch(environment):
        endpoint, token = environment["STATECAST_ENDPOINT"], environment["STATECAST_TOKEN"]
        with (
            Client(endpoint, token="guess") as stranger,
            pytest.raises(ServiceError, match="wrong"),
        ):
            stranger.render(cubes(1), CAMERA)
        with Client(endpoint, token=token) as game:
            game.render(cubes(1), CAMERA)
        return nullcontext(SimpleNamespace(wait=lambda _: 0))

    assert play_launched(launch, Catalog.of({"test": Counter()}), PlayOptions(ticks=1)) == 1
    assert binds == ["tcp://127.0.0.1:*"]


def test_no_state_is_parsed_before_the_token_is_proved(serve, dial, monkeypatch):
    parsed, parse = [], codec.parse
    monkeypatch.setattr(codec, "parse", lambda kind, data: parsed.append(data) or parse(kind, data))
    monkeypatch.setattr(Scene, "apply", lambda *_: pytest.fail("state was applied"))
    dealer = dial(serve(token=TOKEN), greet=False)
    hello = wire_pb2.ClientMessage(hello=wire_pb2.Hello(protocol=1)).SerializeToString()
    update = wire_pb2.ClientMessage(update=wire_pb2.Update(**spawning(1))).SerializeToString()
    captured = wire_pb2.ClientMessage(captured=wire_pb2.Captured(tick=1)).SerializeToString()
    unsound = b"\x1a\x01\xff"  # An update that a parser would call malformed.
    for standing in ("unknown", "challenged", "refused"):
        for data in (update, captured, unsound, hello + update, update + hello):
            dealer.socket.send(data)
            assert dealer.receive().HasField("resync")
        assert not parsed
        if standing == "unknown":
            assert dealer.greet().HasField("challenge")
        elif standing == "challenged":
            dealer.send(proof=wire_pb2.Proof())
            assert dealer.receive().error.fatal
        parsed.clear()


def test_the_token_is_on_no_wire_and_in_no_log_error_or_recording(tmp_path, monkeypatch):
    monkeypatch.setenv("STATECAST_TOKEN", TOKEN)
    told = [run("serve", "--help").output]
    with serving("--record", tmp_path / "run.mcap", "--timings") as (process, endpoint):
        with Relay(endpoint, keeps=True) as relay:
            with Client(relay.endpoint) as client:
                client.render(cubes(1), CAMERA)
            for mistake in ({"token": TOKEN + "!"}, {"look": "none"}, {"options": {"map": "x"}}):
                with Client(relay.endpoint, **mistake) as client, pytest.raises(ServiceError) as no:
                    client.render(cubes(1), CAMERA)
                told.append(str(no.value))
        told += psutil.Process(process.pid).cmdline()
        process.terminate()
        told += process.communicate(timeout=PATIENCE)
    assert_only_proved(TOKEN, relay)
    assert "a client joined" in told[-1] and "correct-horse" not in str(told)
    for path in tmp_path.iterdir():
        with path.open("rb") as file:
            held = b"".join(message.data for *_, message in make_reader(file).iter_messages())
        assert b"crate" in held and b"correct-horse" not in held + path.read_bytes()
    assert (tmp_path / "run.mcap").exists()


@contextmanager
def watching(folder):
    """Gives a function that says whether anything, native code included, has touched the folder."""
    libc = ctypes.CDLL(None)
    with closing(os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", 0)) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), 0xFFF) > 0
        yield lambda: bool(events.read(2**16))


def name_paths_everywhere(service, catalog, paths):
    """As every name, and as each option of each renderer."""
    for path in paths:
        choices = [{"renderer": path}, {"look": path}, {}]
        for (name, _), renderer in catalog.loaded.items():
            options = {*renderer.option_names, "reference", "model", "look", "record", "quality"}
            choices += [{"renderer": name, "options": {option: path}} for option in options]
            choices.append({"renderer": name, "options": {"names": f"crate={path}"}})
        with Client(service.endpoint) as client:
            for choice in choices:
                client.choose(**choice)
                with suppress(ServiceError):
                    yield client.render(
                        cubes(1, category=path), CAMERA, attributes={1: {path: path}}
                    )


@pytest.fixture
def private(tmp_path, monkeypatch):
    """A folder with a look in it, and ways to name that and a file that is not there."""
    if sys.platform != "linux":
        pytest.skip("needs inotify")
    (folder := tmp_path / "private").mkdir()
    look = Path(__file__).parents[1] / "neural/fixtures/version-4.look"
    (folder / "a.look").write_bytes(look.read_bytes())
    monkeypatch.chdir(folder)
    with watching(folder) as was_touched:
        yield [f"{folder}/a.look", f"file://{folder}/a.look", "a", "../private/new.mcap"]
        assert not was_touched()
        (folder / "a.look").read_bytes()
        assert was_touched()


def test_no_message_reaches_a_path_of_the_clients_choosing(private, serve, dial, tmp_path):
    catalog = Catalog.load(["maps", "look", "controls"])
    service = serve(renderers=catalog, record=tmp_path / "run.mcap", record_dir=tmp_path / "asked")
    assert len(list(name_paths_everywhere(service, catalog, private))) > 40
    for path in private:
        dealer = dial(service, greet=False)
        dealer.send(hello=wire_pb2.Hello(protocol=1, adapter=path, actions=[path], features=[path]))
        assert dealer.receive().HasField("welcome")
        named = fields.encode_attributes({path: path})
        state = {
            "kinds": [wire_pb2.Kind(id=1, key=path, label=path, revision=path)],
            "events": [wire_pb2.Event(name=path, attributes=named)],
            "settings": wire_pb2.Settings(renderer="look", record=True, options=named),
        }
        dealer.update(**state, **spawning(1, category=path))
        capture = wire_pb2.Capture(camera=codec.encode_camera(CAMERA), color=True)
        pixels = path.encode().ljust(3 * CAMERA.width * CAMERA.height)
        dealer.send(pixels, captured=wire_pb2.Captured(capture=capture))
        dealer.send(done=wire_pb2.Done(error=path))
        dealer.update(views=[view()])
        dealer.frame()
    service.close()
    assert len(list((tmp_path / "asked").glob("20*.mcap"))) == len(private)
    assert {path.stem.split("-")[0] for path in tmp_path.iterdir()} == {"private", "run", "asked"}


@pytest.mark.slow
def test_nor_does_a_prompt_or_any_other_option_of_a_model(private, serve, tmp_path):
    from tests.diffusion.tiny import save_all

    save_all(tmp_path)
    small = {"steps": 1, "resolution": 32, "chunk": 5, "overlap": 1}
    for name, model in (("diffusion", "fast"), ("video", "vace")):
        controls = ("none",) if name == "diffusion" else ()
        choice = ModelChoice(str(tmp_path / model), controls, device="cpu")
        catalog = Catalog.load([name], [], small, choice)
        catalog.prepare()
        assert len(list(name_paths_everywhere(serve(renderers=catalog), catalog, private[:1]))) > 5
