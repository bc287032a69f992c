"""The autoload's calls and signals, as a game's script uses them."""

import numpy as np
import pytest

from statecast.recording import read_shots
from statecast.service import Service
from tests.godot import launching, rig
from tests.godot.rig import until

LISTEN = """
    await frames(2)
    var heard := []
    kept.heard = heard
    var ear := add(Node.new())  # Its connections end with the scene.
    ear.set_script(load("res://ear.gd"))
    ear.listen(heard)
"""


class Listening(rig.Painter):
    """Also keeps the options of each stream, and counts resets."""

    def __init__(self):
        super().__init__()
        self.options, self.resets = [], 0

    def open_stream(self, options):
        self.options.append(dict(options))
        return self

    def reset(self):
        self.resets += 1


@pytest.fixture
def game(game):
    game.run(LISTEN)
    yield game
    game.run("""
        Statecast.enabled = false
        Statecast.stop_recording()
        Statecast.prompt = ""
        Statecast.seed = -1
        Statecast.endpoint = ""
        Statecast.token = ""
    """)


@pytest.fixture
def play(game, tmp_path):
    painter = Listening()
    with rig.serving(painter, record_dir=tmp_path / "takes") as service:
        game.connect(service.endpoint)
        until(game.is_showing)
        yield rig.Play(game, painter)


def heard(game, words=""):
    """The signals so far, once one of them holds `words`."""
    return until(lambda: words in str(signals := game.run("return kept.heard")) and signals)


def failures(game):
    return [
        signal for signal in game.run("await frames(2); return kept.heard") if "failed" in signal
    ]


def test_signals_tell_of_the_connection_and_the_fallback(game):
    with rig.serving(rig.Painter()) as service:
        game.connect(service.endpoint)
        assert heard(game, "showing true") == ["connected", "showing true"]
        offer = game.run("return str(Statecast.get_service())")
        assert offer == '{ "renderers": ["painter"], "looks": [], "can_record": false }'
    assert sorted(heard(game, "disconnected")[-2:]) == ["disconnected", "showing false"]
    assert game.run("return [Statecast.get_service(), Statecast.get_shown_frame()]") == [{}, {}]


def test_a_handler_may_switch_the_pass_off(game):
    game.run("Statecast.connected.connect(Statecast.set.bind('enabled', false), CONNECT_ONE_SHOT)")
    with rig.serving(rig.Painter()) as service:
        game.connect(service.endpoint)
        heard(game, "disconnected")
        until(lambda: service.clients == 0)


def test_a_script_chooses_the_address_and_the_token(game):
    with rig.serving(rig.Painter()) as first, rig.serving(rig.Painter(), token="key") as second:
        game.run(f"Statecast.endpoint = '{first.endpoint}'")
        game.connect("")
        until(lambda: first.clients == 1)
        game.run(f"Statecast.endpoint = '{second.endpoint}'")
        heard(game, "failed the service asks for a token")
        game.run("Statecast.token = 'key'")
        until(lambda: (first.clients, second.clients) == (0, 1))


def test_the_prompt_the_seed_and_other_options_reach_the_renderer(play):
    play.shot("""
        Statecast.prompt = "雨 at dusk"
        Statecast.seed = 0
        Statecast.set_option("steps", 4)
        Statecast.set_option("strength", 0.5)
    """)
    assert play.painter.options == [
        {},
        {"prompt": "雨 at dusk", "seed": 0, "steps": 4, "strength": 0.5},
    ]
    play.shot("""
        Statecast.prompt = ""
        Statecast.seed = -1
        Statecast.set_option("steps", null)
        Statecast.set_option("strength", null)
    """)
    assert play.painter.options[2:] == [{}]


def test_an_option_that_the_wire_cannot_carry_is_refused_and_play_goes_on(play):
    assert play.run("""
        Statecast.prompt = "kept"
        Statecast.prompt = "x".repeat(65_537)
        var were_set = [Statecast.set_option("wind", Vector3.UP), Statecast.set_option("", 1)]
        return were_set + [Statecast.prompt]
    """) == [False, False, "kept"]
    play.shot()
    assert play.painter.options[-1] == {"prompt": "kept"}
    errors = str(play.game.take_errors())
    assert "limit of 65536 characters" in errors and "not Vector3" in errors


def test_a_script_chooses_among_the_services_renderers(game):
    oil, ink = rig.Painter(), rig.Painter()
    with Service("tcp://127.0.0.1:*", {"oil": oil, "ink": ink}) as service:
        game.connect(service.start().endpoint)
        until(lambda: oil.shots)
        game.run("Statecast.look = 'winter'")
        heard(game, "failed the service has no look 'winter'")
        assert not ink.shots
        game.run("Statecast.look = ''; Statecast.renderer = 'ink'")
        until(lambda: ink.shots)


def test_a_cut_resets_the_renderer_once(play):
    play.shot()
    before = play.painter.resets
    play.shot("Statecast.mark_cut()")
    assert play.painter.resets == before + 1


def test_the_shown_frame_has_the_camera_of_its_own_tick(play):
    frame = play.run("""
        camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
        hook({"on_process": func(_delta): camera.position.x = 0.01 * (Statecast.get_tick() + 1)})
        for frame in 10:
            await Statecast.frame_shown
        var shown = Statecast.get_shown_frame()
        return [shown.tick, shown.transform.origin.x, shown.projection.get_fov(), shown.latency]
    """)
    assert frame[1] == pytest.approx(0.01 * frame[0], abs=1e-4)
    fov_x = np.degrees(2 * np.arctan(np.tan(np.radians(75 / 2)) * 16 / 9))
    assert frame[2] == pytest.approx(fov_x, abs=0.01)
    assert 0 < frame[3] < rig.DEADLINE


def test_what_a_script_says_of_entities_reaches_the_renderer(play):
    """By name and with plain Variants, as C# has to."""
    shot = play.shot("""
        var knight := box(Vector3(0, 0, -5))
        var horse := box(Vector3(2, 0, -5))
        var statecast: Object = get_node("/root/Statecast")
        statecast.call("set_category", knight, "knight")
        statecast.call("set_attribute", knight, "health", 0.5)
        statecast.call("set_relation", knight, "rides", [horse])
        statecast.call("set_fate", box(Vector3(4, 0, -5)), "skipped")
        statecast.call("emit_event", "hit", knight, {"damage": 3})
        kept.ids = [statecast.call("get_entity_id", knight), statecast.call("get_entity_id", horse)]
    """)
    knight, horse = play.run("return kept.ids")
    entity = shot.scene.entities[knight]
    assert (entity.category, entity.attributes) == ("knight", {"health": 0.5})
    assert list(entity.relations["rides"]) == [horse]
    assert sorted(shot.scene.boxes.ids) == sorted([knight, horse])
    (event,) = [event for shot in play.painter.shots for event in shot.events]
    assert (event.name, event.entity, event.attributes) == ("hit", knight, {"damage": 3})
    fates = play.run("return Statecast.get_inventory().map(func(row): return row.fate)")
    assert sorted(fates) == ["exported", "exported", "skipped"]


def test_recordings_hold_their_own_ticks_with_the_input_of_each(play, tmp_path):
    start, press, split, stop = play.run("""
        var ticks := []
        var steps := [
            Statecast.start_recording,
            func(): Input.action_press("jump"); box(Vector3.ZERO),
            func(): Statecast.stop_recording(); Statecast.start_recording(),
            func(): Statecast.stop_recording(); Input.action_release("jump"),
        ]
        for step in steps:
            await frames(4)
            step.call()
            ticks.append(Statecast.get_tick() + 1)
        return ticks
    """)
    play.shot()
    first, second = (list(read_shots(path)) for path in sorted((tmp_path / "takes").iterdir()))
    assert [shot.tick for shot in first] == list(range(start, split))
    assert [shot.tick for shot in second] == list(range(split + 1, stop))
    for shot in first + second:
        assert ("jump" in shot.scene.input) == (len(shot.scene.boxes) == 1) == (shot.tick >= press)


def test_each_recording_that_fails_tells_the_script_and_another_can_start(play, tmp_path):
    (tmp_path / "takes").rmdir()
    for count in (1, 2):
        assert play.run("Statecast.start_recording(); return Statecast.is_recording()")
        until(lambda count=count: len(failures(play.game)) == count)
        assert not play.run("return Statecast.is_recording()")
    assert all("cannot record: " in failure for failure in failures(play.game))
    (tmp_path / "takes").mkdir()
    play.shot("Statecast.start_recording()")
    assert play.run("return Statecast.is_recording()")
    assert len(list((tmp_path / "takes").iterdir())) == 1


def test_a_renderer_that_keeps_failing_tells_the_script_once(play):
    paint, play.painter.paint = play.painter.paint, lambda shot: 1 / 0
    heard(play.game, "showing false")
    play.painter.paint = paint
    until(play.game.is_showing)
    (failure,) = failures(play.game)
    assert "the renderer failed: ZeroDivisionError" in failure


@pytest.mark.parametrize(
    ("command", "words"),
    [("no-such-statecast", "was not found"), (launching.STATECAST, "there is no renderer 'oil'")],
    ids=["missing", "refusing"],
)
def test_a_service_that_cannot_start_tells_the_script_why(game, tmp_path, command, words):
    game.run(f"""
        OS.set_environment("STATECAST_ENDPOINT", "")
        ProjectSettings.set_setting("statecast/service/command", r"{command}")
        ProjectSettings.set_setting("statecast/service/arguments", ["--renderer", "oil"])
        Statecast.start_service()
    """)
    heard(game, words)
    until(lambda: words in str(game.lines))
    game.run("await frames(2)")
    game.take_errors()
