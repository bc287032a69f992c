import re

import numpy as np

from statecast.render.maps import MAP_NAMES, MapsRenderer
from statecast.service import Service
from tests.godot import rig
from tests.godot.rig import BROWN, SKY

CAPTION = """
    var labels = Statecast.find_children("*", "Label", true, false)
    return labels[0].text if labels[0].is_visible_in_tree() else ""
"""


def press(game, key="F3", modifier=""):
    game.run(f"""
        var event = InputEventKey.new()
        event.keycode = KEY_{key}
        event.pressed = true
        {f"event.{modifier}_pressed = true" if modifier else "pass"}
        get_viewport().push_input(event)
        await frames(2)
    """)


def until_top_is(game, left, right):
    rig.until(lambda: np.abs(game.screenshot()[5, [5, 315]] - [left, right]).max() <= 1, 30)


def test_the_key_steps_through_figures_the_wipe_and_every_map(game):
    game.run("box(Vector3(0, 0, -10.5))")
    with Service(
        "tcp://127.0.0.1:*", {"painter": rig.Painter(), "maps": MapsRenderer()}
    ) as service:
        game.connect(service.start().endpoint)
        until_top_is(game, BROWN, BROWN)
        assert game.run(CAPTION) == ""
        press(game)
        pattern = r"[1-9]\d* frames a second, \d+ ms late"
        rig.until(lambda: re.search(pattern, game.run(CAPTION)), 30)
        assert (game.screenshot()[170, :100] != BROWN).any(axis=1).all()
        press(game)
        until_top_is(game, SKY, BROWN)
        for name in MAP_NAMES:
            press(game)
            assert game.run(CAPTION).startswith(f"{name} map")
        rig.until(lambda: np.abs(game.screenshot()[90, 160] - 128).max() <= 1, 30)  # 10 m is grey.
        press(game, modifier="shift")
        assert game.run(CAPTION).startswith("direction map")
        press(game)
        press(game)
        until_top_is(game, BROWN, BROWN)
        assert (game.screenshot() == BROWN).all()


def test_another_key_can_be_chosen_and_maps_are_passed_over_if_the_service_has_none(play):
    play.run('ProjectSettings.set_setting("statecast/debug/key", " ctrl+d")')
    press(play.game)
    press(play.game, "D")
    assert play.run(CAPTION) == ""
    for start in ("Statecast", "Godot | Statecast"):
        press(play.game, "D", "ctrl")
        assert play.run(CAPTION).startswith(start)
    press(play.game, "D", "ctrl")
    assert play.run(CAPTION) == ""
    play.run('ProjectSettings.set_setting("statecast/debug/key", "")')
    press(play.game)
    assert play.run(CAPTION) == ""
    play.run('ProjectSettings.set_setting("statecast/debug/key", "F3")')


def test_a_key_that_the_game_handles_stays_its_own(play):
    play.run('hook({"on_input": func(_event): get_viewport().set_input_as_handled()})')
    press(play.game)
    assert play.run(CAPTION) == ""
