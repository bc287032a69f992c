"""Shows frames in a desktop window."""

import os
import sys
from dataclasses import dataclass
from typing import Self

import numpy as np

from statecast.arrays import U8
from statecast.errors import StatecastError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

_UNSEEN_DRIVERS = ("dummy", "evdev", "offscreen")  # What SDL falls back on without a screen.
_BUTTONS = {1: "mouse_left", 2: "mouse_middle", 3: "mouse_right"}


class NoDisplayError(StatecastError):
    """There is nowhere to open a window."""


@dataclass(frozen=True)
class Input:
    keys: frozenset[str]
    """Down now, or since it was last asked; by SDL's names, and mouse_left, _middle and _right."""
    pressed: frozenset[str]
    """Those that went down since it was last asked."""
    pointer: tuple[float, float]
    """From (0, 0) at the frame's top left to (1, 1)."""
    motion: tuple[int, int]
    """Of the mouse, in pixels."""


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
        self._place = self._screen.get_rect()
        self._down: set[str] = set()
        self._pressed: set[str] = set()

    def show(self, rgb: U8) -> bool:
        """Shows an (H, W, 3) frame. Returns false when the user closes it or presses Esc."""
        if not self.poll():
            return False
        frame = pygame.image.frombuffer(np.ascontiguousarray(rgb).data, rgb.shape[1::-1], "RGB")
        place = self._place = frame.get_rect().fit(self._screen.get_rect())
        self._screen.fill("black")
        self._screen.blit(pygame.transform.smoothscale(frame, place.size), place)
        pygame.display.flip()
        return True

    def poll(self) -> bool:
        """Takes in the keys since the last `show`, and returns as that does."""
        for event in pygame.event.get():
            escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            if escape or event.type == pygame.QUIT:
                return False
            self._note(event)
        return True

    def _note(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            name = pygame.key.name(event.key)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            name = _BUTTONS.get(event.button, "mouse_other")
        else:
            return
        if event.type in (pygame.KEYUP, pygame.MOUSEBUTTONUP):
            self._down.discard(name)
        else:
            self._down.add(name)
            self._pressed.add(name)

    def take_input(self) -> Input:
        """As of the last `show` or `poll`."""
        pressed, self._pressed = frozenset(self._pressed), set()
        (x, y), place = pygame.mouse.get_pos(), self._place
        pointer = (x - place.x) / max(place.width, 1), (y - place.y) / max(place.height, 1)
        return Input(pressed | self._down, pressed, pointer, pygame.mouse.get_rel())

    def capture_mouse(self) -> None:
        """Hides it, and lets it move without end."""
        pygame.mouse.set_visible(False)
        pygame.event.set_grab(True)

    def close(self) -> None:
        pygame.display.quit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
