import itertools

import numpy as np

from statecast.recording.stand_in import looped, send_updates
from statecast.render.contract import Frame
from statecast.service import Service
from tests.recording.runs import update_at


class PositionRenderer:
    """Fills the frame with the box's place, in tenths of a metre."""

    def open_stream(self, options):
        return self

    def push(self, shot):
        place = round(10 * shot.scene.boxes.world_from_box[0, 0, 3])
        rgb = np.full((shot.camera.height, shot.camera.width, 3), place, np.uint8)
        return [Frame(shot.tick, shot.camera, rgb)]

    def flush(self):
        return []

    def reset(self):
        pass


def play(renderer, ticks):
    updates = itertools.islice(looped([update_at(tick) for tick in range(4)], 50), ticks)
    with Service("tcp://127.0.0.1:*", {"position": renderer}).start() as service:
        frames = send_updates(service.endpoint, updates)
        return [(frame.tick, frame.rgb[0, 0, 0]) for frame in frames]


def test_a_looped_recording_gives_a_frame_for_every_tick():
    assert play(PositionRenderer(), 10) == [(tick, tick % 4) for tick in range(10)]
