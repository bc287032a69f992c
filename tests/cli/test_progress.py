from statecast.cli import progress
from tests.service.rig import until


def test_a_log_hears_of_progress_during_a_long_step_and_at_the_end(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "tell", lines.append)
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.01)
    with progress.meter("Drawing", 2) as advance:
        advance(1)
        until(lambda: "Drawing: 1 of 2" in lines)
        advance(1)
    assert "Drawing: 2 of 2" in lines
