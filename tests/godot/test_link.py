"""The add-on against services that are slow, silent, dying or strict."""

import socket
import threading
import time

import numpy as np
import pytest
import zmq

from statecast.wire import wire_pb2
from tests.godot import rig
from tests.godot.rig import BROWN, SKY, until

WELCOME = wire_pb2.ServiceMessage(welcome=wire_pb2.Welcome(protocol=1))


class Router:
    """A service's socket, worked by hand."""

    def __init__(self, socket):
        self.socket = socket
        self.endpoint = socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive(self, body):
        while True:
            self.peer, data, *_ = self.socket.recv_multipart()
            message = wire_pb2.ClientMessage.FromString(data)
            if message.HasField(body):
                return getattr(message, body)

    def send(self, message, *parts):
        self.socket.send_multipart([self.peer, message.SerializeToString(), *parts])

    def welcome(self):
        self.receive("hello")
        self.send(WELCOME)


def frame(tick, width=2, height=2):
    camera = wire_pb2.Camera(width=width, height=height)
    return wire_pb2.ServiceMessage(frame=wire_pb2.Frame(tick=tick, camera=camera))


@pytest.fixture
def router(game):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.linger, socket.rcvtimeo = 0, int(rig.DEADLINE * 1000)
        socket.heartbeat_ivl, socket.heartbeat_timeout = 50, 1500
        socket.bind("tcp://127.0.0.1:*")
        router = Router(socket)
        game.connect(router.endpoint)
        router.welcome()
        yield router


def test_no_more_than_two_frames_are_on_order_and_state_still_flows(router):
    updates = [router.receive("update") for _ in range(20)]
    assert [update.views[0].draw for update in updates] == [True] * 2 + [False] * 18
    assert np.diff([update.tick for update in updates]).tolist() == [1] * 19
    router.send(frame(updates[0].tick), bytes(12))
    assert sum(router.receive("update").views[0].draw for _ in range(120)) == 1


def test_heartbeats_are_answered_even_while_the_game_is_stuck(game, router):
    router.receive("update")
    peer = router.peer
    tick = game.run("OS.delay_msec(2500); return Statecast.get_tick()")
    while router.receive("update").tick <= tick + 2:
        assert router.peer == peer


def test_a_service_that_forgets_the_game_is_told_everything_again(game, router):
    game.run("box(Vector3.ZERO); await frames(2)")
    router.receive("update")
    router.send(wire_pb2.ServiceMessage(resync=wire_pb2.Resync()))
    router.welcome()
    update = router.receive("update")
    assert (update.full, len(update.spawns), len(update.kinds)) == (True, 1, 1)
    assert update.HasField("environment")


def test_malformed_answers_are_survived(game, router):
    tick = router.receive("update").tick
    router.socket.send_multipart([router.peer, b"\xff\xff\xff"])
    router.send(frame(tick))
    router.send(frame(tick), bytes(11))
    router.send(frame(tick, 0, 0), b"")
    router.send(frame(tick, 2**32 - 1, 2**32 - 1), bytes(3))
    game.run("kept.shown = []; Statecast.frame_shown.connect(kept.shown.append, CONNECT_ONE_SHOT)")
    router.send(frame(tick + 1), bytes(12))
    assert until(lambda: game.run("return kept.shown")) == [tick + 1]


def test_commands_are_refused_by_a_game_not_started_for_capture(router):
    command = wire_pb2.Command(id=7, quit=wire_pb2.Quit())
    router.send(wire_pb2.ServiceMessage(command=command))
    done = router.receive("done")
    assert (done.command, done.error) == (7, "the game was not started for capture")
    assert router.receive("update").tick


def test_a_hung_renderer_gives_the_picture_back_within_half_a_second(play):
    paint, released = play.painter.paint, threading.Event()
    play.run("for frame in 5: await Statecast.frame_shown")
    play.game.remote.send("""
        var last_frame = [Time.get_ticks_msec()]
        var note = func(_tick): last_frame[0] = Time.get_ticks_msec()
        Statecast.frame_shown.connect(note)
        var last_showing = 0
        while Statecast.is_showing():
            last_showing = Time.get_ticks_msec()
            await frames(1)
        Statecast.frame_shown.disconnect(note)
        return last_showing - last_frame[0]
    """)
    play.painter.paint = lambda shot: released.wait() and paint(shot)
    try:
        # The last tick that showed a stale frame counts, so a loaded machine cannot fail it.
        assert play.game.remote.reply() < 500
        assert np.abs(play.game.screenshot() - SKY).max() <= 1
    finally:
        released.set()
    assert (play.screenshot() == BROWN).all()


def test_a_slow_renderer_builds_no_queue_and_loses_no_spawn(play):
    paint = play.painter.paint
    play.painter.paint = lambda shot: time.sleep(0.1) or paint(shot)
    ages = play.run("""
        var ages = []
        for index in 20:
            box(Vector3(index, 0, 0))
            var passing = box(Vector3.ZERO)
            await frames(1)
            passing.free()
            var tick = await Statecast.frame_shown
            ages.append(Statecast.get_tick() - tick)
        return ages
    """)
    assert np.median(ages[10:]) < 30
    assert len(play.shot().scene.boxes) == 20


def test_a_renderer_that_is_always_slow_does_not_flicker(play):
    paint = play.painter.paint
    play.painter.paint = lambda shot: time.sleep(0.5) or paint(shot)
    assert play.run("""
        for frame in 5:
            await Statecast.frame_shown
        var until = Time.get_ticks_msec() + 1200
        while Statecast.is_showing() and Time.get_ticks_msec() < until:
            await frames(1)
        return Statecast.is_showing()
    """)


def test_lockstep_shows_each_ticks_own_frame(play):
    paint = play.painter.paint
    play.painter.paint = lambda shot: time.sleep(0.04) or paint(shot)
    play.shot("Statecast.lockstep = true")
    shown = play.run("""
        var shown = []
        for frame in 10:
            shown.append([await Statecast.frame_shown, Statecast.get_tick()])
        return shown
    """)
    assert shown == [[shown[0][0] + index] * 2 for index in range(10)]


def test_the_game_rejoins_a_restarted_service(game):
    game.run("box(Vector3.ZERO)")
    with rig.serving(rig.Painter()) as service:
        game.connect(service.endpoint)
        until(game.is_showing)
    until(lambda: not game.is_showing())
    painter = rig.Painter()
    with rig.serving(painter, service.endpoint):
        until(game.is_showing)
        assert len(painter.shots[-1].scene.boxes) == 1


def short_frame(flags, body):
    return bytes([flags, len(body)]) + body


HANDSHAKE = (b"\xff" + bytes(8) + b"\x7f\x03\x01NULL").ljust(64, b"\0") + short_frame(
    4, b"\x05READY\x0bSocket-Type\0\0\0\x06ROUTER"
)
GREETED = HANDSHAKE + short_frame(0, WELCOME.SerializeToString())
HALF_A_FRAME = (
    short_frame(1, frame(1, 320, 180).SerializeToString())
    + b"\x02"
    + (320 * 180 * 3).to_bytes(8)
    + bytes(1000)
)


@pytest.mark.parametrize(
    ("says", "dies"),
    [
        pytest.param(b"", False, id="accepts and stays silent"),
        pytest.param(b"HTTP/1.1 400 Bad Request\r\n" * 5, False, id="speaks something else"),
        pytest.param(GREETED + b"\x02" + (2**40).to_bytes(8), False, id="promises a terabyte"),
        pytest.param(GREETED + HALF_A_FRAME, True, id="dies in mid-frame"),
    ],
)
def test_the_game_runs_on_and_reconnects_after_a_server_that(game, says, dies):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(rig.DEADLINE)
        endpoint = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        game.connect(endpoint)
        with server.accept()[0] as connection:
            connection.sendall(says)
            game.run("await frames(10)")
            if dies:
                connection.close()
            assert np.abs(game.screenshot() - SKY).max() <= 1
            server.accept()[0].close()
    with rig.serving(rig.Painter(), endpoint):
        until(game.is_showing)


def test_the_token_is_proved_and_a_wrong_one_is_reported(game):
    with rig.serving(rig.Painter(), token="令牌") as service:
        for token, warning in [("", "set STATECAST_TOKEN"), ("wrong", "the token is wrong")]:
            game.connect(service.endpoint, token)
            until(lambda warning=warning: any(warning in line for line in game.lines))
            assert not game.is_showing()
        game.connect(service.endpoint, "令牌")
        until(game.is_showing)


def test_an_unknown_renderer_is_reported_and_can_be_put_right(play):
    play.run("Statecast.renderer = 'oil paint'")
    until(lambda: any("no renderer 'oil paint'" in line for line in play.game.lines))
    assert not play.game.is_showing()
    play.run("Statecast.renderer = 'painter'")
    until(play.game.is_showing)


def test_a_malformed_endpoint_is_reported(game):
    game.connect("localhost")
    assert "the endpoint 'localhost' is not like tcp://" in str(until(game.take_errors))
    game.run("await frames(2)")
    game.take_errors()
