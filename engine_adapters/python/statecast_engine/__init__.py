"""The headless engine: a deterministic world, scripted by a readable file."""

from statecast_engine.document.findings import Finding, ProgramError
from statecast_engine.language.scope import Refusal
from statecast_engine.playing.screen import Screen
from statecast_engine.running.failures import RuleError
from statecast_engine.running.orders import Act, CameraPath, Key, Mouse, Steer
from statecast_engine.running.report import Happening, Report
from statecast_engine.running.world import World

__all__ = [
    "Act",
    "CameraPath",
    "Finding",
    "Happening",
    "Key",
    "Mouse",
    "ProgramError",
    "Refusal",
    "Report",
    "RuleError",
    "Screen",
    "Steer",
    "World",
]
