"""Joins the subcommands, and turns a user's mistake into one line."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from statecast.cli.author import author
from statecast.cli.bake import bake
from statecast.cli.check import check
from statecast.cli.demo import demo
from statecast.cli.doctor import doctor
from statecast.cli.eval import evaluate
from statecast.cli.export import export
from statecast.cli.info import info
from statecast.cli.install import install
from statecast.cli.names import names
from statecast.cli.play import play
from statecast.cli.replay import replay
from statecast.cli.serve import serve
from statecast.cli.train import train
from statecast.errors import StatecastError, inert

app = typer.Typer(
    help="The game engine keeps the state. Statecast draws the picture.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"statecast {version('statecast')}")
        raise typer.Exit


@app.callback()
def _prepare(
    leash: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="End as by Ctrl-C when this file goes, or the process whose id it holds.",
        ),
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("statecast").setLevel(logging.INFO)
    if leash:
        from statecast.leash import follow_leash

        follow_leash(leash)


for _command in (
    demo,
    install,
    serve,
    play,
    bake,
    names,
    replay,
    info,
    export,
    check,
    author,
    doctor,
):
    app.command()(_command)
app.command("eval")(evaluate)
app.add_typer(train, name="train")


def main() -> None:
    try:
        app(prog_name="statecast")
    except (StatecastError, OSError) as error:
        print(getattr(error, "prefix", StatecastError.prefix) + inert(str(error)), file=sys.stderr)
        sys.exit(1)


if __name__ == "__main__":
    main()
