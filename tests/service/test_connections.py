import gc
import hashlib
import hmac
import os
import socket
import time
import weakref

import pytest

from statecast import Client, InputError, ServiceError, StatecastError, limits
from statecast.service import Service
from statecast.wire import wire_pb2
from statecast.wire.endpoint import Endpoint
from tests.service.rig import ANY_PORT, CAMERA, Counter, cube, cubes, poses, spawning, until, view


def test_the_welcome_settles_on_the_older_protocol(serve, dial):
    service = serve()
    welcome = dial(service, greet=False).greet(protocol=9).welcome
    assert (welcome.protocol, welcome.renderers) == (1, ["test"])
    assert dial(service, greet=False).greet(protocol=0).error.fatal


def test_an_unknown_client_is_asked_for_everything(serve, dial):
    dealer = dial(serve(), greet=False)
    dealer.update(poses=poses({1: cube()}), views=[view()])
    assert dealer.receive().HasField("resync")
    assert dealer.greet().HasField("welcome")
    dealer.update(full=True, views=[view()], **spawning(1))
    assert dealer.frame().rgb[0, 0, 0] == 1


@pytest.mark.parametrize("greet", [False, True])
def test_malformed_and_truncated_messages_get_errors_and_the_service_stays_up(serve, dial, greet):
    service = serve()
    dealer = dial(service, greet=greet)
    whole = wire_pb2.ClientMessage(update=wire_pb2.Update(**spawning(1))).SerializeToString()
    for data in [b"\xff" * 9, b"hello", *(whole[:size] for size in range(len(whole)))]:
        dealer.socket.send(data)
        assert "malformed message" in dealer.receive().error.message
    dealer.greet()
    dealer.update(views=[view()])
    assert dealer.frame().rgb[0, 0, 0] == 0


def test_a_browser_at_the_port_does_no_harm(serve):
    service = serve()
    with socket.create_connection(("127.0.0.1", Endpoint.parse(service.endpoint).port)) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20)
        with Client(service.endpoint) as client:
            assert client.render(cubes(1), CAMERA).rgb[0, 0, 0] == 1


def test_after_refused_state_only_a_full_update_is_taken(serve, dial):
    dealer = dial(serve())
    dealer.update(tick=4, spawns=spawning(1)["spawns"])
    error = dealer.receive().error
    assert (error.tick, error.fatal) == (4, False)
    dealer.update(tick=5, views=[view()])
    assert dealer.receive().HasField("resync")
    dealer.update(tick=6, full=True, views=[view()], **spawning(1))
    assert dealer.frame().tick == 6


def test_a_minimised_window_is_refused_without_losing_the_scene(serve, dial):
    dealer = dial(serve())
    dealer.update(**spawning(1))
    minimised = view()
    minimised.camera.height = 0
    dealer.update(views=[minimised])
    assert "height" in dealer.receive().error.message
    dealer.update(views=[view()])
    assert dealer.frame().rgb[0, 0, 0] == 1


def test_a_message_past_the_limit_closes_only_its_own_connection(serve, dial, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 4096)
    service = serve()
    dealer, other = dial(service), dial(service)
    dealer.socket.send(bytes(4097))
    until(lambda: service.clients == 1)
    other.update(tick=3, views=[view()])
    assert other.frame().tick == 3


def test_the_client_past_the_limit_is_told_so_and_gets_in_when_one_leaves(serve, dial):
    service = serve()
    dealers = [dial(service) for _ in range(limits.CLIENTS)]
    extra = dial(service, greet=False)
    assert "33 clients is past the limit of 32" in extra.greet().error.message
    dealers[0].send(goodbye=wire_pb2.Goodbye())
    until(lambda: service.clients == limits.CLIENTS - 1)
    assert extra.greet().HasField("welcome")


def test_a_client_that_vanishes_is_freed_with_its_scene(serve, dial):
    scenes = []
    renderer = Counter()
    service = serve(renderer)
    for _ in range(20):
        dealer = dial(service)
        dealer.update(views=[view()], **spawning(1))
        assert dealer.frame().rgb[0, 0, 1] == 1
        scenes.append(weakref.ref(renderer.shots.pop().scene))
        dealer.socket.close()
    until(lambda: service.clients == 0)
    until(lambda: gc.collect() >= 0 and not any(scene() for scene in scenes))


def test_clients_that_leave_before_they_are_heard_leave_nothing_behind(serve, dial):
    service = serve()
    for _ in range(limits.CLIENTS - 1):
        dealer = dial(service, greet=False, linger=5000)
        dealer.send(hello=wire_pb2.Hello(protocol=1))
        dealer.socket.close()
    until(lambda: service.clients == 0)
    dial(service)
    until(lambda: service.clients == 1)


def test_a_client_that_left_is_not_taken_for_the_one_that_got_its_descriptor(dial):
    with Service(ANY_PORT, {"test": Counter()}) as service:
        for is_last in [*[False] * 7, True]:
            dealer = dial(service, greet=False, linger=5000)
            dealer.send(hello=wire_pb2.Hello(protocol=1))
            if not is_last:
                dealer.socket.close()
            time.sleep(0.05)  # For the service's end to close too, which frees its descriptor.
        service.start()
        assert dealer.receive().HasField("welcome")
        dealer.update(tick=3, views=[view()])
        assert dealer.frame().tick == 3
        until(lambda: service.clients == 1)


def test_an_address_beyond_loopback_needs_a_token(serve):
    for endpoint in ("tcp://0.0.0.0:*", "tcp://*:*", "tcp://[::]:*"):
        with pytest.raises(InputError, match="needs a token"):
            serve(endpoint=endpoint, token="")


def test_only_the_right_token_gets_in(serve, monkeypatch, caplog):
    monkeypatch.delenv("STATECAST_TOKEN", raising=False)
    endpoint = serve(token="芝麻开门").endpoint
    for token, reason in ((None, "needs a token"), ("sesame", "the token is wrong")):
        with Client(endpoint, token=token) as client, pytest.raises(ServiceError, match=reason):
            client.render(cubes(1), CAMERA)
    assert "its token is wrong" in caplog.text
    monkeypatch.setenv("STATECAST_TOKEN", "芝麻开门")
    with Client(endpoint) as client:
        assert client.render(cubes(1), CAMERA).rgb[0, 0, 0] == 1


def test_a_proof_is_needed_first_and_holds_for_one_connection(serve, dial):
    service = serve(token="sesame")
    first, second = dial(service, greet=False), dial(service, greet=False)
    nonce = first.greet().challenge.nonce
    first.update(views=[view()])
    assert first.receive().HasField("resync")
    proof = wire_pb2.Proof(mac=hmac.new(b"sesame", nonce, hashlib.sha256).digest())
    first.send(proof=proof)
    assert first.receive().HasField("welcome")
    second.greet()
    second.send(proof=proof)
    assert second.receive().error.fatal


def test_a_second_service_names_what_holds_the_port_and_spares_the_recording(serve, tmp_path):
    kept = tmp_path / "run.mcap"
    kept.write_bytes(b"earlier")
    with pytest.raises(StatecastError, match=rf"in use by \S+ \(pid {os.getpid()}\)"):
        serve(endpoint=serve().endpoint, record=kept)
    assert kept.read_bytes() == b"earlier"


def test_a_service_restarts_at_once_on_its_port_and_the_client_carries_on(serve):
    service = serve()
    with Client(service.endpoint) as client:
        for tick in range(5):
            frame = client.render(cubes(1, 2), CAMERA)
            assert (frame.tick, *frame.rgb[0, 0, :2]) == (tick, 2, 1)
            service.close()
            service = serve(endpoint=service.endpoint)
