"""Compiles boxes and a camera into control maps."""

from statecast.projector.maps import DeviceMaps, Direction, Maps
from statecast.projector.projector import Projector

__all__ = ["DeviceMaps", "Direction", "Maps", "Projector"]
