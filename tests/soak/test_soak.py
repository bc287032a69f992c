"""The short form of benchmarks/soak.py."""

import sys

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")]


def test_games_play_on_and_lose_no_state_through_every_kind_of_fault(godot, tmp_path):
    from tests.soak.faults import soak

    result = soak(tmp_path, seed=0, rounds=1)
    assert result["failures"] == []
    assert all(count for name, count in result.items() if name.endswith("_checked")), result


def test_frames_and_connections_leave_nothing_behind(tmp_path):
    from tests.soak.wear import wear

    for samples in wear(tmp_path, "maps", frames=4000, connections=200).values():
        assert samples[-1]["megabytes"] - samples[4]["megabytes"] < 3, samples
        for name in ("threads", "files"):  # A recorder may still be closing.
            assert min(each[name] for each in samples[5:]) <= samples[0][name], samples
