"""The error that stands for a mistake in what Statecast was given."""


class StatecastError(Exception):
    """A failure whose message is written for the user. Commands print it without a traceback."""

    prefix = "error: "


class InputError(StatecastError, ValueError):
    """An argument, message or file is malformed, or past a limit."""


class DeviceError(StatecastError):
    """A GPU is missing, or has failed."""
