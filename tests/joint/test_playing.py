import json

import numpy as np
import pygame
import pytest
from safetensors.numpy import save_file

from statecast.cli.play_joint import picture
from statecast.errors import InputError
from statecast.media.video import read_video
from statecast.media.window import Window
from statecast_neural.joint import file
from statecast_neural.joint.network import load_model
from statecast_neural.joint.playing import Match, choose_strategy
from statecast_neural.torch_device import CPU
from tests.cli.running import run
from tests.joint.rig import DUEL, FROZEN
from tests.media.test_window import window  # noqa: F401


def play(*arguments):
    return run("play", "--model", FROZEN, "--device", "cpu", *arguments).stdout


def test_a_model_of_format_1_still_plays_its_game():
    match = Match(load_model(FROZEN, CPU), "boat")
    for keys in ("g", "d", "d", "g"):
        before = match.rgb
        match.step(keys)
        assert ("hero:blast" in match.events) == (match.frame == 4)
        if keys == "d":
            assert np.abs(match.rgb.astype(int) - before).max() > 40
    assert list(match.values.values()) == pytest.approx([1, 2, 4, 4], abs=0.01)


def test_the_hud_shows_the_state_that_stands_whatever_the_frame_shows():
    def lime(health):
        def veto(before, after, events):
            return {**after, "tower.health": health}, events

        match = Match(load_model(FROZEN, CPU), "boat", veto=veto)
        match.step(())
        return (picture(match, (480, 240))[:40] == (0, 255, 0)).all(axis=-1).sum()

    assert lime(0) == 0 and lime(3) / lime(6) == pytest.approx(0.5, abs=0.02)


def test_a_script_wins_with_no_engine_and_the_strategy_is_obeyed(tmp_path):
    (tmp_path / "keys.txt").write_text("# Blasts.\n3 g\n6-9 hero: g\n")
    video, script = tmp_path / "a.mp4", ("--policy", tmp_path / "keys.txt")
    report = play("-o", video, *script, "--strategy", "boat", "--size", "64x32")
    assert "tower.health 0" in report and "tower.stock 10" in report and "won at frame 10" in report
    assert np.array(list(read_video(video))).shape == (26, 32, 64, 3)
    assert "tower.stock 0" in play("--ticks", 9, *script, "--strategy", 2)


def test_a_program_s_rules_veto_what_the_model_has_learned(world, tmp_path):
    (tmp_path / "keys.txt").write_text("3 g")
    flags = ("--ticks", 6, "--policy", tmp_path / "keys.txt")
    report = play(world, *flags)
    assert "tower.health 4" in report and "rejected nothing" in report
    stricter = tmp_path / "stricter.yaml"
    stricter.write_text(world.read_text().replace("{charge >= 3:", "{charge >= 3 and x > 1:"))
    report = play(stricter, *flags)
    assert "tower.health 6" in report and "rejected hero:blast x1" in report
    assert "drew 4 frames" in play(world, "--ticks", 4)  # By the program's own autoplay.


@pytest.mark.usefixtures("window")
def test_keys_in_a_window_reach_the_model(monkeypatch):
    keys, show = [0, 0, 0, pygame.K_g, pygame.K_ESCAPE], Window.show

    def typing(self, rgb):
        goes_on = show(self, rgb)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=keys.pop(0) or pygame.K_z))
        return goes_on

    monkeypatch.setattr(Window, "show", typing)
    assert "tower.health 4" in play("--size", "64x32")


def test_a_strategy_is_chosen_by_number_by_words_or_by_the_seed(caplog):
    game = file.read_settings(FROZEN).game
    chosen = [choose_strategy(game, wanted, 1) for wanted in ("1", "KNI", None, "a soldier")]
    assert chosen == ["boat", "knight", "knight", "a soldier"]
    assert caplog.text.count("never seen") == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--strategy", 3), "1. boat; 2. knight"),
        (("--policy", "auto"), "is a world program's"),
        (("--policy", DUEL), "duel.yaml:1: write `FRAME KEY`"),
        (("--record", "a.mcap"), "--record is for a game that an engine plays"),
        (("--option", "passes=0"), "from 1 to 100"),
        (("--option", "map=depth"), "no option 'map'"),
        ((DUEL,), "no number `hero.charge`"),
    ],
)
def test_a_mistake_in_playing_is_named(flags, words):
    with pytest.raises(InputError, match=words):
        play("--ticks", 1, *flags)


def test_play_needs_a_game_or_a_joint_model():
    with pytest.raises(InputError, match="name a game"):
        run("play")
    with pytest.raises(InputError, match="--strategy is for a joint model"):
        run("play", DUEL, "--strategy", 1)


def test_a_file_that_is_newer_damaged_or_foreign_is_refused(tmp_path):
    path, tensors = tmp_path / "m.safetensors", file.read_tensors(FROZEN)
    fields = file.read_settings(FROZEN).model_dump()
    huge = {"shape": fields["shape"] | {"width": 2048, "layers": 48}}
    for header, changes, words in [
        (fields | {"version": 2}, {}, "upgrade Statecast"),
        (None, {}, "not a model from"),
        (fields | {"game": fields["game"] | {"maxima": [1]}}, {}, "one maximum"),
        (fields | huge, {}, "do not fit"),
        (fields, {"coding.anchors": tensors["coding.anchors"] + 99}, "do not fit"),
        (fields, {"background": tensors["background"] * np.nan}, "not finite"),
    ]:
        save_file(tensors | changes, path, {"statecast.joint": json.dumps(header)})
        with pytest.raises(InputError, match=words):
            load_model(path, CPU)
    path.write_bytes(FROZEN.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        load_model(path, CPU)
