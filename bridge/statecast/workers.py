"""Runs tasks in this process, in several, or on a Ray cluster.

A task gives the same result wherever it runs, and may run twice: a worker that dies is replaced.
"""

import itertools
import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from statecast.errors import InputError, StatecastError

Result = TypeVar("Result")
Task = Callable[[], Result]  # It must survive pickling.

TRIES = 4
_USUAL_MOST = 8  # Each process holds a look of its own, and draws on several threads.
_ANSWER_SECONDS = 5.0


@dataclass(frozen=True)
class _Refusal:
    """An error's text, which crosses between processes more surely than the error."""

    kind: type[StatecastError]
    text: str


class Workers:
    """`count` processes, or with `ray` the cluster at that address, with `gpus` for each task."""

    def __init__(self, count: int | None = None, ray: str | None = None, gpus: float = 0) -> None:
        if ray and count:
            raise InputError("--workers counts local processes, so it cannot go with --ray")
        if gpus and not ray:
            raise InputError("--ray-gpus needs --ray")
        self._count = count or min(_cores(), _USUAL_MOST)
        self._address, self._gpus = ray, gpus
        self._ray: Any = None
        self._pool: ProcessPoolExecutor | None = None
        self._lifeline: tuple[Connection, ...] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_pool()
        if self._ray:
            self._ray.shutdown()

    def are_here(self, tasks: int) -> bool:
        """Whether this many tasks are best run in this process."""
        return not self._address and min(tasks, self._count) <= 1

    def run(self, tasks: Iterable[Task[Result]], count: int) -> Iterator[Result]:
        """The results of about `count` tasks, in any order. Few tasks are taken ahead."""
        if self.are_here(count):
            yield from (task() for task in tasks)
            return
        for result in (self._on_cluster if self._address else self._in_processes)(iter(tasks)):
            if isinstance(result, _Refusal):
                raise result.kind(result.text)
            yield result

    def _in_processes(self, tasks: Iterator[Task[Result]]) -> Iterator[Result | _Refusal]:
        running: dict[Future[Result | _Refusal], Task[Result]] = {}
        deaths = 0  # Since the last result.
        while True:
            try:
                for task in itertools.islice(tasks, 2 * self._count - len(running)):
                    place: Future[Result | _Refusal] = Future()
                    running[place] = task  # It is kept even if the pool has broken.
                    running[self._processes().submit(_guarded, task)] = task
                    del running[place]
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    result, deaths = future.result(), 0
                    del running[future]
                    yield result
            except BrokenProcessPool:
                self._end_pool()
                if (deaths := deaths + 1) == TRIES:
                    raise StatecastError(
                        f"a worker died {TRIES} times running; if memory is short, lower --workers"
                    ) from None
                tasks, running = itertools.chain(list(running.values()), tasks), {}

    def _processes(self) -> ProcessPoolExecutor:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")  # A fork would lose the native threads.
            self._lifeline = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(self._count, context, _hold_on, (self._lifeline[0],))
        return self._pool

    def _end_pool(self) -> None:
        for end in self._lifeline[::-1]:
            end.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._pool, self._lifeline = None, ()

    def _on_cluster(self, tasks: Iterator[Task[Result]]) -> Iterator[Result | _Refusal]:
        ray = self._ray = self._ray or _connect(str(self._address))
        if self._gpus > ray.cluster_resources().get("GPU", 0):
            logging.getLogger(__name__).warning("waiting for the cluster to have enough GPUs")
        # Without `max_calls`, a worker with a GPU would load its model again for each task.
        remote = ray.remote(max_retries=TRIES - 1, num_gpus=self._gpus, max_calls=0)(_guarded)
        running: list[object] = []
        while True:
            room = 2 * int(ray.cluster_resources().get("CPU", 1)) - len(running)
            running += map(remote.remote, itertools.islice(tasks, max(room, not running)))
            if not running:
                return
            (done,), running = ray.wait(running)
            try:
                yield ray.get(done)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise StatecastError(f"a task failed on the cluster: {cause}") from error


def _guarded(task: Task[Result]) -> Result | _Refusal:
    try:
        return task()
    except (StatecastError, OSError) as error:
        return _Refusal(InputError if isinstance(error, InputError) else StatecastError, str(error))


def _hold_on(lifeline: Connection) -> None:
    """Ends this worker when its parent lets go, however that comes about."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _connect(address: str) -> Any:
    if address != "auto":
        _knock(address)  # Ray itself would go on trying for many minutes.
    try:
        import ray
    except ImportError:
        raise StatecastError(
            '--ray needs Ray: install Statecast with its `ray` extra, as in pip install ".[ray]"'
        ) from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise StatecastError(f"cannot join the Ray cluster at {address}: {error}") from None
    return ray


def _knock(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"--ray takes HOST:PORT, ray://HOST:PORT or auto, not {address!r:.80}")
    try:
        socket.create_connection((host, port), _ANSWER_SECONDS).close()
    except OSError as error:
        reason = error.strerror or error
        raise StatecastError(f"no Ray cluster answers at {address}: {reason}") from None
