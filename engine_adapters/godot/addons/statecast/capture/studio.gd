extends RefCounted
## Takes the engine's own colour and depth of this tick, from any camera, without the HUD.
##
## It runs just before a frame is drawn and has the renderer draw extra ones, in which no time
## passes. So the pixels show exactly the poses that the tick's update gives.

const ScCensus := preload("../scene/census.gd")
const ScDepthShader := preload("depth.gdshader")
const ScRoster := preload("../display/effects/roster.gd")
const ScFloats := preload("../wire/floats.gd")
const ScLayers := preload("../layers.gd")
const ScLens := preload("../scene/lens.gd")
const ScLighting := preload("../scene/lighting.gd")
const ScNativePass := preload("../display/native_pass.gd")
const ScOffscreen := preload("../display/offscreen.gd")
const ScReporter := preload("../scene/reporter.gd")
const ScScreen := preload("../display/screen.gd")
const ScStage := preload("stage.gd")

const _LOG18 := 2
const _MOST_SIDE := 8192
## Effects that average over frames get this many to forget the last picture.
const _TEMPORAL_FRAMES := 12
## The renderer takes about this many frames over each reflection probe.
const _PROBE_FRAMES := 64
const _VIEWPORT_SETTINGS: Array[StringName] = [
	&"msaa_3d",
	&"screen_space_aa",
	&"use_taa",
	&"use_debanding",
	&"use_occlusion_culling",
	&"mesh_lod_threshold",
	&"debug_draw",
	&"scaling_3d_mode",
	&"scaling_3d_scale",
	&"fsr_sharpness",
	&"texture_mipmap_bias",
	&"anisotropic_filtering_level",
	&"positional_shadow_atlas_size",
	&"positional_shadow_atlas_16_bits",
	&"positional_shadow_atlas_quad_0",
	&"positional_shadow_atlas_quad_1",
	&"positional_shadow_atlas_quad_2",
	&"positional_shadow_atlas_quad_3",
]

## For pictures with an underlay, they must be followed in every tick.
var effects: ScRoster

var _root: Window
var _census: ScCensus
var _native: ScNativePass
var _stage: ScStage
var _color := ScOffscreen.new()
var _depth := ScOffscreen.new()
var _window := ScOffscreen.new()
var _screen: ScScreen
var _quad := QuadMesh.new()
var _settled_lights := []
var _settled_probes: Dictionary[int, bool] = {}


func _init(host: Node, reporter: ScReporter, native: ScNativePass) -> void:
	_root = host.get_tree().root
	_census = reporter.census
	_native = native
	_stage = ScStage.new(reporter.census, reporter.tracker)
	effects = ScRoster.new(reporter)
	_depth.make_plain()
	_window.disable_3d = true
	_screen = ScScreen.new(_window, ScLayers.of_view(0))
	_quad.size = Vector2(2.0, 2.0)
	_quad.material = ShaderMaterial.new()
	_quad.material.shader = ScDepthShader
	_quad.material.render_priority = Material.RENDER_PRIORITY_MAX
	for view: Node in [_color, _depth, _window]:
		host.add_child(view, false, Node.INTERNAL_MODE_BACK)


## Why a wire `Capture` cannot be taken, or nothing if it can.
func refusal(capture: Dictionary) -> String:
	var camera: Dictionary = capture.get("camera", {})
	var size := Vector2i(camera.get("width", 0), camera.get("height", 0))
	if mini(size.x, size.y) < 2 or maxi(size.x, size.y) > _MOST_SIDE:
		return "Godot draws from 2 to %d pixels a side, not %dx%d" % [_MOST_SIDE, size.x, size.y]
	if capture.get("staged_from_world", []).size() not in [0, 12]:
		return "staged_from_world needs 12 numbers"
	if _camera(capture) == null and capture.get("view", 0) > 0:
		return "the game has no view %d at the moment" % capture.view
	if _camera(capture) == null and not camera.has("world_from_camera"):
		return "the game has no 3D camera at the moment"
	if _lens(capture) == null:
		return "Godot draws only perspective and orthographic cameras with square pixels"
	return _underlay_refusal(capture, size) if capture.has("underlay") else ""


## Returns the wire's `Captured`, then its pixel parts. The window is left held.
func take(capture: Dictionary) -> Array:
	var camera := _camera(capture)
	var viewport := camera.get_viewport() if camera else _root
	var lens := _lens(capture)
	var cull_mask := camera.cull_mask & ScLayers.GAME if camera else ScLayers.GAME
	var done := capture.merged({"camera": lens.to_message()}, true)
	var captured := {"capture": done}
	var result: Array = [captured]
	if done.erase("underlay"):
		return result + [_take_over(capture.underlay, lens, camera)]
	if capture.get("color", false):
		_match_game(viewport, camera)
		_settle_probes(cull_mask)

	if not capture.get("effects", false):
		_stage.show_every_level()
	if capture.get("isolate", false):
		var staged_from_world := Transform3D.IDENTITY
		if capture.has("staged_from_world"):
			staged_from_world = ScFloats.to_transform(capture.staged_from_world)
		var ids: Array = capture.get("parts", [])
		done.parts = _stage.isolate(ids, staged_from_world, cull_mask, capture.get("solid", false))
		cull_mask = ScLayers.STAGE
	else:
		if not capture.get("effects", false):
			_stage.hide_effects()
		if capture.get("solid", false):
			_stage.solidify_all()

	if capture.get("color", false):
		for frame in _frames_to_settle(viewport, camera):
			_color.order(lens, cull_mask)
			_draw()
		result.append(_color.read())
	if capture.get("depth", false):
		captured.depth = _LOG18
		_depth.mesh_lod_threshold = viewport.mesh_lod_threshold
		result.append(_take_depth(lens, cull_mask))
	_stage.strike()
	return result


func _underlay_refusal(capture: Dictionary, size: Vector2i) -> String:
	if _camera(capture) == null:
		return "the game has no 3D camera at the moment"
	if (
		not capture.get("color", false)
		or capture.get("depth", false)
		or capture.get("isolate", false)
	):
		return "a picture with an underlay has colour alone, and isolates nothing"
	var pixels := size.x * size.y
	if (
		len(capture.underlay.get("color", [])) != 3 * pixels
		or len(capture.underlay.get("depth", [])) not in [0, 4 * pixels]
	):
		return "the underlay is not %dx%d, as the camera is" % [size.x, size.y]
	return ""


## What live play would show of this tick if its frame were the wire's `underlay`.
func _take_over(underlay: Dictionary, lens: ScLens, camera: Camera3D) -> PackedByteArray:
	effects.follow()
	_window.order(lens, 0)
	_screen.set_pixels(lens.size, underlay.color)
	var depth: PackedByteArray = underlay.get("depth", PackedByteArray())
	_screen.draw_effects(effects, effects.poses.keys(), lens, camera, depth)
	_screen.show(lens.size)
	effects.commit()
	_draw()
	effects.strike()
	return _window.read()


func _camera(capture: Dictionary) -> Camera3D:
	var view: int = capture.get("view", 0)
	return _native.viewports.cameras[view] if view < _native.viewports.cameras.size() else null


func _lens(capture: Dictionary) -> ScLens:
	var camera: Dictionary = capture.camera
	if camera.has("world_from_camera"):
		return ScLens.of_message(camera)
	return ScLens.of_node(_camera(capture), Vector2i(camera.width, camera.height))


func _draw() -> void:
	_native.switch_off(_native.viewports.cameras, true)
	RenderingServer.force_draw(false, 0.0)


func _take_depth(lens: ScLens, cull_mask: int) -> PackedByteArray:
	_stage.hide_lights()
	var quad := RenderingServer.instance_create2(_quad.get_rid(), _root.find_world_3d().scenario)
	RenderingServer.instance_set_layer_mask(quad, ScLayers.DEPTH)
	var in_view := Vector3(lens.centre.x, lens.centre.y, -lens.near)
	RenderingServer.instance_set_transform(quad, lens.world_from_camera.translated_local(in_view))
	RenderingServer.instance_set_extra_visibility_margin(quad, 1.0)
	_depth.order(lens, cull_mask | ScLayers.DEPTH)
	_draw()
	RenderingServer.free_rid(quad)
	return _depth.read()


func _match_game(viewport: Viewport, camera: Camera3D) -> void:
	for setting in _VIEWPORT_SETTINGS:
		if _color.get(setting) != viewport.get(setting):
			_color.set(setting, viewport.get(setting))
	if camera:
		RenderingServer.camera_set_environment(_color.camera, _rid(camera.environment))
		RenderingServer.camera_set_camera_attributes(_color.camera, _rid(camera.attributes))
		RenderingServer.camera_set_compositor(_color.camera, _rid(camera.compositor))


func _frames_to_settle(viewport: Viewport, camera: Camera3D) -> int:
	if _is_temporal(viewport, camera):
		return _TEMPORAL_FRAMES
	# The Mobile renderer draws no shadows in the first frame that needs them.
	var lights := _census.lights.keys()
	var are_lights_new := lights != _settled_lights
	_settled_lights = lights
	return 2 if are_lights_new or _reads_last_frame(camera) else 1


## Light that bounces in screen space is within one level of settled in the second frame.
static func _reads_last_frame(camera: Camera3D) -> bool:
	var environment := ScLighting.environment_of(camera) if camera else null
	return environment != null and (environment.ssil_enabled or environment.ssr_enabled)


static func _is_temporal(viewport: Viewport, camera: Camera3D) -> bool:
	if viewport.use_taa or viewport.scaling_3d_mode == Viewport.SCALING_3D_MODE_FSR2:
		return true
	var environment := ScLighting.environment_of(camera) if camera else null
	return environment != null and (environment.sdfgi_enabled or environment.volumetric_fog_enabled)


## A reflection probe starts to fill when a camera first sees it, and must not see the stage.
func _settle_probes(cull_mask: int) -> void:
	for probe in _census.probes:
		if probe is ReflectionProbe and not _settled_probes.has(probe.get_instance_id()):
			_settled_probes[probe.get_instance_id()] = true
			var lens := ScLens.new()
			lens.size = Vector2i(64, 64)
			lens.world_from_camera = probe.global_transform.orthonormalized()
			lens.height = 0.1
			lens.near = 0.05
			lens.far = 1.0
			_color.order(lens, cull_mask)
			for frame in _PROBE_FRAMES:
				_draw()


static func _rid(resource: Resource) -> RID:
	return resource.get_rid() if resource else RID()
