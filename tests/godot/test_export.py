"""From a key in real Godot to a row, a box and a picture in a data set."""

import numpy as np
import pytest

from statecast.dataset import DataSet
from tests.cli.running import run
from tests.godot.test_playing import PLAY
from tests.godot.test_playing import run as run_command

PRESSED = 13  # The tick in which the game sees the key.
# The player is not interpolated, or Godot itself would show each move a tick later.
LEVEL = """[gd_scene format=3]

[sub_resource type="GDScript" id="1"]
script/source = "extends MeshInstance3D

func _ready():
	var key := InputEventKey.new()
	key.keycode = KEY_J
	InputMap.action_add_event(&'jump', key)

func _process(_delta):
	var tick: int = Statecast.get_tick() + 1
	position.x = 1.0 if Input.is_action_pressed(&'jump') else -1.0
	if tick + 1 in [%d, %d]:  # A key that goes down now is handed to the game in the next tick.
		var key := InputEventKey.new()
		key.keycode = KEY_J
		key.pressed = tick + 1 == %d
		Input.parse_input_event(key)
"

[sub_resource type="StandardMaterial3D" id="2"]
shading_mode = 0
albedo_color = Color(1, 0, 0, 1)

[sub_resource type="BoxMesh" id="3"]
material = SubResource("2")

[node name="Level" type="Node3D"]

[node name="Camera" type="Camera3D" parent="."]
position = Vector3(0, 0, 4)

[node name="Player" type="MeshInstance3D" parent="."]
physics_interpolation_mode = 2
mesh = SubResource("3")
script = SubResource("1")
"""


@pytest.mark.slow
def test_a_key_lines_up_with_its_state_and_its_picture_to_the_frame(playground, tmp_path):
    level, record = playground.folder / "keyed.tscn", tmp_path / "run.mcap"
    level.write_text(LEVEL % (PRESSED, PRESSED + 3, PRESSED))
    try:
        every_tick = ("--capture", str(1 / 60), "--record", record)
        result = run_command(
            *PLAY, playground.folder, "--scene", level, "--ticks", "20", *every_tick
        )
    finally:
        level.unlink()
    assert result.returncode == 0 and "ERROR" not in result.stdout, result.stdout + result.stderr
    run("export", record, "-o", tmp_path / "set", "--fps", 60, "--frames", 20, "--workers", 1)

    data = DataSet(tmp_path / "set")
    (clip,) = data.clips()
    arrays, red = data.arrays(clip), data.video(clip, "color")[..., 0] > 200
    held = [PRESSED <= tick < PRESSED + 3 for tick in range(1, 21)]
    assert clip["color"] == "engine" and arrays["tick"].tolist() == list(range(1, 21))
    assert arrays["input"][:, data.actions.index("jump")].tolist() == held
    assert [row["world_from_box"][3] > 0 for row in data.table(clip, "boxes").to_pylist()] == held
    assert red[:, :, 160:].any(axis=(1, 2)).tolist() == held
    assert red[:, :, :160].any(axis=(1, 2)).tolist() == [not each for each in held]
    for seen in (data.video(clip, "identity") > 0, np.isfinite(data.video(clip, "depth"))):
        assert ((seen != red).sum(axis=(1, 2)) < 0.05 * red.sum(axis=(1, 2))).all()
