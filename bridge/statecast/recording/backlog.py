"""The thread that does a recorder's writing, and the work that waits for it."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable

from statecast.recording.chunk_writer import ChunkWriter

_JOB_BYTES = 600  # What a waiting job takes besides its data.
# Work is taken up in batches: a thread that woke for each tick would keep taking the game's turn.
_BATCH_SECONDS = 0.1


class Backlog:
    """After a failure of the disk, work is accepted and forgotten."""

    def __init__(self, writer: ChunkWriter, flush_seconds: float) -> None:
        self.size = 0  # Bytes that wait.
        self.failure: OSError | None = None
        self._writer, self._flush_seconds = writer, flush_seconds
        self._jobs: deque[tuple[Callable[[], object], int]] = deque()
        self._changed = threading.Condition()
        self._closing = self._ended = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def put(self, job: Callable[[], object], size: int) -> None:
        with self._changed:
            if not self._ended:
                self._jobs.append((job, size + _JOB_BYTES))
                self.size += size + _JOB_BYTES

    def wait_for_room(self, most: int) -> None:
        with self._changed:
            if self.size > most:
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self.size)

    def close(self, patience: float | None) -> bool:
        """Whether the file was finished in time."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join(patience)
        return not self._thread.is_alive()

    def _run(self) -> None:
        try:
            self._work()
            self._writer.finish()
            self._writer.close()
        except OSError as error:
            self.failure = error
            with contextlib.suppress(OSError):  # It would only repeat the failure.
                self._writer.close()
        finally:
            with self._changed:
                self._ended, self.size = True, 0
                self._jobs.clear()
                self._changed.notify_all()

    def _work(self) -> None:
        due = time.monotonic() + self._flush_seconds
        while True:
            with self._changed:
                if not self._jobs:
                    if self._closing:
                        return
                    self._changed.notify_all()
                    self._changed.wait(min(_BATCH_SECONDS, max(due - time.monotonic(), 0)))
                batch = len(self._jobs)
            for _ in range(batch):
                job, size = self._jobs.popleft()
                job()
                with self._changed:
                    self.size -= size
            if time.monotonic() >= due:
                self._writer.flush()
                due = time.monotonic() + self._flush_seconds
