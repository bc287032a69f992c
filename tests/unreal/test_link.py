"""The game runs on, whatever the service does."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import zmq

from statecast.recording import read_updates
from statecast.service import Service
from statecast.wire import codec, wire_pb2
from tests.godot.rig import serving
from tests.service.rig import CAMERA, PATIENCE, Counter, until

GREETING = b"\xff" + bytes(8) + b"\x7f\3\1NULL" + bytes(48)
READY = b"\4\x1c\5READY\x0bSocket-Type\0\0\0\6ROUTER"
FRAME = wire_pb2.Frame(tick=1, camera=codec.encode_camera(CAMERA))
JPEG = wire_pb2.Frame(tick=1, camera=FRAME.camera, color=wire_pb2.COLOR_ENCODING_JPEG)


def part(more=False, **body):
    data = wire_pb2.ServiceMessage(**body).SerializeToString()
    return bytes([2 + more]) + len(data).to_bytes(8) + data


@contextmanager
def impostor(game, welcomes=True):
    """A plain socket of ours that the game has connected to, and the endpoint that it leaves."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        endpoint = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        game("connect", endpoint)
        with server.accept()[0] as peer:
            peer.settimeout(PATIENCE)
            if welcomes:
                peer.sendall(GREETING + READY)
                heard = b""
                while b"right" not in heard:  # The last word of its Hello.
                    heard += peer.recv(4096)
                peer.sendall(part(welcome=wire_pb2.Welcome(protocol=1)))
                game.tick_until(lambda _: "connected" in game.notices)
            yield peer, endpoint


def test_six_colours_arrive_in_unreals_channel_order(game, shot, painter):
    colors = np.arange(18).reshape(2, 3, 3)
    painter.paint = lambda shot: colors
    expected = np.dstack([colors[..., ::-1], np.full((2, 3), 255)]).astype(np.uint8)
    assert game.ticks()[0].bgra == expected.tobytes()


def test_a_jpeg_goes_to_the_engines_decoder_but_a_frame_with_depth_stays_raw(game, shot):
    for quality, depth, is_jpeg in [(90, 0, True), (90, 1, False), (0, 0, False)]:
        game("wish", quality, depth)
        (tick,) = game.ticks()
        assert tick.shown == tick.number and (b"JFIF" in tick.bgra) == is_jpeg


@pytest.mark.parametrize("seconds", [1, pytest.param(30, marks=pytest.mark.slow)])
def test_a_slow_renderer_builds_no_queue_and_misses_no_spawn(game, seconds):
    counter = Counter(before=lambda shot: time.sleep(0.1))
    with serving(counter) as service:
        game.show(service.endpoint)
        ages, alive = [], {}
        for _ in range(60 * seconds):
            entity = game.actor()
            game("despawn", entity - 5 if entity > 5 else 0)
            (tick,) = game.ticks(1, 1 / 60)
            alive[tick.number] = list(range(max(1, entity - 4), entity + 1))
            ages += [tick.number - tick.shown] if tick.shown else []
    assert len(ages) > 30 * seconds and max(ages) < 40
    shots = [shot for shot in counter.shots if shot.tick in alive]
    assert len(shots) > 3 and all(sorted(s.scene.entities) == alive[s.tick] for s in shots)


def test_in_lockstep_a_late_renderer_gives_every_tick_its_own_frame(game):
    with serving(Counter(late=3)) as service:
        game("lockstep", 1)
        game("connect", service.endpoint)
        ticks = game.ticks(9)
        box = game.actor()
        ticks += game.ticks()
        game("despawn", box)
        ticks += game.ticks(5)
    assert [(t.shown, t.bgra[2]) for t in ticks] == [(n, n == 10) for n in range(1, 16)]


def test_a_hung_renderer_gives_the_picture_back_until_it_draws_again(game):
    free = threading.Event()
    free.set()
    with serving(Counter(before=lambda shot: free.wait(PATIENCE))) as service:
        game.show(service.endpoint)
        free.clear()
        game.tick_until(lambda tick: not tick.shown)
        assert not any(tick.shown for tick in game.ticks(1000))
        free.set()
        game.tick_until(lambda tick: tick.shown)
    assert game.notices[-2:] == ["not showing", "showing"] and "disconnected" not in game.notices


@pytest.mark.parametrize(
    ("welcomes", "last_words", "complaint"),
    [
        (False, b"", None),
        (False, b"HTTP/1.1 400 Bad Request\r\n" * 3, "does not speak"),
        (True, part(True, frame=FRAME) + b"\2" + (432).to_bytes(8) + bytes(100), None),
        (True, part(True, frame=FRAME) + b"\0\3rgb", "do not match"),
        (True, part(True, frame=JPEG) + b"\0\3rgb", "do not match"),
        (True, b"\0\2\x1f\0", "malformed"),
        (True, b"\2" + b"\xff" * 8, "does not speak"),
    ],
    ids=["silent", "http", "mid-frame", "short frame", "bad jpeg", "malformed", "huge"],
)
def test_after_a_broken_service_the_next_gets_the_whole_scene(
    game, painter, welcomes, last_words, complaint
):
    game("attribute", game.actor(), b"gold", 7)
    with impostor(game, welcomes) as (peer, endpoint):
        peer.sendall(last_words)
        assert not any(tick.shown for tick in game.ticks(100))
        game.tick_until(lambda _: not complaint or complaint in "".join(game.failures))
    with serving(painter, endpoint):
        game.tick_until(lambda tick: tick.shown)
    assert painter.shots[0].scene.entities[1].attributes == {"gold": 7}
    assert len(painter.shots[0].scene.boxes) == 1


@pytest.mark.slow
def test_a_server_that_stays_silent_is_hung_up_on(game):
    with impostor(game, welcomes=False) as (peer, _), peer.makefile("rb") as stream:
        assert stream.read().endswith(b"DEALER")


def test_a_service_that_stops_reading_holds_up_no_tick_and_loses_no_state(game):
    game("crowd", 500)
    with impostor(game) as (peer, _):
        game.ticks(900)
        game("despawn", 77)
        game.ticks(10)
        updates = []
        with peer.makefile("rb") as stream:
            while not updates or not updates[-1].despawns:
                size = int.from_bytes(stream.read(9)[1:])
                updates.append(wire_pb2.ClientMessage.FromString(stream.read(size)).update)
                if len(updates) == 200:
                    game.ticks()
    assert updates[-1].despawns == [77] and len(updates) < 800
    assert sum(update.views[0].draw for update in updates) == 2


def test_a_flood_of_messages_holds_up_no_tick(game):
    noise = part(error=wire_pb2.Error(message="no")) + part(command=wire_pb2.Command(id=1))

    def flood():
        with suppress(OSError):
            while True:
                peer.sendall((noise + b"\4\7\4PING\0\0") * 100)

    with impostor(game) as (peer, _):
        thread = threading.Thread(target=flood)
        thread.start()
        game.tick_until(lambda _: game.failures)
        assert len(game.ticks(300)) == 300 and game.failures == ["no"]
        game("enabled", 0)
        thread.join()


def test_an_error_reaches_the_game_as_utf8_whatever_was_sent(game):
    sound = part(error=wire_pb2.Error(message="né"))
    with impostor(game) as (peer, _):
        peer.sendall(sound + sound.replace(b"\xa9", b"e"))
        game.tick_until(lambda _: len(game.failures) == 2)
        assert game.failures == ["né", "n?e"]


def test_pings_are_answered_while_the_game_stands_still_and_resync_is_obeyed(game):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router:
        router.linger, router.rcvtimeo = 0, int(1000 * PATIENCE)
        router.heartbeat_ivl, router.heartbeat_timeout = 20, 400
        game("connect", f"tcp://127.0.0.1:{router.bind_to_random_port('tcp://127.0.0.1')}")
        peer, hello = router.recv_multipart()
        time.sleep(0.6)
        for body in ({"welcome": wire_pb2.Welcome(protocol=1)}, {"resync": wire_pb2.Resync()}):
            router.send_multipart([peer, wire_pb2.ServiceMessage(**body).SerializeToString()])
        assert router.recv_multipart() == [peer, hello]


@pytest.mark.parametrize(("token", "complaint"), [("", "STATECAST_TOKEN"), ("other", "wrong")])
def test_only_the_right_token_gets_frames(game, painter, token, complaint):
    with serving(painter, token="秘密") as service:
        game("connect", service.endpoint, token)
        game.tick_until(lambda _: game.failures)
        assert complaint in game.failures[0] and not painter.shots
        game.show(service.endpoint.replace("tcp://127.0.0.1", "TCP://localhost"), "秘密")


@pytest.mark.parametrize("endpoint", ["tcp://127.0.0.1", "tcp://127.0.0.1:65536", "ipc:///a:1"])
def test_a_malformed_endpoint_is_named(game, endpoint):
    game("connect", endpoint)
    game.ticks()
    assert game.failures == [f"the endpoint '{endpoint}' is not like tcp://127.0.0.1:5757"]


def test_choices_reach_the_service_and_a_wrong_one_can_be_put_right(game, tmp_path):
    renderers = {"a": Counter(mark=1), "b": Counter(mark=2)}
    with Service("tcp://127.0.0.1:*", renderers, record_dir=tmp_path) as service:
        game.show(service.start().endpoint)
        game("choose", "c")
        game.tick_until(lambda tick: game.failures and not tick.shown)
        game("choose", "b")
        game("option", "map", "depth")
        game.tick_until(lambda tick: tick.bgra[:1] == b"\2")
        assert renderers["b"].options[-1] == {"map": "depth"}
        game("record", 1)
        ticks = game.ticks(3)
        game("record", 0)
        game("record", 1)
        ticks += game.ticks(3)[1:]
        game("enabled", 0)
        assert not game.ticks()[0].shown
        until(lambda: not service.clients)
    files = sorted([update.tick for update in read_updates(path)] for path in tmp_path.iterdir())
    assert files == [[tick.number for tick in some] for some in (ticks[:3], ticks[3:])]
