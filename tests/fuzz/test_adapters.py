"""The ZMTP and protobuf readers in C++ and GDScript. FUZZ_CASES lengthens the run."""

import json
import os
import random
import subprocess
from functools import partial

import numpy as np
import pytest
import zmq

from statecast import Frame
from statecast.wire import pictures, wire_pb2
from tests.fuzz import damage
from tests.godot import rig as godot_rig
from tests.godot.conftest import playground  # noqa: F401
from tests.godot.test_link import WELCOME
from tests.service.rig import CAMERA, until
from tests.unreal import rig as unreal_rig
from tests.unreal.conftest import build  # noqa: F401
from tests.wire.test_conformance import load, named

CASES = int(os.environ.get("FUZZ_CASES", "200"))
PARTS = [b"one", bytes(range(256)) + b"long", b"", b"last"]
STREAM = b"".join(
    [
        b"\xff" + bytes(8) + b"\x7f\3\1NULL".ljust(55, b"\0"),
        b"\4\x1c\5READY\x0bSocket-Type\0\0\0\6ROUTER",
        b"\1\3" + PARTS[0] + b"\2" + (260).to_bytes(8) + PARTS[1],
        b"\4\x09\4PING\0\0hi",
        b"\1\0\0\4" + PARTS[3],
    ]
)
STREAMS = [STREAM, *(damage.of_bytes(random.Random(n), STREAM) or b"?" for n in range(CASES))]


def check_streams(answers):
    assert len(answers) == len(STREAMS) and answers[0][0] == b"".join(PARTS).hex()
    assert [whole for whole, _ in answers] == [in_pieces for _, in_pieces in answers]
    assert 0 < sum(whole is None for whole, _ in answers) < CASES


def test_the_core_reads_a_damaged_stream_alike_however_it_arrives(build):  # noqa: F811
    with unreal_rig.running(build("reader")) as read:
        check_streams([(read(1 << 20, s), read(1 + n % 30, s)) for n, s in enumerate(STREAMS)])


def test_the_add_on_reads_a_damaged_stream_alike_however_it_arrives(godot, playground, tmp_path):  # noqa: F811
    (tmp_path / "streams").write_text("\n".join(each.hex() for each in STREAMS))
    command = [godot, "--headless", "--path", playground.folder, "--script", "reader.gd", "--"]
    result = subprocess.run(
        [*command, tmp_path / "streams"], capture_output=True, text=True, timeout=600, check=True
    )
    assert "SCRIPT ERROR" not in result.stderr
    check_streams([json.loads(line) for line in result.stdout.splitlines() if line[:1] == "["])


def damaged_answer(dice, tick):
    """A frame that answers an order, or any other message of the service."""
    rgb, depth = np.zeros((9, 16, 3), np.uint8), np.ones((9, 16), np.float32)
    frame, quality = Frame(tick, CAMERA, rgb, depth), dice.choice((0, 80))
    header, parts = pictures.encode_frame(frame, 0, depth=True, jpeg_quality=quality)
    message, parts = wire_pb2.ServiceMessage(frame=header), [bytes(part) for part in parts]
    if dice.random() < 0.3:
        fixtures = (load(name)[2] for name in dice.sample(named("exact"), 10))
        message = next((each for each in fixtures if type(each) is type(message)), message)
    for _ in range(dice.randrange(3)):
        damage.of_message(dice, message)
    parts.insert(0, message.SerializeToString())
    if dice.random() < 0.5:
        at = dice.randrange(len(parts))
        parts[at] = damage.of_bytes(dice, parts[at])
    return parts[: dice.choice((1, 2, 3, 3, 3, 3))]


def pester(connect, play_a_tick):
    """In bursts, each on a new connection, since a fatal error rightly ends one."""
    dice = random.Random(0)
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.linger = 0
        socket.bind("tcp://127.0.0.1:*")

        def hear(found):
            play_a_tick()
            while socket.poll(0):
                peer, data, *_ = socket.recv_multipart()
                message = wire_pb2.ClientMessage.FromString(data)
                if message.HasField("hello"):
                    socket.send_multipart([peer, WELCOME.SerializeToString()])
                elif message.update.full:
                    found[:] = peer, message.update.tick
            return found

        for _ in range(CASES // 40):
            connect(socket.getsockopt_string(zmq.LAST_ENDPOINT))
            until(partial(hear, found := []))
            for number in range(40):
                socket.send_multipart([found[0], *damaged_answer(dice, found[1] + number)])
                if number % 2:
                    hear([])


def test_a_game_on_the_core_outlives_damaged_answers(build):  # noqa: F811
    with unreal_rig.running(build("stand_in")) as game:

        def connect(endpoint):
            game("enabled", 0)
            game.ticks()
            game("connect", endpoint)
            game("enabled", 1)

        game.actor()
        pester(connect, lambda: game.ticks(pause=0.001))
        assert "frame's pixels do not match" in str(game.failures)
        with godot_rig.serving(godot_rig.Painter()) as service:
            connect(service.endpoint)
            game.tick_until(lambda tick: tick.bgra[:3] == bytes(godot_rig.BROWN[::-1]))


@pytest.mark.slow
def test_a_godot_game_outlives_damaged_answers(playground):  # noqa: F811
    with godot_rig.running(playground) as game:
        pester(game.connect, lambda: game.run("await frames(1)"))
        with godot_rig.playing(game) as play:
            assert tuple(play.screenshot()[90, 160]) == godot_rig.BROWN
        faults = [n for n, line in enumerate(game.lines) if "SCRIPT ERROR" in line]
        assert not faults, game.lines[faults[0] :][:10]
