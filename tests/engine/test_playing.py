import os
import shutil
from contextlib import contextmanager

import numpy as np
import pygame
import pytest

from statecast import Direction
from statecast.cli.play_world import PICTURES, screen_of
from statecast.errors import InputError
from statecast.godot.display import virtual_display
from statecast.media.window import Window
from statecast.recording import read_shots
from statecast.render.registry import Catalog
from statecast_engine import CameraPath, World
from statecast_engine.playing.policies import Script
from statecast_engine.playing.session import Session
from tests.engine.rig import made, run

PAIR = """
facts: {gold: 3}
events: [dies]
types:
  man: {size: [1, 2, 1], body: dynamic, attributes: {alive: true}, relations: {foe: man}}
  tank: {parts: {hull: {size: [2, 1, 3]}, gun: {size: [1, 1, 1], at: [0, 1, -1], category: cannon}}}
entities:
  ann: {type: man, at: [-20, 0], relations: {foe: bob}}
  bob: {type: man, at: [20, 0]}
  tank: {at: [0, -30], heading: 90}
rules: {fall: {on: dies, do: [alive = false, gold += 1]}}
cameras: {ann: {follow: ann, at: [0, 1, 5]}, bob: {follow: bob, at: [0, 1, 5]}}
players:
  ann: {keys: {d: "walk(6, 0)"}, taps: {mouse_left: gold = 50}}
  bob: {keys: {right: "walk(6, 0)"}}
hud: [{bar: gold, max: 4, color: "#ff00ff", player: bob}]
"""


def showing(world, record=None, size=(320, 120)):
    return screen_of(world, Catalog.load(["maps"]), size, record=record)


def test_the_service_gets_the_state_as_it_changes(tmp_path):
    world = made(PAIR)
    ann, bob = world["ann"]["id"], world["bob"]["id"]
    with showing(world, tmp_path / "x.mcap") as screen:
        screen.draw()
        world.step("d", "bob dies")
        screen.draw()
        world.do("remove(bob)")
        screen.draw()
    first, second, third = read_shots(tmp_path / "x.mcap")
    assert first.scene.entities[bob].attributes == {"alive": True}
    assert second.scene.entities[bob].attributes == {"alive": False}
    assert second.scene.entities[1].attributes == {"gold": 4}
    assert [(event.name, event.entity) for event in second.events] == [("dies", bob)]
    assert second.scene.entities[ann].relations == {"foe": (bob,)}
    assert (second.maps.identity[60, 80], second.maps.direction[60, 80]) == (ann, Direction.RIGHT)
    assert second.maps.depth[60, 80] == pytest.approx(4.5)
    assert bob not in third.scene.boxes.ids and not third.scene.entities[ann].relations
    boxes = first.scene.boxes
    gun = boxes.world_from_box[list(boxes.categories).index("cannon")]
    assert gun[:, 3] == pytest.approx([-1, 1.5, -30])


def test_each_player_has_a_view_and_a_hud_of_one_state():
    world = made(PAIR)
    with showing(world) as screen:
        ids = [frame.camera.world_from_camera[0, 3] for frame in screen.send(draw=True)]
        bars = [(screen.draw() == (255, 0, 255)).all(axis=2)]
        world.step("ann dies")
        bars.append((screen.draw() == (255, 0, 255)).all(axis=2))
    assert ids == [-20, 20]
    assert not bars[0][:, :160].any()
    assert bars[0].sum() / bars[1].sum() == pytest.approx(0.75, abs=0.03)


def test_a_camera_path_is_an_order():
    world = made(PAIR)
    world.step(CameraPath([(0, (0, 9, 0), (0, 0, -9)), (1, (8, 9, 0), (0, 0, -9))], "ann"))
    with showing(run(world, 29)) as screen:
        eyes = [frame.camera.world_from_camera[:3, 3] for frame in screen.send(draw=True)]
    assert np.array(eyes) == pytest.approx(np.array([[4, 9, 0], [20, 1, 5]]))


def test_a_script_presses_keys_and_tells_events():
    world = made(PAIR)
    script = Script("# Go.\r\n0-9 D\r\n\r\n5-9 bob: right\r\n12 bob dies", world.program)
    for _ in range(20):
        world.step(*script(world))
    assert world.column("man", "x") == pytest.approx([-19, 20.5])
    assert not world["bob"]["alive"]
    with pytest.raises(InputError, match="script:2: unknown action or event `sings`"):
        Script("0 d\n3 bob sings", world.program)


class Hands(Window):
    """A real window, with something done to it after each of its frames."""

    def __init__(self, deeds):
        super().__init__("test", 320, 120)
        self.deeds, self.frames = iter(deeds), []

    def show(self, rgb):
        self.frames.append(rgb)
        next(self.deeds, lambda: pygame.event.post(pygame.event.Event(pygame.QUIT)))()
        return super().show(rgb)


def posting(kind, **details):
    return lambda: pygame.event.post(pygame.event.Event(kind, **details))


@contextmanager
def display(monkeypatch):
    if not shutil.which("Xvfb") and not os.environ.get("CI"):
        pytest.skip("needs Xvfb")
    with virtual_display(320, 240) as name:
        monkeypatch.setenv("DISPLAY", name)
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield


def test_a_window_takes_keys_and_clicks_switches_pictures_and_follows_the_file(
    tmp_path, monkeypatch
):
    path, told = tmp_path / "pair.yaml", []
    path.write_text(PAIR)
    deeds = [
        posting(pygame.KEYDOWN, key=pygame.K_TAB),
        posting(pygame.KEYDOWN, key=pygame.K_TAB),
        posting(pygame.KEYDOWN, key=pygame.K_d),
        posting(pygame.KEYUP, key=pygame.K_d),
        posting(pygame.MOUSEBUTTONDOWN, button=1),
        lambda: path.write_text(PAIR + "win: golf"),
        lambda: path.write_text(PAIR + "win: gold == 50"),
    ]
    world = World.load(path)
    with display(monkeypatch), Hands(deeds) as window, showing(world) as screen:
        Session(screen, window, PICTURES, file=path, tell=told.append).run()
    assert world["ann"]["x"] > -20 and world["bob"]["x"] == 20
    assert world.outcome == "won"
    assert len(told) == 1 and "did you mean `gold`?" in told[0]
    assert (window.frames[1][:50] != window.frames[2][:50]).any()


def test_editing_an_entity_starts_the_world_again(tmp_path, monkeypatch):
    path = tmp_path / "pair.yaml"
    path.write_text(PAIR)
    deeds = [lambda: path.write_text(PAIR.replace("[20, 0]", "[7, 0]"))]
    with display(monkeypatch), Hands(deeds) as window, showing(World.load(path)) as screen:
        Session(screen, window, PICTURES, file=path).run()
    assert screen.world["bob"]["x"] == 7


def test_a_world_that_reads_the_pointer_can_be_started_again(monkeypatch):
    world = made(PAIR.replace("gold = 50", "x = pointer_x"))
    deeds = [posting(pygame.KEYDOWN, key=pygame.K_BACKSPACE), lambda: None]
    with display(monkeypatch), Hands(deeds) as window, showing(world) as screen:
        Session(screen, window, PICTURES).run()
    assert screen.world is not world and screen.world.tick > 0


def test_a_reload_gives_a_new_player_a_view_and_takes_up_the_mouse(tmp_path, monkeypatch):
    path = tmp_path / "pair.yaml"
    path.write_text(PAIR.replace('  bob: {keys: {right: "walk(6, 0)"}}\n', "").split("hud:")[0])
    deeds, world = [lambda: path.write_text(PAIR.replace("= 50", "= mouse_dx"))], World.load(path)
    with display(monkeypatch), Hands(deeds) as window, showing(world) as screen:
        assert len(screen.send(draw=True)) == 1
        Session(screen, window, PICTURES, file=path).run()
        assert screen.world is world and len(screen.send(draw=True)) == 2
        assert not pygame.mouse.get_visible()
