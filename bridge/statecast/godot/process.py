"""Child processes that never outlive their use, and whose last words are kept."""

import contextlib
import re
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import psutil

from statecast.errors import StatecastError

_KEPT_LINES = 20
_LINE_BYTES = 4096
_GRACE_SECONDS = 3.0
_COLOR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class Child:
    """A running program. Leaving the `with` block ends it, and whatever it started."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        environment: Mapping[str, str] | None = None,
        on_line: Callable[[str], object] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self._on_line = on_line
        try:
            self._process = subprocess.Popen(
                [*_dying_with_parent(), *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment,
                pass_fds=pass_fds,
                start_new_session=True,  # Ctrl-C reaches us alone, and we end things in order.
            )
        except OSError as error:
            raise StatecastError(f"cannot run {command[0]}: {error.strerror}") from error
        self._reader = threading.Thread(target=self._read, name="child output", daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait(self, seconds: float = 0.0) -> int | None:
        """The exit code, or None if it is still running after `seconds`."""
        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        self._reader.join(1.0)
        return code

    def output(self) -> list[str]:
        """Its last lines."""
        return list(self._lines)

    def failure(self, what: str) -> StatecastError:
        """An error that says `what` happened, with the program's last output."""
        lines = "".join(f"\n  {line}" for line in self.output())
        return StatecastError(f"{what}. Its last output:{lines}" if lines else what)

    def close(self) -> None:
        if self._process.poll() is not None:
            return
        descendants: list[psutil.Process] = []
        with contextlib.suppress(psutil.Error):
            descendants = psutil.Process(self.pid).children(recursive=True)
        self._process.terminate()
        try:
            self.wait(_GRACE_SECONDS)
        finally:
            self._process.kill()
            for descendant in descendants:
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
            self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while data := pipe.readline(_LINE_BYTES):
                if line := _COLOR_CODE.sub("", data.decode(errors="replace")).rstrip():
                    self._lines.append(line)
                    if self._on_line:
                        self._on_line(line)


def _dying_with_parent() -> list[str]:
    """On Linux, a prefix that ends the child even if we are killed outright.

    The kernel ties it to the thread that starts it, so only the main thread can use it.
    """
    setpriv = shutil.which("setpriv")
    if setpriv and threading.current_thread() is threading.main_thread():
        return [setpriv, "--pdeathsig", "TERM", "--"]
    return []
