"""What a data set's files are called and what they hold."""

import numpy as np

from statecast import extras

VERSION = 1
MANIFEST = "dataset.json"  # Written last: a folder without it is unfinished.
CLIPS = "clips.parquet"
EPISODES = "episodes"  # A folder, with the recordings that the export itself played.
SPLITS = ("train", "validation", "test")

# Beside colour, each in NAME.mkv. The last four are the control maps.
MAPS = {
    "depth": np.float32,
    "identity": np.uint32,
    "semantic": np.uint32,
    "direction": np.uint8,
    "box_depth": np.float32,
}
TABLES = ("frames", "entities", "boxes")  # Each in NAME.parquet.


def color_file(lossy: bool) -> str:
    return "color.mp4" if lossy else "color.mkv"


def require_pyarrow() -> None:
    extras.require("export", "a data set", "pyarrow")
