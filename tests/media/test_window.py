import os
import shutil

import numpy as np
import pygame
import pytest

from statecast.godot.display import virtual_display
from statecast.media.window import NoDisplayError, Window

SIX_COLORS = np.array(
    [[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(255, 255, 0), (0, 255, 255), (128, 64, 32)]],
    np.uint8,
)


@pytest.fixture
def window(monkeypatch):
    if not shutil.which("Xvfb") and not os.environ.get("CI"):
        pytest.skip("needs Xvfb")
    with virtual_display(320, 240) as display:
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        with Window("test", 160, 80) as window:
            yield window


def test_a_frame_keeps_its_colours_and_its_shape(window):
    assert window.show(SIX_COLORS.repeat(20, axis=0).repeat(20, axis=1))
    screen = pygame.surfarray.array3d(pygame.display.get_surface()).transpose(1, 0, 2)
    assert np.abs(screen[20::40, 40:121:40].astype(int) - SIX_COLORS).max() <= 2
    assert not screen[:, :20].any() and not screen[:, 140:].any()


def test_escape_and_the_close_button_end_the_showing(window):
    for kind, key, goes_on in [
        (pygame.KEYDOWN, pygame.K_a, True),
        (pygame.KEYDOWN, pygame.K_ESCAPE, False),
        (pygame.QUIT, 0, False),
    ]:
        pygame.event.post(pygame.event.Event(kind, key=key))
        assert window.show(SIX_COLORS) == goes_on


def test_a_driver_that_shows_nothing_is_no_display(monkeypatch):
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with pytest.raises(NoDisplayError):
        Window("test", 16, 16)
