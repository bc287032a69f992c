extends SceneTree
## The game's side of frame_rate.py: plays the same input through each picture, and counts frames.

const ScControls := preload("res://addons/statecast/scene/controls.gd")
const ScSettings := preload("res://addons/statecast/settings.gd")

var _controls := ScControls.new()
var _statecast: Node
var _native_frames := 0
var _service_frames := 0
var _ticks_behind := 0
## Of each view, when a frame was last counted.
var _counted_ticks := []
## From a physics tick to the actions that are held from then on.
var _script := {}
var _physics_tick := 0


func _initialize() -> void:
	_statecast = root.get_node("Statecast")
	_statecast.enabled = false
	RenderingServer.frame_post_draw.connect(_on_frame_drawn)
	_run.call_deferred(
		JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	)


func _physics_process(_delta: float) -> bool:
	if _script.has(_physics_tick):
		_controls.hold(_script[_physics_tick])
	_physics_tick += 1
	return false


func _run(plan: Dictionary) -> void:
	var tick := 0
	for step: Array in plan.inputs:
		_script[tick] = step[1]
		tick += int(step[0])
	var results := {"adapter": RenderingServer.get_video_adapter_name()}
	for picture: String in ["native", "service", "bare"]:
		_statecast.enabled = picture != "native"
		ProjectSettings.set_setting(ScSettings.NATIVE_EFFECTS, picture != "bare")
		if picture != "bare":  # It needs no shader of its own.
			print("frame_rate: warming up the %s picture" % picture)
			await _play(plan.scene, plan.warm_up_seconds)
		print("frame_rate: timing the %s picture" % picture)
		results[picture] = await _play(plan.scene, plan.seconds)
	results.size = [root.size.x, root.size.y]
	print("frame_rate result: ", JSON.stringify(results))
	quit()


func _play(scene: String, seconds: float) -> Dictionary:
	seed(0)
	change_scene_to_file(
		scene if scene else ProjectSettings.get_setting("application/run/main_scene")
	)
	for frame in 3:
		await RenderingServer.frame_post_draw
	_physics_tick = 0
	_native_frames = 0
	_service_frames = 0
	_ticks_behind = 0
	var first_tick: int = _statecast.get_tick()
	var started := Time.get_ticks_usec()
	while Time.get_ticks_usec() - started < seconds * 1e6:
		await RenderingServer.frame_post_draw
	return {
		"seconds": (Time.get_ticks_usec() - started) / 1e6,
		"ticks": _statecast.get_tick() - first_tick,
		"native_frames": _native_frames,
		"service_frames": _service_frames,
		"ticks_behind": _ticks_behind,
		"views": _counted_ticks.size(),
	}


## On a split screen, a frame counts once every view has a new one.
func _on_frame_drawn() -> void:
	if not _statecast.is_showing():
		_native_frames += 1
		return
	var ticks: Array = _statecast.get_shown_frame().view_ticks
	for view in mini(ticks.size(), _counted_ticks.size()):
		if ticks[view] == _counted_ticks[view]:
			return
	_counted_ticks = ticks
	_service_frames += 1
	_ticks_behind += _statecast.get_tick() - ticks.min()
