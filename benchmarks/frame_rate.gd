extends SceneTree
## Inside the game for frame_rate.py: plays the same input through each picture, and counts frames.

const ScControls := preload("res://addons/statecast/scene/controls.gd")
const ScSettings := preload("res://addons/statecast/settings.gd")

## Cameras sway this far, so that they move on every frame in any game.
const _SWAY_METRES := 0.25

var _controls := ScControls.new()
var _statecast: Node
var _counts := {}
var _counted_at := 0
var _shown_at := 0
## Of each view, when a frame was last counted.
var _counted_ticks := []
## From a physics tick to the actions that are held from then on.
var _script := {}
var _physics_tick := 0
var _cameras: Array[Node] = []


func _initialize() -> void:
	_statecast = root.get_node("Statecast")
	_statecast.enabled = false
	_statecast.timed = true
	_statecast.frame_shown.connect(func(_tick: int) -> void: _shown_at = Time.get_ticks_usec())
	RenderingServer.frame_post_draw.connect(_on_frame_drawn)
	_run.call_deferred(
		JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	)


func _physics_process(_delta: float) -> bool:
	if _script.has(_physics_tick):
		_controls.hold(_script[_physics_tick])
	_physics_tick += 1
	return false


func _process(_delta: float) -> bool:
	var angle := Time.get_ticks_usec() / 1e6
	for camera: Variant in _cameras:
		if is_instance_valid(camera):
			camera.h_offset = _SWAY_METRES * sin(angle)
			camera.v_offset = _SWAY_METRES * cos(angle)
		else:
			_cameras = root.find_children("*", "Camera3D", true, false)
	return false


func _run(plan: Dictionary) -> void:
	var tick := 0
	for step: Array in plan.inputs:
		_script[tick] = step[1]
		tick += int(step[0])
	for each: Array in plan.passes:
		var picture: String = each[0]
		var method := RenderingServer.get_current_rendering_method()
		print("frame_rate: %s, %s picture, %s: %.0f s" % [method, picture, each[2], each[1]])
		_statecast.enabled = picture != "native"
		ProjectSettings.set_setting(ScSettings.NATIVE_EFFECTS, picture != "bare")
		await _play(plan.scene, each[1], each[2] == "record")
		_counts.merge({"picture": picture, "method": method, "views": _counted_ticks.size()})
		_counts.adapter = RenderingServer.get_video_adapter_name()
		if each[2] == "timed":
			var path: String = plan.folder.path_join(picture + ".json")
			FileAccess.open(path, FileAccess.WRITE).store_string(JSON.stringify(_counts))
			print("frame_rate mark: ", path)
	await create_timer(0.5).timeout  # The process's times are read when that line is.
	quit()


func _play(scene: String, seconds: float, is_recorded: bool) -> void:
	seed(0)
	change_scene_to_file(
		scene if scene else ProjectSettings.get_setting("application/run/main_scene")
	)
	for frame in 3:
		await RenderingServer.frame_post_draw
	_cameras = root.find_children("*", "Camera3D", true, false)
	if is_recorded:
		_statecast.start_recording()
	_physics_tick = 0
	_counts = {"intervals": [], "stages": [], "fallback_frames": 0, "ticks_behind": 0}
	print("frame_rate mark: ")
	var first_tick: int = _statecast.get_tick()
	var started := Time.get_ticks_usec()
	_counted_at = started
	while Time.get_ticks_usec() - started < seconds * 1e6:
		await RenderingServer.frame_post_draw
	_statecast.stop_recording()
	_counts.seconds = (Time.get_ticks_usec() - started) / 1e6
	_counts.ticks = _statecast.get_tick() - first_tick


## On a split screen, a frame counts once every view has a new one.
func _on_frame_drawn() -> void:
	if _counts.is_empty():
		return
	var now := Time.get_ticks_usec()
	if _statecast.enabled:
		if not _statecast.is_showing():
			_counts.fallback_frames += 1
			return
		var frame: Dictionary = _statecast.get_shown_frame()
		for view in mini(frame.view_ticks.size(), _counted_ticks.size()):
			if frame.view_ticks[view] == _counted_ticks[view]:
				return
		_counted_ticks = frame.view_ticks
		_counts.ticks_behind += _statecast.get_tick() - _counted_ticks.min()
		var show: float = frame.stages.get("show", 0.0) + (now - _shown_at) / 1e3
		_counts.stages.append(frame.stages.merged({"show": show}, true))
	_counts.intervals.append((now - _counted_at) / 1e3)
	_counted_at = now
