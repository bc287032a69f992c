"""The service: it keeps a scene for each client, and draws the frames that they order."""

from statecast.service.service import Service

__all__ = ["Service"]
