"""`statecast --leash FILE serve`, as the Godot add-on starts it."""

import subprocess
import sys

import pytest

from statecast import Client
from statecast.recording import read_updates
from tests.service.rig import ANY_PORT, CAMERA, PATIENCE, cubes

STATECAST = [sys.executable, "-m", "statecast.cli.main"]
SERVE = ["serve", "--renderer", "maps", "--bind", ANY_PORT]


@pytest.mark.parametrize("what_goes", ["the file", "the process"])
def test_a_service_ends_in_good_order_when_its_leash_is_let_go(tmp_path, what_goes):
    leash, record = tmp_path / "leash", tmp_path / "run.mcap"
    command = [*STATECAST, "--leash", leash, *SERVE, "--record", record]
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as holder:
        leash.write_text(f"{holder.pid}\n")
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
            try:
                with Client(service.stdout.readline().split()[-1]) as client:
                    client.render(cubes(1), CAMERA)
                    leash.unlink() if what_goes == "the file" else holder.kill()
                    assert service.wait(PATIENCE) == 0
            finally:
                service.kill()
                holder.kill()
    assert not leash.exists()
    assert len(list(read_updates(record))) == 1


def test_a_file_that_is_no_leash_is_refused_and_kept(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("buy milk")
    result = subprocess.run([*STATECAST, "--leash", notes, *SERVE], capture_output=True, text=True)
    message = f"error: the leash {notes} does not hold a process id\n"
    assert (result.returncode, result.stderr, notes.read_text()) == (1, message, "buy milk")
