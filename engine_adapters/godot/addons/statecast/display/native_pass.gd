extends RefCounted
## Switches viewports' own 3D pictures off, and on again, without the game's noticing.
##
## Everything is done in the RenderingServer, so no property of any node changes. On-screen
## notifiers only work while some camera looks at them, so a lookout stands in for each camera.

const ScCensus := preload("../scene/census.gd")
const ScLayers := preload("../layers.gd")
const ScLookout := preload("lookout.gd")
const ScViewports := preload("viewports.gd")

var viewports: ScViewports

var _host: Node
var _census: ScCensus
var _lookouts: Array[ScLookout] = []
## By instance id, because the game may free one at any time.
var _switched_off: Array[int] = []
var _held: Array[int] = []


func _init(host: Node, census: ScCensus) -> void:
	_host = host
	_census = census
	viewports = ScViewports.new(host.get_tree(), census)


## Leaves the viewports of `cameras` without 3D, and gives any others theirs back. Call it before
## every frame that the renderer draws. While `is_held`, they and the window keep their last
## picture, HUD and all, and no camera but the game's own is noticed by notifiers.
func switch_off(cameras: Array[Camera3D], is_held := false) -> void:
	var ids: Array[int] = []
	for camera in cameras:
		ids.append(camera.get_viewport().get_instance_id())
		RenderingServer.viewport_set_disable_3d(camera.get_viewport().get_viewport_rid(), true)
	for viewport in _left_out(_switched_off, ids):
		RenderingServer.viewport_set_disable_3d(viewport.get_viewport_rid(), viewport.disable_3d)
	if cameras or _switched_off:
		_watch_notifiers(cameras, is_held)
	_switched_off = ids
	var held: Array[int] = []
	if is_held:
		held.assign(ids + [_host.get_tree().root.get_instance_id()])
	_hold(held)


func switch_on() -> void:
	switch_off([])


static func _left_out(before: Array[int], now: Array[int]) -> Array[Viewport]:
	var left: Array[Viewport] = []
	for id in before:
		if id not in now and is_instance_id_valid(id):
			left.append(instance_from_id(id))
	return left


func _hold(ids: Array[int]) -> void:
	for id in ids:
		RenderingServer.viewport_set_update_mode(
			instance_from_id(id).get_viewport_rid(), RenderingServer.VIEWPORT_UPDATE_DISABLED
		)
	for viewport in _left_out(_held, ids):
		var mode: int = RenderingServer.VIEWPORT_UPDATE_WHEN_VISIBLE
		if viewport is SubViewport:
			mode = viewport.render_target_update_mode
		RenderingServer.viewport_set_update_mode(viewport.get_viewport_rid(), mode)
	_held = ids


func _watch_notifiers(cameras: Array[Camera3D], is_held: bool) -> void:
	if _census.notifiers.is_empty():
		return
	var cull_mask := 0
	for index in cameras.size():
		if index == _lookouts.size():
			_lookouts.append(ScLookout.new())
			_host.add_child(_lookouts[index], false, Node.INTERNAL_MODE_BACK)
		var size := ScViewports.picture_size(cameras[index].get_viewport())
		_lookouts[index].follow(cameras[index], size.aspect())
		cull_mask |= cameras[index].cull_mask
	# The game may have set any of these masks since the last frame, and nothing would say so.
	for notifier in _census.notifiers:
		var mask := ScLayers.WATCHED if notifier.layers & cull_mask else 0
		if not is_held:
			mask |= notifier.layers & ScLayers.GAME
		RenderingServer.instance_set_layer_mask(notifier.get_instance(), mask)
