"""One client's trouble stays its own."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from statecast import Client, InputError, ServiceError, limits
from statecast.recording import read_updates
from statecast.render.contract import RendererConfig, Shot, is_thread_safe
from statecast.render.registry import Catalog, load_renderer
from statecast.scene.snapshot import Snapshot
from statecast.scene.state import Scene
from statecast.service import calls, session
from statecast.service.router import Router
from statecast.wire import wire_pb2
from statecast.wire.endpoint import Endpoint
from tests.service.rig import ANY_PORT, CAMERA, Counter, Dealer, cubes, spawning, until, view

LOCKSTEP = wire_pb2.Settings(lockstep=True)
PAIR = spawning(1, 2)


class Trap(Counter):
    """Holds any shot of two boxes until it is opened."""

    def __init__(self, *, thread_safe=False):
        super().__init__(before=self._hold)
        self.caught, self.opened, self.threads = [], threading.Event(), set()
        self.is_thread_safe = lambda options: thread_safe

    def _hold(self, shot):
        self.threads.add(threading.current_thread())
        if len(shot.scene.boxes) == 2:
            self.caught.append(shot.tick)
            self.opened.wait()

    def catch(self, dealer, **fields):
        count = len(self.caught)
        dealer.update(views=[view()], **PAIR, **fields)
        until(lambda: len(self.caught) > count)
        return dealer


@pytest.fixture
def trap(serve):
    """Asks for `serve`, so that it is opened before the service waits for its last frame."""
    trap = Trap()
    yield trap
    trap.opened.set()


def counted(endpoint, boxes=1, **choice):
    with Client(endpoint, **choice) as client:
        return client.render(cubes(*range(1, boxes + 1)), CAMERA).rgb[0, 0, 0]


def test_while_a_stream_hangs_others_are_drawn_and_its_own_state_is_kept(serve, dial, trap):
    trap.is_thread_safe = lambda options: True
    service = serve(trap)
    stuck = trap.catch(dial(service))
    for tick in range(3, 9):
        stuck.update(tick=tick, views=[view()], **spawning(tick))
        assert counted(service.endpoint) == 1
    trap.opened.set()
    assert [stuck.frame().rgb[0, 0, :2].tolist() for _ in range(2)] == [[2, 1], [8, 2]]


def test_a_renderer_that_is_not_thread_safe_is_never_entered_twice(serve, dial, trap):
    looks = {("a", "day"): trap, ("a", "night"): Counter(), ("b", "day"): Counter()}
    service = serve(renderers=Catalog(looks | {("alias", "day"): trap}))
    trap.catch(dial(service))
    waiting = [dial(service) for _ in range(3)]
    for dealer, choice in zip(waiting, [{}, {"look": "night"}, {"renderer": "alias"}], strict=True):
        dealer.update(settings=wire_pb2.Settings(**choice), views=[view()])
    assert [counted(service.endpoint, renderer="b") for _ in range(3)] == [1] * 3
    assert not trap.shots and not looks["a", "night"].shots
    trap.opened.set()
    assert [dealer.frame().rgb[0, 0, 0] for dealer in waiting] == [0] * 3


def test_a_slow_renderer_stays_on_one_thread(serve, dial, trap):
    service = serve(trap)
    dealer = trap.catch(dial(service))
    dial(service)  # Only a stand-in can have welcomed it.
    trap.opened.set()
    dealer.frame()
    dealer.update(views=[view()])
    dealer.frame()
    assert len(trap.threads) == 1


def test_the_look_is_thread_safe_only_on_the_cpu():
    look = load_renderer("look", RendererConfig())
    assert is_thread_safe(look, {}) and not is_thread_safe(look, {"device": "cuda"})

    def film(category):
        stream, camera = look.open_stream({}), CAMERA.resized(48, 27)
        scenes = (Snapshot(cubes(*range(1, count), category=category)) for count in range(2, 8))
        return [stream.push(Shot(scene, camera))[0].rgb.tobytes() for scene in scenes]

    names = ["soldier", "tree", "crate", "wolf"]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(film, names)) == list(map(film, names))


def test_a_hung_stream_is_given_up_and_what_it_draws_afterwards_is_dropped(serve, dial, trap):
    service = serve(trap, hang_timeout=0.3)
    dealer = trap.catch(dial(service), tick=5)
    error = dealer.receive().error
    assert (error.tick, error.fatal) == (5, False) and "--hang-timeout" in error.message
    dealer.update(tick=6, views=[view()], **spawning(3))
    assert dealer.frame().rgb[0, 0, :2].tolist() == [3, 1]
    trap.opened.set()
    until(lambda: not service.is_drawing)
    dealer.update(tick=7, views=[view()])
    frame = dealer.frame()
    assert (frame.tick, frame.rgb[0, 0, 1]) == (7, 2)


def test_a_renderer_that_keeps_hanging_takes_only_so_many_threads(serve, dial, trap, monkeypatch):
    monkeypatch.setattr(calls, "MOST_CALLS", 2)
    trap.is_thread_safe = lambda options: True
    service = serve(renderers={"a": trap, "b": Counter()})
    for _ in range(2):
        trap.catch(dial(service)).socket.close()
    third = dial(service)
    third.update(views=[view()], **PAIR)
    assert [counted(service.endpoint, renderer="b") for _ in range(3)] == [1] * 3
    assert len(trap.caught) == 2


def test_a_hung_renderer_does_not_keep_the_service_from_ending_whole(serve, dial, trap, tmp_path):
    service = serve(trap, hang_timeout=600, record=tmp_path / "run.mcap")
    trap.catch(dial(service), tick=4)
    service.close()
    assert service.is_drawing
    assert [update.tick for update in read_updates(tmp_path / "run.mcap")] == [4]


def test_a_client_that_greets_again_gets_no_frame_of_its_earlier_scene(serve, dial, trap):
    dealer = trap.catch(dial(serve(trap)), tick=9)
    assert dealer.greet().HasField("welcome")
    trap.opened.set()
    dealer.update(tick=1, views=[view()])
    assert dealer.frame().tick == 1


def test_a_view_that_goes_while_it_is_drawn_still_gets_every_frame(serve, dial, trap):
    service = serve(trap)
    dealer = trap.catch(dial(service), settings=LOCKSTEP)
    dealer.update(tick=1, views=[view()])
    dealer.update(tick=2, full=True)
    dealer.update(tick=3, views=[view()])
    dial(service)
    trap.opened.set()
    assert [dealer.frame().tick for _ in range(3)] == [0, 1, 3]


def test_a_lone_client_far_ahead_of_a_slow_frame_is_held_back(serve, dial, trap, monkeypatch):
    monkeypatch.setattr(session, "INBOX_BYTES", 10_000)
    dealer = trap.catch(dial(serve(trap)), settings=LOCKSTEP)
    for tick in range(1, 200):
        dealer.update(tick=tick, views=[view()])
    time.sleep(0.5)  # For a stand-in to read as far as it will.
    trap.opened.set()
    assert [dealer.frame().tick for _ in range(200)] == list(range(200))


def test_one_that_would_hold_back_others_is_told_and_resyncs(serve, dial, trap, monkeypatch):
    monkeypatch.setattr(session, "INBOX_BYTES", 10_000)
    service = serve(renderers={"a": trap, "b": Counter()})
    dial(service)
    dealer = trap.catch(dial(service), settings=LOCKSTEP)
    for tick in range(1, 1 + limits.LOCKSTEP_ORDERS + 7):  # The last finds the inbox full.
        dealer.update(tick=tick, views=[view()])
    error = dealer.receive().error
    assert "past the limit of 10,000 bytes" in error.message
    assert counted(service.endpoint, renderer="b") == 1
    trap.opened.set()
    assert [dealer.frame().tick for _ in range(error.tick)] == list(range(error.tick))
    dealer.update(tick=100, views=[view()])
    assert dealer.receive().HasField("resync")


def test_updates_that_waited_are_recorded_when_their_client_leaves(serve, dial, trap, tmp_path):
    service = serve(trap, record=tmp_path / "run.mcap")
    dealer = trap.catch(dial(service, linger=5000), settings=LOCKSTEP)
    ticks = range(2 * limits.LOCKSTEP_ORDERS)
    for tick in ticks[1:]:
        dealer.update(tick=tick, views=[view()])
    dealer.socket.close()
    until(lambda: not service.clients)
    trap.opened.set()
    service.close()
    assert [update.tick for update in read_updates(tmp_path / "run.mcap")] == list(ticks)


def test_turns_go_by_the_time_that_a_client_has_taken(serve, dial, trap, monkeypatch):
    monkeypatch.setattr(session, "_LOAD_SECONDS", 1e6)
    service = serve(trap)
    costly, cheap = dial(service), dial(service)
    trap.catch(costly, settings=LOCKSTEP)
    for tick in range(1, 6):
        costly.update(tick=tick, views=[view()])
        cheap.update(tick=100 + tick, settings=LOCKSTEP, views=[view()])
    time.sleep(1)
    trap.opened.set()
    until(lambda: len(trap.shots) == 11)
    assert [shot.tick for shot in trap.shots[1:4]] == [101, 102, 103]


def test_a_flood_of_updates_is_not_read_ahead_of_anothers_frame(serve, dial, monkeypatch):
    applied, seen, opened, apply = [], [], threading.Event(), Scene.apply

    def slowly(scene, update):
        if update.tick == 1:
            opened.wait(30)
        applied.append(update.tick)
        apply(scene, update)

    monkeypatch.setattr(Scene, "apply", slowly)
    monkeypatch.setattr(session, "_LOAD_SECONDS", 1e6)
    service = serve(Counter(before=lambda shot: seen.append(len(applied))))
    flood, modest = dial(service), dial(service)
    for tick in range(1, 200):
        flood.update(tick=tick)
    time.sleep(0.3)
    modest.update(tick=1000, views=[view()])
    time.sleep(0.3)
    opened.set()
    modest.frame()
    assert seen[0] - applied.index(1000) <= 4


def test_a_renderer_that_calls_exit_ends_only_its_frame(serve):
    service = serve(Counter(before=lambda shot: len(shot.scene.boxes) == 2 and sys.exit(3)))
    with pytest.raises(ServiceError, match="SystemExit"):
        counted(service.endpoint, 2)
    assert counted(service.endpoint) == 1


def test_views_that_fail_together_do_not_spoil_the_next_ticks(serve):
    service = serve(Counter(before=lambda shot: 1 / (len(shot.scene.boxes) - 2)))
    with Client(service.endpoint) as client:
        with pytest.raises(ServiceError, match="ZeroDivisionError"):
            client.send(Snapshot(boxes=cubes(1, 2)), [CAMERA] * 3)
        assert len(client.send(Snapshot(boxes=cubes(1)), [CAMERA] * 3)) == 3


def test_what_was_meant_for_a_client_that_left_does_not_reach_the_next_of_its_name():
    router = Router(Endpoint.parse(ANY_PORT))
    first = Dealer(router.endpoint, routing_id=b"game")
    try:
        first.socket.send(b"hello")
        while not (received := router.receive()):
            router.wait(1)
        first.socket.close()
        for _ in range(20):  # As when the service reads others' messages, and then draws.
            time.sleep(0.01)
            router.receive()
        with Dealer(router.endpoint, routing_id=b"game").socket as second:
            time.sleep(0.2)
            router.send(received[0], [b"a frame"])
            assert not second.poll(200)
    finally:
        router.close()


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf")])
def test_a_hang_timeout_that_is_no_time_is_refused(serve, seconds):
    with pytest.raises(InputError, match="hang timeout"):
        serve(hang_timeout=seconds)
