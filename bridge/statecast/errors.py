"""The error that stands for a mistake in what Statecast was given."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class StatecastError(Exception):
    """A failure whose message is written for the user. Commands print it without a traceback."""

    prefix = "error: "


class InputError(StatecastError, ValueError):
    """An argument, message or file is malformed, or past a limit."""


class DeviceError(StatecastError):
    """A GPU is missing, or has failed."""


def inert(text: str) -> str:
    """With control characters spelt out, so that a terminal obeys no stranger's text."""
    return _CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
