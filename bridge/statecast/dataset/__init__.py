"""Data sets of clips, cut from recordings. See docs/reference/recordings.md."""

from statecast.dataset.reader import DataSet

__all__ = ["DataSet"]
