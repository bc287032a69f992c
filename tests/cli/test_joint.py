"""What the commands around a joint model say."""

import pytest

from statecast.cli.play_joint import passes_in
from statecast.errors import InputError
from tests.cli.running import run
from tests.joint.conftest import data, text_encoder  # noqa: F401
from tests.joint.rig import FROZEN


@pytest.mark.parametrize("count", [float("nan"), float("inf"), 1.5, 0])
def test_a_count_that_is_no_whole_number_in_range_is_refused(count):
    with pytest.raises(InputError, match="whole number from 1 to 100"):
        passes_in({"passes": count})


def test_eval_says_where_it_wrote_the_sheet(data, tmp_path):  # noqa: F811
    sheet = tmp_path / "a.png"
    report = run("eval", data, "--joint", FROZEN, "--option", f"sheet={sheet}").stdout
    assert sheet.exists() and report.endswith(f"wrote {sheet}\n")


@pytest.mark.parametrize("flag", ["--renderer", "--model"])
def test_a_flag_that_measuring_a_joint_model_would_ignore_is_refused(flag, tmp_path):
    with pytest.raises(InputError, match="each go alone"):
        run("eval", tmp_path, "--joint", FROZEN, flag, "maps")
