"""`statecast train`"""

import typer

from statecast.cli.train_control import control
from statecast.cli.train_joint import joint
from statecast.cli.train_motion import motion

train = typer.Typer(help="Train a model on your own play.", no_args_is_help=True)

for _command in (control, motion, joint):
    train.command()(_command)
