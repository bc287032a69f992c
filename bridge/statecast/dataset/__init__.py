"""Data sets of clips, cut from recordings. See docs/data-sets.md."""

from statecast.dataset.reader import DataSet

__all__ = ["DataSet"]
