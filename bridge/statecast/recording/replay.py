"""Draws a recording again."""

from collections import deque
from collections.abc import Iterable, Iterator

from statecast.render.contract import Frame, Shot, Stream


def draw_shots(shots: Iterable[tuple[Shot, bool]], stream: Stream) -> Iterator[tuple[Frame, float]]:
    """Takes each shot with whether it follows a cut, and gives each frame with its shot's time.

    A stream may answer late. What it still owes is collected before a cut and at the end.
    """
    owed: deque[tuple[int, float]] = deque()  # Tick and time.

    def timed(frames: list[Frame]) -> Iterator[tuple[Frame, float]]:
        for frame in frames:
            while len(owed) > 1 and owed[0][0] != frame.tick:  # The stream skipped that shot.
                owed.popleft()
            yield frame, owed.popleft()[1]

    for shot, cut in shots:
        if cut:
            yield from timed(stream.flush())
            stream.reset()
            owed.clear()
        owed.append((shot.tick, shot.time))
        yield from timed(stream.push(shot))
    yield from timed(stream.flush())
