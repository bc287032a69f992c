"""Shows frames in a desktop window."""

import os
import sys
from typing import Self

import numpy as np

from statecast.arrays import U8
from statecast.errors import StatecastError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

_UNSEEN_DRIVERS = ("dummy", "evdev", "offscreen")  # What SDL falls back on without a screen.


class NoDisplayError(StatecastError):
    """There is nowhere to open a window."""


class Window:
    """It can be resized; frames keep their shape. Use it from the main thread, as macOS demands."""

    def __init__(self, title: str, width: int, height: int) -> None:
        desktop = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if sys.platform == "linux" and not desktop:  # SDL would take over the text console.
            raise NoDisplayError("there is no display")
        try:
            pygame.display.init()
            if pygame.display.get_driver() in _UNSEEN_DRIVERS:
                raise pygame.error("there is no display")
            pygame.display.set_caption(title)
            self._screen = pygame.display.set_mode((width, height), pygame.RESIZABLE)
        except pygame.error as error:
            self.close()
            raise NoDisplayError(f"no window can be opened: {error}") from error

    def show(self, rgb: U8) -> bool:
        """Shows an (H, W, 3) frame. Returns false when the user closes it or presses Esc."""
        for event in pygame.event.get():
            escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            if escape or event.type == pygame.QUIT:
                return False
        frame = pygame.image.frombuffer(np.ascontiguousarray(rgb).data, rgb.shape[1::-1], "RGB")
        place = frame.get_rect().fit(self._screen.get_rect())
        self._screen.fill("black")
        self._screen.blit(pygame.transform.smoothscale(frame, place.size), place)
        pygame.display.flip()
        return True

    def close(self) -> None:
        pygame.display.quit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
