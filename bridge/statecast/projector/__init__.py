"""Compiles boxes and a camera into control maps."""

from statecast.projector.maps import Direction, Maps
from statecast.projector.projector import Projector

__all__ = ["Direction", "Maps", "Projector"]
