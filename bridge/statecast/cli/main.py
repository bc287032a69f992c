"""Joins the subcommands, and turns a user's mistake into one line."""

import importlib
import importlib.util
import logging
import sys

import typer

from statecast.errors import StatecastError

app = typer.Typer(
    help="The game engine keeps the state. Statecast draws the picture.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _show_warnings() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("statecast").setLevel(logging.INFO)


for _name in ("demo", "install", "serve", "play", "bake", "replay"):
    if importlib.util.find_spec(f"statecast.cli.{_name}"):
        app.command()(getattr(importlib.import_module(f"statecast.cli.{_name}"), _name))


def main() -> None:
    try:
        app(prog_name="statecast")
    except (StatecastError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


if __name__ == "__main__":
    main()
