"""A neural render pass for game engines: the engine keeps the state, Statecast draws it."""

from statecast.client import Client
from statecast.errors import InputError, StatecastError
from statecast.projector import Direction, Maps, Projector
from statecast.render.contract import Frame
from statecast.scene.boxes import Boxes
from statecast.scene.camera import Camera, look_at
from statecast.scene.environment import Decal, Environment, Fog, Lamp, Sun
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Event
from statecast.wire.connection import ServiceError

__all__ = [
    "Boxes",
    "Camera",
    "Client",
    "Decal",
    "Direction",
    "Environment",
    "Event",
    "Fog",
    "Frame",
    "InputError",
    "Lamp",
    "Maps",
    "Projector",
    "Proxy",
    "ServiceError",
    "StatecastError",
    "Sun",
    "look_at",
]
