"""Recordings: the updates of a run, and the engine's own pictures, in an MCAP file."""

from statecast.recording.playback import read_pictures, read_shots, read_updates
from statecast.recording.recorder import Recorder

__all__ = ["Recorder", "read_pictures", "read_shots", "read_updates"]
