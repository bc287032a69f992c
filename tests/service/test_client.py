import itertools
import socket
import threading

import numpy as np
import pytest

from statecast import (
    Boxes,
    Client,
    Environment,
    Event,
    InputError,
    Lamp,
    Projector,
    Proxy,
    ServiceError,
    Sun,
)
from statecast.recording import read_updates
from statecast.scene.snapshot import Snapshot
from statecast.service import Service
from tests.service.rig import ANY_PORT, CAMERA, PATIENCE, Counter, cube, cubes, until


@pytest.fixture
def own_port():
    """A port that this test holds, and on which nothing listens yet."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held, f"tcp://127.0.0.1:{held.getsockname()[1]}"


def test_everything_given_reaches_the_renderer(serve):
    renderer = Counter()
    ramp = Proxy([(-1, -1, 1), (1, -1, 1), (0, 1, -1)], [(0, 1, 2)])
    boxes = Boxes(
        [7, 7, 2**32 - 1],
        [cube(-3), cube(0), cube(3)],
        ["士兵", "士兵", "ground"],
        velocities=[(1, 0, 0), (0, 2, 0), (0, 0, 0)],
        kinds=["head", "body", "ramp"],
    )
    light = Environment(None, (0.5, 0.5, 0.5), (0, 0, 1), lamps=(Lamp((0, 2, 0)),))
    with Client(serve(renderer).endpoint) as client:
        client.render(
            boxes,
            CAMERA,
            attributes={np.uint32(7): {"alive": np.False_, "ammo": 3}},
            relations={7: {"on": [2**32 - 1]}},
            environment=light,
            proxies={"ramp": ramp},
            events=[Event("shot", 7, {"loud": True})],
            input={"fire": 1.0},
            time=2.5,
        )
    (shot,) = renderer.shots
    soldier = shot.scene.entities[7]
    assert (soldier.category, soldier.relations) == ("士兵", {"on": (2**32 - 1,)})
    assert soldier.attributes == {"alive": False, "ammo": 3}
    assert (shot.scene.environment, shot.scene.input, shot.time) == (light, {"fire": 1.0}, 2.5)
    assert shot.events == (Event("shot", 7, {"loud": True}),)
    local = Projector().compile(boxes, CAMERA, proxies={"ramp": ramp})
    assert set(local.identity.flat) == {0, 7, 2**32 - 1}
    assert np.array_equal(shot.maps.identity, local.identity)
    assert np.array_equal(shot.maps.direction, local.direction)


def test_a_light_held_in_an_array_is_sent_again_when_the_array_changes(serve):
    renderer, direction = Counter(), np.array([0.0, 1, 0])
    light = Environment(Sun(direction))
    with Client(serve(renderer).endpoint) as client:
        for x in (1, 1, 2):
            direction[0] = x
            client.render(cubes(1), CAMERA, environment=light)
    assert [shot.scene.environment.sun.direction[0] for shot in renderer.shots] == [1, 1, 2]


def test_a_frame_stays_valid_after_the_next_and_after_closing(serve):
    with Client(serve().endpoint) as client:
        first = client.render(cubes(1), CAMERA.resized(640, 360))
        client.render(cubes(1, 2), CAMERA.resized(640, 360))
    assert (first.rgb == (1, 1, 0)).all()


def test_a_refused_tick_does_not_spoil_the_next_or_move_a_category(serve):
    renderer = Counter()
    with Client(serve(renderer).endpoint) as client:
        client.render(cubes(1, category="zebra"), CAMERA)
        with pytest.raises(ServiceError, match="the sun's colour"):
            client.render(cubes(1, 2), CAMERA, environment=Environment(Sun(color=(np.nan, 1, 1))))
        assert client.render(cubes(1, 2, category="ant"), CAMERA).rgb[0, 0, 0] == 2
    assert renderer.shots[-1].scene.boxes.category_names == ("zebra", "ant")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"attributes": {1: {"bag": [1, 2]}}}, "'bag' must be a bool"),
        ({"attributes": {1: {"big": 2**63}}}, "64-bit"),
        ({"attributes": {0: {}}}, "from 1"),
        ({"attributes": {1: "dead"}}, "by name"),
        ({"environment": {"sun": None}}, "statecast.Environment"),
        ({"time": np.nan}, "time"),
        ({"time": "noon"}, "seconds"),
        ({"events": ["hit"]}, "statecast.Event"),
        ({"input": ["fire"]}, "strengths by action"),
        ({"relations": {1: {"rival": 2}}}, "list of ids"),
    ],
)
def test_a_bad_argument_is_named_and_the_next_tick_works(serve, arguments, reason):
    with Client(serve().endpoint) as client:
        client.render(cubes(1), CAMERA)
        with pytest.raises(InputError, match=reason):
            client.render(cubes(1, 2), CAMERA, **arguments)
        assert client.render(cubes(1, 2), CAMERA).rgb[0, 0, 0] == 2


def test_nothing_listening_is_a_clear_error(own_port):
    with pytest.raises(ConnectionError, match=f"no service is listening on {own_port[1]}"):
        Client(own_port[1], timeout=0.2).render(cubes(1), CAMERA)


def test_a_server_that_accepts_and_stays_silent_times_out(own_port):
    own_port[0].listen()
    with pytest.raises(TimeoutError, match="did not answer"):
        Client(own_port[1], timeout=1).render(cubes(1), CAMERA)


def test_a_frame_that_comes_after_its_timeout_is_not_taken_for_the_next(serve):
    release = threading.Event()
    service = serve(Counter(before=lambda shot: release.wait(PATIENCE)))
    with Client(service.endpoint, timeout=2) as client:
        with pytest.raises(TimeoutError):
            client.render(cubes(1), CAMERA)
        release.set()
        assert client.render(cubes(1, 2), CAMERA).rgb[0, 0, 0] == 2


def test_a_service_that_dies_in_mid_frame_is_replaced_unnoticed(serve):
    class Death(BaseException):
        """Not an `Exception`, so the service cannot answer it."""

    def die(shot):
        if shot.tick == 1:
            raise Death

    def live_twice():
        with pytest.raises(Death), first:
            first.run()
        serve(Counter(mark=2), endpoint=first.endpoint)

    first = Service(ANY_PORT, {"test": Counter(mark=1, before=die)})
    lives = threading.Thread(target=live_twice, daemon=True)
    lives.start()
    with Client(first.endpoint) as client:
        assert client.render(cubes(1, 2), CAMERA).rgb[0, 0].tolist() == [2, 1, 1]
        assert client.render(cubes(1, 2), CAMERA).rgb[0, 0].tolist() == [2, 1, 2]
    lives.join()


@pytest.mark.parametrize("endpoint", ["5757", "http://127.0.0.1:1", "127.0.0.1:70000", "tcp://*:1"])
def test_a_bad_address_is_refused(endpoint):
    with pytest.raises(InputError, match=r"tcp://"):
        Client(endpoint)


def test_a_client_that_never_draws_finds_a_restarted_service(serve):
    service = serve()
    with Client(service.endpoint) as client:
        client.send(Snapshot(cubes(1)), [CAMERA], draw=False)
        service.close()
        service = serve(endpoint=service.endpoint)
        until(lambda: client.send(Snapshot(cubes(1)), [CAMERA], draw=False) or service.clients)


def test_a_client_that_never_draws_hears_of_a_refusal(serve):
    with (
        Client(serve().endpoint, renderer="absent") as client,
        pytest.raises(ServiceError, match="no renderer 'absent'"),
    ):
        until(lambda: client.send(Snapshot(cubes(1)), [CAMERA], draw=False))


def test_ticks_that_are_not_drawn_all_arrive_though_the_client_closes_at_once(serve, tmp_path):
    service = serve(record=tmp_path / "run.mcap")
    with Client(service.endpoint) as client:
        for tick in range(20):
            boxes = Boxes(range(1, 20_001), np.tile(cube(x=tick), (20_000, 1, 1)), ["a"] * 20_000)
            client.send(Snapshot(boxes), [CAMERA], draw=False)
    until(lambda: service.clients == 0)
    service.close()
    assert [update.tick for update in read_updates(tmp_path / "run.mcap")] == list(range(20))


def test_a_client_that_outruns_a_service_waits_for_it_and_times_out(serve):
    released = threading.Event()
    service = serve(on_frame=lambda frame: released.wait(PATIENCE))
    with Client(service.endpoint, timeout=1) as client:
        client.render(cubes(1), CAMERA)
        with pytest.raises(TimeoutError, match="did not read in time"):
            for tick in itertools.count():
                boxes = Boxes(range(1, 201), np.tile(cube(x=tick), (200, 1, 1)), ["a"] * 200)
                client.send(Snapshot(boxes), [CAMERA], draw=False)
        released.set()
