"""Output files that appear whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from statecast.errors import StatecastError


class OutputError(StatecastError):
    """A file cannot be written."""

    def __init__(self, path: Path | str, cause: OSError | str) -> None:
        reason = cause if isinstance(cause, str) else cause.strerror or str(cause)
        super().__init__(f"cannot write {path}: {reason}")


@contextmanager
def atomic_output(path: Path | str) -> Iterator[Path]:
    """Gives an empty file, with the same suffix, that replaces `path` if the block succeeds.

    An unwritable path is refused on entry, before any long work is spent on it.
    """
    target, partial = _begin(Path(path))
    try:
        yield partial
        try:
            partial.replace(target)
        except OSError as error:
            raise OutputError(path, error) from error
    finally:
        partial.unlink(missing_ok=True)


def check_output(path: Path) -> None:
    """Refuses now what `atomic_output` would refuse later."""
    _, partial = _begin(path)
    partial.unlink()


def _begin(path: Path) -> tuple[Path, Path]:
    """The file that `path` stands for, and a new one beside it."""
    try:
        target = path.resolve()  # A link stays a link.
        if target.is_dir():
            raise OutputError(path, "it is a folder")
        if target.exists() and not target.is_file():
            raise OutputError(path, "it is not a regular file")
        if not target.parent.exists():
            raise OutputError(path, f"the folder {path.parent} does not exist")
        partial = target.with_name(f".statecast-{secrets.token_hex(6)}{path.suffix}")
        partial.touch(exist_ok=False)
    except OSError as error:
        raise OutputError(path, error) from error
    return target, partial
