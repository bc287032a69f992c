"""Recordings: the updates of a run, and the engine's own pictures, in an MCAP file."""

from statecast.recording.playback import read_pictures, read_shots, read_updates
from statecast.recording.reader import Moment, Recording
from statecast.recording.recorder import Recorder

__all__ = ["Moment", "Recorder", "Recording", "read_pictures", "read_shots", "read_updates"]
