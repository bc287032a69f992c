"""Local processes and a real Ray cluster give the bytes of one process, though workers die."""

import importlib.util
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

from statecast import StatecastError
from statecast.workers import Workers
from tests.cli.running import files_in, run
from tests.godot.launching import is_alive
from tests.recording.runs import busy_update, record

ROOT = Path(__file__).parents[1]
JOBS = {  # Arguments, and what is there once the job is under way.
    "replay": (["--size", "320x180", "--fps", "120", "-o", "{}/a.mp4"], "*.parts/*"),
    "export": (["--size", "320x180", "--frames", "10", "-o", "{}/set"], "set/train/*"),
}


@pytest.fixture
def runs(tmp_path):
    return record(tmp_path / "a.mcap", map(busy_update, range(100)))


def arguments_of(job, recording, folder):
    return [job, recording, "--renderer", "maps", *(word.format(folder) for word in JOBS[job][0])]


def alone(job, recording, folder):
    folder.mkdir()
    run(*arguments_of(job, recording, folder), "--workers", 1)
    return files_in(folder)


@contextmanager
def under_way(job, recording, folder, *options, prefix="", environment=None):
    folder.mkdir(exist_ok=True)
    arguments = arguments_of(job, f"{prefix}{recording}", f"{prefix}{folder}")
    command = [sys.executable, "-m", "statecast.cli.main", *arguments, *options]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not any(folder.glob(JOBS[job][1])):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


def finish(process):
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors


def test_a_workers_error_keeps_its_words(tmp_path):
    with Workers(2) as workers, pytest.raises(StatecastError, match=r"No such file.*missing"):
        list(workers.run([partial(os.stat, tmp_path / "missing")] * 2, 2))


def test_an_address_with_no_cluster_is_refused_at_once():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        workers = Workers(ray=f"127.0.0.1:{deaf.getsockname()[1]}")
        with workers, pytest.raises(StatecastError, match="no Ray cluster answers"):
            list(workers.run([os.getpid], 1))


@pytest.mark.slow
def test_a_task_that_kills_every_worker_is_given_up():
    with Workers(2) as workers, pytest.raises(StatecastError, match="died 4 times"):
        list(workers.run([partial(os._exit, 1)] * 2, 2))


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_local_workers_give_the_same_bytes_though_one_is_killed(job, runs, tmp_path):
    with under_way(job, runs, tmp_path / "many", "--workers", "2") as process:
        children = psutil.Process(process.pid).children()
        next(each for each in children if "spawn_main" in " ".join(each.cmdline())).kill()
        finish(process)
    assert files_in(tmp_path / "many") == alone(job, runs, tmp_path / "one")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "ending"), [("replay", signal.SIGTERM), ("export", signal.SIGKILL)]
)
def test_a_command_that_is_ended_leaves_no_worker_and_resumes(job, ending, runs, tmp_path):
    with under_way(job, runs, tmp_path / "many", "--workers", "2") as process:
        children = psutil.Process(process.pid).children()
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode and len(children) >= 2
    assert not any(map(is_alive, psutil.wait_procs(children, timeout=3)[1]))
    run(*arguments_of(job, runs, tmp_path / "many"), "--workers", 1)
    assert files_in(tmp_path / "many") == alone(job, runs, tmp_path / "one")


@pytest.fixture(scope="module")
def cluster():
    """Two nodes on loopback: the address, a driver's environment, and the nodes' processes."""
    if not importlib.util.find_spec("ray"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the `ray` extra")
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # Short, for its sockets.
        # Even with statistics off, Ray asks the clouds' metadata servers where it is unless this
        # file says so, and reports that they are off unless it has no address for that.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = os.environ | {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Or it finds its address by 8.8.8.8.
        }
        command = [sys.executable, "-m", "tests.ray_nodes"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        root = psutil.Popen(command, cwd=ROOT, env=environment, text=True, **pipes)
        stack.callback(end_tree, root)
        address, *raylets = root.stdout.readline().split()
        yield address, environment, [psutil.Process(int(pid)) for pid in raylets]


def end_tree(root):
    family = [root, *root.children(recursive=True)] if root.poll() is None else []
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    root.communicate()


def peers(nodes):
    found = set()
    for process in (each for node in nodes for each in node.children(recursive=True)):
        with suppress(psutil.Error):
            found.update(each.raddr.ip for each in process.net_connections() if each.raddr)
    assert found
    return {host.removeprefix("::ffff:") for host in found}


def busy_workers(node):
    found = []
    for process in node.children(recursive=True):
        with suppress(psutil.Error):
            if "_guarded" in " ".join(process.cmdline()):  # Ray names a worker for its task.
                found.append(process)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(cluster, job, runs, tmp_path):
    address, environment, nodes = cluster
    options = {"prefix": "file://", "environment": environment}
    with under_way(job, runs, tmp_path / "many", "--ray", address, **options) as process:
        while not all(busy := [busy_workers(node) for node in nodes]):
            assert process.poll() is None, "the two nodes never worked at once"
        busy[1][0].kill()
        assert all(ip_address(host).is_loopback for host in peers(nodes))
        finish(process)
    assert files_in(tmp_path / "many") == alone(job, runs, tmp_path / "one")


@pytest.mark.slow
def test_a_clusters_token_that_was_left_out_is_asked_for_in_plain_words(cluster, runs, tmp_path):
    address, environment, _ = cluster
    environment = {name: value for name, value in environment.items() if name != "RAY_AUTH_TOKEN"}
    arguments = [*arguments_of("replay", runs, tmp_path), "--ray", address]
    command = [sys.executable, "-m", "statecast.cli.main", *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    assert "cannot join" in result.stderr and "token" in result.stderr
