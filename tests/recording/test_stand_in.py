import itertools
import time

import numpy as np

from statecast.recording.stand_in import looped, send_updates
from statecast.render.contract import Frame
from statecast.service import Service
from tests.recording.runs import update_at


class PositionRenderer:
    """Fills the frame with the box's place, in tenths of a metre."""

    def __init__(self, seconds=0.0):
        self.seconds = seconds

    def open_stream(self, options):
        return self

    def push(self, shot):
        time.sleep(self.seconds)
        place = round(10 * shot.scene.boxes.world_from_box[0, 0, 3])
        rgb = np.full((shot.camera.height, shot.camera.width, 3), place, np.uint8)
        return [Frame(shot.tick, shot.camera, rgb)]

    def flush(self):
        return []

    def reset(self):
        pass


def play(renderer, ticks, **options):
    updates = itertools.islice(looped([update_at(tick) for tick in range(4)], 50), ticks)
    with Service("tcp://127.0.0.1:*", {"position": renderer}).start() as service:
        frames = send_updates(service.endpoint, updates, **options)
        return [(frame.tick, frame.rgb[0, 0, 0]) for frame in frames]


def test_a_looped_recording_gives_a_frame_for_every_tick():
    assert play(PositionRenderer(), 10) == [(tick, tick % 4) for tick in range(10)]


def test_in_real_time_the_game_does_not_run_fast():
    start = time.monotonic()
    play(PositionRenderer(), 26, real_time=True)
    assert time.monotonic() - start >= 0.5


def test_in_real_time_a_slow_renderer_skips_frames_but_no_state():
    frames = play(PositionRenderer(seconds=0.1), 30, real_time=True)
    assert len(frames) < 15
    assert frames[-1][0] == 29
    assert all(place == tick % 4 for tick, place in frames)
