import threading
import time

import numpy as np
import pytest

from statecast import Camera, Client, Frame, InputError, ServiceError, limits
from statecast.render.registry import Catalog
from statecast.wire import wire_pb2
from tests.service.rig import CAMERA, PATIENCE, Counter, cubes, spawning, until, view

LOCKSTEP = wire_pb2.Settings(lockstep=True)


class Painter:
    def __init__(self, paint):
        self.paint = paint

    def open_stream(self, options):
        return self

    def push(self, shot):
        return [Frame(shot.tick, shot.camera, *self.paint(shot.camera.height, shot.camera.width))]


class Gate:
    """Holds the service inside its first frame, while a test queues messages behind it."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, shot):
        self.reached.set()
        assert self.opened.wait(PATIENCE)

    def open(self):
        time.sleep(0.5)  # For what was sent to cross the loopback.
        self.opened.set()


def test_six_colours_keep_their_channels_and_rows(serve, dial):
    colors = [[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(255, 255, 0), (0, 255, 255), (1, 2, 3)]]
    service = serve(Painter(lambda *_: [np.asfortranarray(np.array(colors, np.uint8))]))
    dealer = dial(service)
    dealer.update(views=[view(camera=CAMERA.resized(3, 2))])
    assert np.array_equal(dealer.frame().rgb, colors)
    assert dealer.parts == [bytes.fromhex("ff0000 00ff00 0000ff ffff00 00ffff 010203")]


def test_a_resize_on_every_frame_keeps_pixels_and_depth_exact(serve):
    def paint(height, width):
        random = np.random.default_rng(width)
        rgb = random.integers(0, 256, (height, width, 3), np.uint8)
        return rgb, random.random((height, width), np.float32)

    with Client(serve(Painter(paint)).endpoint) as client:
        sizes = [(1366, 768), (1, 1), (3, 2), (7, 301), (8192, 1)]
        frames = [client.render(cubes(1), CAMERA.resized(*size), depth=True) for size in sizes]
        assert client.render(cubes(1), CAMERA).depth is None
    for (width, height), frame in zip(sizes, frames, strict=True):
        rgb, depth = paint(height, width)
        assert np.array_equal(frame.rgb, rgb)
        assert np.array_equal(frame.depth, depth)


def test_a_resize_does_not_reopen_the_stream(serve):
    renderer = Counter()
    with Client(serve(renderer).endpoint) as client:
        for width in range(1, 6):
            assert client.render(cubes(1), CAMERA.resized(width, 3)).rgb[0, 0, 1] == width
    assert len(renderer.options) == 1


@pytest.mark.parametrize("seconds", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_a_slow_renderer_builds_no_queue_and_loses_no_state(serve, dial, seconds):
    sent, ages = [0], []

    def dawdle(shot):
        ages.append(sent[0] - shot.tick)
        time.sleep(0.1)

    renderer = Counter(before=dawdle)
    dealer = dial(serve(renderer))
    last = 60 * seconds
    for tick in range(1, last + 1):
        despawns = [tick - 1] if tick % 2 == 0 else []
        events = [wire_pb2.Event(name=str(tick))]
        dealer.update(tick=tick, despawns=despawns, events=events, views=[view()], **spawning(tick))
        sent[0] = tick
        time.sleep(1 / 60)
    while dealer.frame().tick < last:
        pass
    assert max(ages) <= 30  # A queue would reach 50 ticks in the first second.
    for shot in renderer.shots:
        assert shot.scene.boxes.ids.tolist() == [*range(2, shot.tick, 2), shot.tick]
    names = [event.name for shot in renderer.shots for event in shot.events]
    assert names == [str(tick) for tick in range(1, last + 1)]


def test_lockstep_draws_every_order_however_far_ahead_the_client_runs(serve, dial):
    dealer = dial(serve())
    ticks = range(1, 3 * limits.LOCKSTEP_ORDERS)
    for tick in ticks:
        dealer.update(tick=tick, settings=LOCKSTEP, views=[view()], **spawning(tick))
    frames = [dealer.frame() for _ in ticks]
    assert [(frame.tick, frame.rgb[0, 0, 0]) for frame in frames] == [(t, t) for t in ticks]


@pytest.mark.parametrize("lockstep", [False, True])
def test_a_late_frame_names_the_tick_it_shows(serve, dial, lockstep):
    renderer = Counter(late=3)
    dealer = dial(serve(renderer))
    settings = wire_pb2.Settings(lockstep=lockstep)
    for tick in range(20):
        shown = spawning(1) if tick == 10 else {"despawns": [1]}
        dealer.update(tick=tick, settings=settings, views=[view()], **shown)
        until(lambda tick=tick: len(renderer.shots) > tick)
    frames = [dealer.frame() for _ in range(20)]
    assert [frame.tick for frame in frames] == list(range(20))
    assert [frame.tick for frame in frames if frame.rgb[0, 0, 0]] == [10]


def test_a_client_that_waits_gets_its_frame_from_a_late_renderer(serve):
    with Client(serve(Counter(late=3)).endpoint) as client:
        assert [client.render(cubes(1), CAMERA).tick for _ in range(5)] == list(range(5))


def test_each_view_has_its_own_history_and_a_cut_resets_only_that(serve, dial):
    dealer = dial(serve())
    histories = {0: [], 1: []}
    for tick in range(4):
        dealer.update(tick=tick, views=[view(0), view(1, cut=tick == 2)])
        for _ in range(2):
            history = dealer.frame().rgb[0, 0, 1]
            histories[dealer.view].append(history)
    assert histories == {0: [1, 2, 3, 4], 1: [1, 2, 1, 2]}


def test_a_cut_in_a_tick_that_is_not_drawn_still_counts(serve, dial):
    dealer = dial(serve())
    dealer.update(tick=0, views=[view()])
    dealer.frame()
    dealer.update(tick=1, views=[view(draw=False, cut=True)])
    dealer.update(tick=2, views=[view()])
    assert dealer.frame().rgb[0, 0, 1] == 1


def test_an_order_is_drawn_from_the_last_tick_in_which_its_view_had_a_camera(serve, dial):
    gate = Gate()
    dealer = dial(serve(Counter(before=gate)))
    dealer.update(tick=0, views=[view()])
    assert gate.reached.wait(PATIENCE)
    dealer.update(tick=1, views=[view()])
    dealer.update(tick=2, views=[view(draw=False)], **spawning(1))
    dealer.update(tick=3, **spawning(2))
    gate.open()
    dealer.frame()
    frame = dealer.frame()
    assert (frame.tick, frame.rgb[0, 0, 0]) == (2, 1)


def test_a_busy_client_does_not_starve_another(serve, dial):
    gate = Gate()
    renderer = Counter(before=gate)
    service = serve(renderer)
    busy, modest = dial(service), dial(service)
    for tick in range(40):
        busy.update(tick=tick, settings=LOCKSTEP, views=[view()])
    assert gate.reached.wait(PATIENCE)
    modest.update(tick=1000, views=[view()], **spawning(1, 2))
    gate.open()
    assert modest.frame().rgb[0, 0, 0] == 2
    assert busy.frame().rgb[0, 0, 0] == 0
    assert [shot.tick for shot in renderer.shots].index(1000) <= 2


def test_a_client_that_does_not_read_holds_nobody_up_and_then_gets_the_newest(serve, dial):
    renderer = Counter()
    service = serve(renderer)
    deaf = dial(service, rcvhwm=1)
    large = Camera.perspective(width=1920, height=1080)
    with Client(service.endpoint) as client:
        for tick in range(40):
            deaf.update(tick=tick, views=[view(camera=large)])
            assert client.render(cubes(1), CAMERA).tick == tick
    assert sum(shot.camera.width == 1920 for shot in renderer.shots) < 25
    while deaf.frame().tick < 39:
        pass


def test_a_renderer_that_raises_gives_an_error_and_the_service_stays_up(serve, caplog):
    def fail_on_two(shot):
        if len(shot.scene.boxes) == 2:
            raise ZeroDivisionError("no pairs")

    with Client(serve(Counter(before=fail_on_two)).endpoint) as client:
        for _ in range(3):
            with pytest.raises(ServiceError, match="renderer failed: ZeroDivisionError: no pairs"):
                client.render(cubes(1, 2), CAMERA)
        assert client.render(cubes(1, 2, 3), CAMERA).rgb[0, 0, 0] == 3
    assert sum("no pairs" in message for message in caplog.messages) == 1


def test_a_frame_of_the_wrong_size_is_an_error(serve):
    service = serve(Painter(lambda *_: [np.zeros((2, 2, 3), np.uint8)]))
    with Client(service.endpoint) as client, pytest.raises(ServiceError, match=r"\(9, 16, 3\)"):
        client.render(cubes(1), CAMERA)


def test_clients_choose_a_renderer_and_a_look_by_name(serve):
    keys = [("a", "day"), ("a", "night"), ("b", "day"), ("b", "night")]
    catalog = Catalog({key: Counter(mark=mark) for mark, key in enumerate(keys)})
    endpoint = serve(renderers=catalog).endpoint

    def mark(**choice):
        with Client(endpoint, **choice) as client:
            return client.render(cubes(1), CAMERA).rgb[0, 0, 2]

    assert [mark(), mark(look="night"), mark(renderer="b", options={"n": 2})] == [0, 1, 2]
    assert catalog.choose("b").options == [{"n": 2}]
    with pytest.raises(ServiceError, match="no renderer 'c'; it has: a, b"):
        mark(renderer="c")
    with pytest.raises(ServiceError, match=r"no look 'looks/day\.look'; it has: day, night"):
        mark(look="looks/day.look")


def test_new_settings_take_effect_in_the_middle_of_a_run(serve, dial):
    dealer = dial(serve(renderers={"a": Counter(mark=1), "b": Counter(mark=2)}))
    dealer.update(views=[view()])
    assert dealer.frame().rgb[0, 0, 2] == 1
    dealer.update(settings=wire_pb2.Settings(renderer="b"), views=[view()])
    assert dealer.frame().rgb[0, 0, 2] == 2


def test_the_hook_sees_each_frame_and_its_failure_reaches_the_owner(serve):
    ticks = []

    def keep_two(frame):
        ticks.append(frame.tick)
        if len(ticks) == 2:
            raise InputError("enough")

    service = serve(on_frame=keep_two)
    with Client(service.endpoint) as client:
        client.render(cubes(1), CAMERA)
        client.render(cubes(1), CAMERA)
    with pytest.raises(InputError, match="enough"):
        service.close()
    assert ticks == [0, 1]
