import pytest

from statecast.files import OutputError, atomic_output


def test_the_file_appears_only_when_the_block_succeeds(tmp_path):
    path = tmp_path / "a.mp4"
    with atomic_output(path) as partial:
        partial.write_text("new")
        assert partial.suffix == ".mp4"
        assert not path.exists()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "new"


def test_an_interruption_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_output(tmp_path / "link") as partial:
        partial.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("missing/a", "does not exist"), (".", "is a folder"), ("file/a", "Not a directory")],
)
def test_an_unwritable_path_is_refused_on_entry(tmp_path, name, reason):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=reason), atomic_output(tmp_path / name):
        pytest.fail("the block ran")
