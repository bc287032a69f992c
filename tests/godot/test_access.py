"""The token stays with the game, and a capture listens to that game alone."""

import psutil

from statecast.godot.capture import CaptureSession
from statecast.wire import wire_pb2
from tests.godot import rig
from tests.service.relay import Relay, assert_only_proved
from tests.service.rig import Dealer, spawning

TOKEN = "correct-horse-芝麻"


def test_the_token_is_on_no_wire_and_in_no_log(game):
    with (
        rig.serving(rig.Painter(), token=TOKEN) as service,
        Relay(service.endpoint, keeps=True) as relay,
    ):
        game.connect(relay.endpoint, TOKEN + "!")
        rig.until(lambda: any("the token is wrong" in line for line in game.lines))
        game.connect(relay.endpoint, TOKEN)
        rig.until(game.is_showing)
        game.run("Statecast.enabled = false")
    assert_only_proved(TOKEN, relay)
    assert "correct-horse" not in str(game.lines)


def test_a_capture_is_on_loopback_ignores_strangers_and_keeps_its_token_off_the_command_line(
    playground,
):
    def knock():
        stranger.socket.send(b"\xff\xff")
        stranger.update(**spawning(77))
        stranger.send(proof=wire_pb2.Proof())

    class Knocked(CaptureSession):
        def _run(self, environment):
            nonlocal stranger
            given.update(environment)
            stranger = Dealer(environment["STATECAST_ENDPOINT"])
            knock()
            return super()._run(environment)

    given, stranger = {}, None
    with Knocked(playground.folder, width=32, height=18) as session, stranger.socket:
        knock()
        assert 77 not in session.step(3).scene.entities
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        held = [each for process in family for each in process.net_connections("tcp")]
        assert {each.laddr.ip for each in held if each.status == "LISTEN"} == {"127.0.0.1"}
        assert given["STATECAST_TOKEN"] not in str([process.cmdline() for process in family])
