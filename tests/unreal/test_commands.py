"""`install`, `play` and `bake`, with the stand-in in the editor's place."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from statecast import Camera
from statecast.cli.main import app
from statecast.errors import InputError, StatecastError
from statecast.recording import read_pictures, read_updates
from statecast.scene.camera import look_at
from statecast.unreal.launch import UnrealCaptureSession, find_game
from statecast.unreal.project import install_plugin
from statecast_neural.bake import clock
from tests.cli.test_bake import statecast
from tests.godot.test_camera import turn
from tests.unreal.rig import PLUGIN

LAYER = pytest.param("editor", marks=pytest.mark.slow)
SETTINGS = {"EngineAssociation": "5.4", "Description": "城", "Plugins": [{"Name": "Water"}]}


@pytest.fixture
def project(tmp_path, build, monkeypatch, request):
    monkeypatch.setenv("UNREAL", str(build(getattr(request, "param", "stand_in"))))
    file = tmp_path / "My Game.uproject"
    file.write_text(json.dumps(SETTINGS))
    install_plugin(tmp_path)
    for folder in ("Plugins/Statecast/Binaries", "Content"):
        (tmp_path / folder).mkdir()
    (tmp_path / "Content/Yard.umap").touch()
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_install_copies_the_plugin_and_keeps_the_way_the_project_is_saved(tmp_path, encoding):
    def saved(settings):
        text = json.dumps(settings, indent="\t", ensure_ascii=False) + "\n"
        return text.replace("\n", "\r\n").encode(encoding)

    file = tmp_path / "Game.UPROJECT"
    file.write_bytes(saved(SETTINGS))
    assert install_plugin(tmp_path) and not install_plugin(file)
    plugins = [*SETTINGS["Plugins"], {"Name": "Statecast", "Enabled": True}]
    assert file.read_bytes() == saved(SETTINGS | {"Plugins": plugins})
    for source in filter(lambda path: path.is_file(), PLUGIN.rglob("[!.]*")):
        copy = tmp_path / "Plugins/Statecast" / source.relative_to(PLUGIN)
        assert copy.read_bytes() == source.read_bytes()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"{", "not JSON"),
        (b"\xff{}", "UTF-8"),
        (b'{"Plugins": 3}', "damaged"),
        (b'{"EngineAssociation": "4.27"}', "5.4 or later"),
    ],
)
def test_a_project_that_cannot_take_the_plugin_is_left_alone(tmp_path, data, words):
    (tmp_path / "Game.uproject").write_bytes(data)
    with pytest.raises(InputError, match=words):
        install_plugin(tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]


def test_what_is_missing_is_named_before_anything_runs(project, monkeypatch):
    plugin = project.parent / "Plugins/Statecast"
    for spoil, level, words in [
        (lambda: None, "-exec=x", "named like"),
        (lambda: None, "/Game/Keep", "no asset /Game/Keep"),
        (lambda: monkeypatch.setenv("UNREAL", "nowhere"), None, "not a program"),
        ((plugin / "Binaries").rmdir, None, "not built"),
        ((plugin / "Statecast.uplugin").unlink, None, "statecast install"),
        (project.with_stem("Other").touch, None, "2 projects"),
    ]:
        spoil()
        with pytest.raises(StatecastError, match=words):
            find_game(project.parent, level)


def test_play_draws_every_tick_of_the_level(project, tmp_path):
    assert "up to date" in statecast("install", project).stdout
    options = "--renderer maps --ticks 20 --size 64x36 --scene Content/Yard.umap --record run.mcap"
    result = statecast("play", project, *options.split(), cwd=tmp_path)
    assert result.stdout.splitlines()[:3] == [str(project), "/Game/Yard", "-game"], result.stderr
    assert "drew 20 frames" in result.stdout and "-UseFixedTimeStep" in result.stdout
    updates = list(read_updates(tmp_path / "run.mcap"))
    assert [update.tick for update in updates] == list(range(1, 21))
    assert not any(update.HasField("poses") or update.spawns for update in updates[1:])


@pytest.mark.slow
def test_play_can_record_the_games_own_pictures(project, tmp_path):
    options = "--renderer maps --ticks 20 --size 64x36 --capture 0.095 --record run.mcap"
    assert statecast("play", project, *options.split(), cwd=tmp_path).returncode == 0
    assert [picture.shot.tick for picture in read_pictures(tmp_path / "run.mcap")] == [1, 7, 13, 19]


@pytest.mark.parametrize("project", ["stand_in", LAYER], indirect=True)
def test_captured_pictures_agree_with_the_state_from_any_camera(project):
    with UnrealCaptureSession(project, width=96, height=54) as session:
        before = session.shot()
        shot = session.step(30, {"move_right": 1.0})
        moved = (shot.scene.boxes.world_from_box - before.scene.boxes.world_from_box)[:, 0, 3]
        assert shot.tick == before.tick + 30 and sorted(moved)[-2:] == pytest.approx([0, 0.3])
        pose = {"width": 64, "height": 48, "world_from_camera": look_at((3, 4, 2), (0, 0.5, 0))}
        staged = {
            "only": shot.scene.parts[1:],
            "staged_from_world": np.c_[turn(0, 25) @ turn(1, 40), (0.2, 0.3, 0.4)],
        }
        for picture in [
            session.capture(),
            session.capture(Camera.perspective(fov_y_degrees=50, **pose), **staged),
            session.capture(Camera.orthographic(size_y=6, near=0.5, far=20, **pose), color=False),
        ]:
            depth = picture.shot.maps.depth
            assert 100 < np.isfinite(depth).sum() < depth.size - 100
            assert (~np.isclose(picture.depth, depth, rtol=1e-4)).sum() <= 2
        with pytest.raises(InputError, match="no action named 'fly'"):
            session.step(1, {"fly": 1.0})
        with pytest.raises(InputError, match="/Engine/Absent"):
            session.include(["/Engine/Absent.Absent"])


@pytest.mark.parametrize("project", [LAYER], indirect=True)
def test_one_instance_can_be_seen_alone_and_a_mesh_can_be_included(project):
    with UnrealCaptureSession(project, width=96, height=54) as session:
        scene = session.shot().scene
        pillars = scene.parts[scene.boxes.ids == np.bincount(scene.boxes.ids).argmax()]
        alone, both = (session.capture(only=pillars[:count]) for count in (1, 2))
        assert 0 < np.isfinite(alone.depth).sum() < np.isfinite(both.depth).sum()
        assert (~np.isclose(alone.depth, alone.shot.maps.depth, rtol=1e-4)).sum() <= 2
        entities = session.include(["/Game/Yard"]).scene.entities.values()
        assert "yard" in [entity.category for entity in entities]


class CountingClock(clock.Clock):
    """A minute that passes only as it is read, which is once for each picture or step."""

    def __init__(self, deadline, progress, listener):
        self.seconds = self.pace = 0.0
        super().__init__(60, progress, self.read, listener)

    def read(self):
        self.seconds += self.pace
        return self.seconds

    def stage(self, name, share):
        self.pace = 0.1 if name == "Survey" else 0.025
        return super().stage(name, share)


@pytest.mark.parametrize("project", [LAYER], indirect=True)
def test_bake_learns_the_level(project, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "Clock", CountingClock)
    monkeypatch.chdir(tmp_path)
    options = "-o game.look --minutes 1 --size 160x90 --json"
    result = CliRunner().invoke(app, ["bake", str(project), *options.split()])
    assert result.exit_code == 0, (result.exception, result.output)
    report = json.loads(result.stdout)
    assert report["kinds"] == 3 and report["held_out"]["whole"] > 22
