import numpy as np

from statecast.recording.playback import read_shots_and_cuts
from statecast.recording.replay import draw_shots
from statecast.render.contract import Frame
from tests.recording.runs import record, update_at


class LateStream:
    """Answers three frames late, and forgets what it owes when it is reset."""

    def __init__(self):
        self.owed = []

    def push(self, shot):
        rgb = np.repeat(shot.maps.identity[..., None], 3, axis=2).astype(np.uint8)
        self.owed.append(Frame(shot.tick, shot.camera, rgb))
        return [self.owed.pop(0)] if len(self.owed) > 3 else []

    def flush(self):
        frames, self.owed = self.owed, []
        return frames

    def reset(self):
        self.owed = []


def test_a_late_renderer_gives_every_tick_its_own_frame_and_time(tmp_path):
    updates = [update_at(tick) for tick in range(15)]
    updates[6].views[0].cut = True
    updates[10].spawns.add(id=9, category="flash").parts.add(id=2)
    updates[10].poses.parts += np.array([2], "<u4").tobytes()
    updates[10].poses.world_from_box += (2 * np.eye(3, 4, dtype="<f4")).tobytes()
    updates[11].despawns.append(9)
    shots = read_shots_and_cuts(record(tmp_path / "a.mcap", updates))
    frames = list(draw_shots(shots, LateStream()))
    assert [(frame.tick, time) for frame, time in frames] == [(t, t / 20) for t in range(15)]
    assert [frame.tick for frame, _ in frames if (frame.rgb == 9).any()] == [10]
