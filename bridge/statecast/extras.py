"""Says which extra to install, before an import fails for the want of it."""

import importlib.util

from statecast.errors import StatecastError


def require(extra: str, purpose: str, *modules: str) -> None:
    if missing := [name for name in modules if not importlib.util.find_spec(name)]:
        raise StatecastError(
            f"{purpose} needs {', '.join(missing)}: install Statecast with its `{extra}` extra, "
            f'as in pip install ".[{extra}]"'
        )
