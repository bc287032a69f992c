extends RefCounted
## Follows the nodes that are drawn natively over frames, and sets the world up to draw them.
##
## A frame is a few ticks old when it is shown, so they are put back where they were in its tick.
## All of it is done in the RenderingServer, where the game does not see it.

const ScCrop := preload("crop.gd")
const ScEffect := preload("effect.gd")
const ScLens := preload("../../scene/lens.gd")
const ScReporter := preload("../../scene/reporter.gd")
const ScSettings := preload("../../settings.gd")
const ScSun := preload("sun.gd")

## Those that draw in this tick, and where they are. Each tick has a dictionary of its own.
var poses: Dictionary[ScEffect, Transform3D] = {}

var _reporter: ScReporter
var _time := 0.0
## These are by the node's instance id, because the game may free one at any time.
var _effects: Dictionary[int, ScEffect] = {}
var _suns: Dictionary[int, ScSun] = {}
var _layers: Dictionary[int, int] = {}
var _next_layers: Dictionary[int, int] = {}
var _is_any_lit := false
var _displaced: Dictionary[ScEffect, Transform3D] = {}


func _init(reporter: ScReporter) -> void:
	_reporter = reporter


## Whether the game has none, drawing or not. Frames then need no depth.
func is_empty() -> bool:
	return _effects.is_empty()


## Notes where they are. Call it once a tick.
func follow() -> void:
	var seconds := _reporter.time - _time
	_time = _reporter.time
	var known := _effects
	_effects = {}
	poses = {}
	if not ScSettings.read(ScSettings.NATIVE_EFFECTS):
		return
	for node in _reporter.native_nodes():
		var effect: ScEffect = known.get(node.get_instance_id())
		effect = effect if effect else ScEffect.new(node)
		_effects[node.get_instance_id()] = effect
		if effect.is_drawing():
			poses[effect] = node.get_global_transform_interpolated()
			effect.follow(poses[effect], seconds)


## GPU particles only move in a frame after one in which a camera saw them, and this stands in.
func run_particles(lens: ScLens) -> void:
	var crop := ScCrop.new(lens)
	for effect in poses:
		if effect.node is GPUParticles3D:
			if crop.pixels_of(effect.visibility_box(poses[effect])).has_area():
				RenderingServer.particles_request_process(effect.node.get_base())


## Has the renderer draw them at `earlier` poses, and all others where they are.
func displace(earlier: Dictionary[ScEffect, Transform3D]) -> void:
	for effect in _displaced:
		if is_instance_valid(effect.node) and effect.node.is_inside_tree():
			var pose := effect.node.get_global_transform_interpolated()
			RenderingServer.instance_set_transform(effect.node.get_instance(), pose)
	_displaced = {}
	for effect in earlier:
		if poses.has(effect) and poses[effect] != earlier[effect] and effect.can_be_posed():
			_displaced[effect] = earlier[effect]
			effect.displace(earlier[effect])


## Chooses those of `effects` that a camera sees for its `layer`, and adds them to `crop`.
func select(effects: Array, crop: ScCrop, cull_mask: int, layer: int) -> void:
	for effect: ScEffect in effects:
		if not poses.has(effect) or effect.node.layers & cull_mask == 0:
			continue
		for pixels in effect.pixels_in(crop, _displaced.get(effect, poses[effect])):
			if not pixels.has_area():
				continue
			_select(effect.node, layer)
			_is_any_lit = _is_any_lit or effect.is_lit
			if effect.is_unbounded:
				crop.add_all()
			else:
				crop.add(pixels)
	if crop.patches:
		for light: Light3D in _reporter.census.lights:
			if light.layers & cull_mask and light.is_visible_in_tree() and not light.editor_only:
				_select(light, layer)


## Puts what has been selected since the last call on its layers, and takes all else off them.
func commit() -> void:
	for id in _layers:
		if not _next_layers.has(id) and is_instance_id_valid(id):
			var node: VisualInstance3D = instance_from_id(id)
			RenderingServer.instance_set_layer_mask(node.get_instance(), node.layers)
	var suns := _suns
	_suns = {}
	for id in _next_layers:
		var node: VisualInstance3D = instance_from_id(id)
		if node is DirectionalLight3D:
			_suns[id] = suns[id] if suns.has(id) else ScSun.new(node.get_world_3d().scenario)
			_suns[id].follow(node, _next_layers[id], _is_any_lit)
		else:
			RenderingServer.instance_set_layer_mask(
				node.get_instance(), node.layers | _next_layers[id]
			)
	_layers = _next_layers
	_next_layers = {}
	_is_any_lit = false


## Leaves the world as the game has it.
func strike() -> void:
	displace({})
	commit()


func _select(node: VisualInstance3D, layer: int) -> void:
	_next_layers[node.get_instance_id()] = _next_layers.get(node.get_instance_id(), 0) | layer
