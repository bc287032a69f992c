import re
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from statecast.errors import StatecastError
from tests.limits.excesses import EXCESSES

SPARE_BYTES = 2**30
PATIENCE = 20  # Seconds of processor time. Only a refusal that first does the work takes so long.
SLOW_TO_MAKE = (
    *("Scene: Categories", "Scene: Triangles", "Scene: Vertices", "Message: Bytes,", "Message: In"),
    *("Running world: Starts", "Running world: Values", "Look: Bytes", "Your assets: Triangles"),
)


def table():
    text, rows, group = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8"), {}, ""
    for named, what, most in re.findall(r"^\|(.*?)\| (.*) \| ([\d,e+]+) \|$", text, re.MULTILINE):
        group = named.strip() or group
        rows[f"{group}: {what}"] = most
    return rows


@contextmanager
def capped():
    before = resource.getrlimit(resource.RLIMIT_DATA)
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("the refusal does not come"))
    most = psutil.Process().memory_info().data + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (most, before[1]))
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_DATA, before)


def test_the_cap_holds():
    with capped(), pytest.raises(MemoryError):
        bytearray(2 * SPARE_BYTES)


def test_every_excess_has_its_row():
    assert len(table()) == len(EXCESSES)


@pytest.mark.parametrize(
    ("row", "most"),
    [
        pytest.param(row, most, marks=[pytest.mark.slow] * row.startswith(SLOW_TO_MAKE))
        for row, most in table().items()
    ],
)
def test_each_limit_is_refused_by_its_number_under_a_cap_on_memory(row, most, tmp_path):
    (exceed,) = (each for start, each in EXCESSES.items() if row.startswith(start))
    with capped(), pytest.raises(StatecastError, match=rf"(?<![\d,]){re.escape(most)}(?![\d])"):
        exceed(tmp_path)
