import json
import logging
import os
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from statecast import Boxes
from statecast.cli.main import app
from statecast.errors import InputError, StatecastError
from statecast.render.contract import Shot
from statecast.scene.proxy import Proxy
from statecast_neural.kit import embedding
from statecast_neural.kit.names import Matcher
from tests.kit.blockouts import box, camera, draw, shot
from tests.scene.skins import scene_of, tube

CUBE = box((2, 2, 2))


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Oak", "tree"),
        ("pine_tree_03", "pine"),
        ("enemy knight", "knight"),
        ("wolf_enemy", "wolf"),
        ("\ufeffWOLVES\r\n", "wolf"),
        ("StoneWall", "wall"),
        ("SM_Wall_North_2", "wall"),
        ("tree house", "house"),
        ("tree_round", "tree"),
        ("wall torch", "clay"),
        ("CSGBox3D", "clay"),
        ("", "clay"),
        ("木" * 999, "clay"),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_words_find_a_model_without_the_embedding(look, name, model):
    assert Matcher(look.kit.models).match(name).model == model


def test_meaning_finds_what_words_cannot(look, monkeypatch):
    wanted = {"mansion": "house", "highway": "road", "redwood": "tree", "sword": "clay"}
    assert {Matcher(look.kit.models).match(name).model for name in wanted} == {"clay"}
    monkeypatch.delenv(embedding.FOLDER_VARIABLE)
    embedding.installed_embedder.cache_clear()
    if not embedding.installed_embedder():
        try:
            embedding.download()
        except StatecastError as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    matcher = Matcher(look.kit.models)
    assert {name: matcher.match(name).model for name in wanted} == wanted


def test_a_model_that_does_not_load_is_told_and_words_still_match(
    look, monkeypatch, tmp_path, caplog
):
    monkeypatch.setenv(embedding.FOLDER_VARIABLE, str(tmp_path))
    matcher = Matcher(look.kit.models)
    assert (matcher.match("mansion").model, matcher.match("hut").model) == ("clay", "house")
    assert "does not load" in caplog.text


def test_a_choice_is_reported_once(stream, caplog):
    with caplog.at_level(logging.INFO, "statecast.look"):
        for _ in range(2):
            stream.push(shot([("Oak", CUBE), ("tree", CUBE)]))
    assert caplog.messages == ["'Oak' is drawn as tree (by synonym)"]


def test_an_option_or_an_attribute_overrides_it(renderer, stream):
    rock, clay = (draw(stream, [(name, CUBE)])[0] for name in ("rock", "xqzt"))
    told = renderer.open_stream({"names": " oak = Rock, tree=clay,"})
    assert (draw(told, [("Oak_2", CUBE)])[0] == rock).all()
    assert (draw(told, [("tree", CUBE)])[0] == clay).all()
    assert (draw(stream, [("Oak", CUBE)], None, {"look": "rock"})[0] == rock).all()
    assert (draw(stream, [("Oak", CUBE)], None, {"look": "clay"})[0] == clay).all()


@pytest.mark.parametrize(("text", "cause"), [("oak", "NAME=MODEL"), ("oak=elf", "no model 'elf'")])
def test_a_bad_override_is_named(renderer, text, cause):
    with pytest.raises(InputError, match=cause):
        renderer.open_stream({"names": text})


def test_the_command_says_what_a_name_becomes():
    result = CliRunner().invoke(app, ["names", "Oak", "xqzt", "--json"])
    found = {name: match["model"] for name, match in json.loads(result.stdout).items()}
    assert found == {"Oak": "tree", "xqzt": "clay"}


def test_no_model_is_reported_for_what_keeps_its_own_triangles(stream, caplog):
    vertices, triangles, _ = tube()
    mesh = replace(
        shot([("boulder", CUBE)]).scene, proxies={"boulder": Proxy(vertices / 4, triangles)}
    )
    skinned = scene_of([(1, [np.eye(4)] * 2)]).snapshot()
    boxes = skinned.boxes
    fox = Boxes(boxes.ids, boxes.world_from_box, ["fox"] * len(boxes), kinds=boxes.kinds)
    with caplog.at_level(logging.INFO, "statecast.look"):
        for scene in (mesh, replace(skinned, boxes=fox)):
            assert len(stream.draw(Shot(scene, camera()))[1].clay) == len(scene.boxes)
        assert not caplog.messages
        stream.draw(shot([("boulder", CUBE), ("fox", CUBE)]))
    assert [each.split()[4] for each in sorted(caplog.messages)] == ["rock", "wolf"]
