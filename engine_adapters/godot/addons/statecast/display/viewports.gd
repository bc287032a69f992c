extends RefCounted
## Finds the viewports whose 3D picture a frame can stand in for.

const ScCensus := preload("../scene/census.gd")
const ScFates := preload("../scene/fates.gd")
const ScLayers := preload("../layers.gd")

## Comparing what two cull masks show reads every node, so an answer is kept for this many frames.
const _COMPARED_FRAMES := 60

## The current camera of each, in the order of the tree. The window comes first.
var cameras: Array[Camera3D] = []

var _root: Window
var _census: ScCensus
var _all: Array[Viewport] = []
var _is_sorted := false
var _alike: Dictionary[Vector2i, bool] = {}
var _compared_at := 0


## The size in pixels of a viewport's 3D picture, which stretch modes and black bars both affect.
static func picture_size(viewport: Viewport) -> Vector2i:
	if viewport is SubViewport:
		return viewport.size.maxi(1)
	var size := viewport.get_visible_rect().size * viewport.get_stretch_transform().get_scale()
	return Vector2i(size.round()).maxi(1)


static func are_drawn_in_software() -> bool:
	if RenderingServer.get_video_adapter_type() == RenderingDevice.DEVICE_TYPE_CPU:
		return true
	# OpenGL gives no type.
	var adapter := RenderingServer.get_video_adapter_name().to_lower()
	return "llvmpipe" in adapter or "swiftshader" in adapter or "basic render" in adapter


func _init(tree: SceneTree, census: ScCensus) -> void:
	_root = tree.root
	_census = census
	_all.assign([_root] + _root.find_children("*", "Viewport", true, false))
	tree.node_added.connect(_on_node_added)
	tree.node_removed.connect(_on_node_removed)


## Call it once a tick. No signal reports most of what it looks at.
func refresh() -> void:
	if not _is_sorted:
		_is_sorted = true
		_all.sort_custom(func(a: Node, b: Node) -> bool: return b.is_greater_than(a))
	cameras = []
	for viewport in _all:
		var camera := viewport.get_camera_3d()
		if camera and camera.cull_mask & ScLayers.RESERVED == ScLayers.RESERVED:
			# A script has asked for every layer, and must not get the add-on's own.
			var own := camera.cull_mask & ~ScLayers.RESERVED
			RenderingServer.camera_set_cull_mask(camera.get_camera_rid(), own)
		if camera and cameras.size() < ScLayers.MOST_VIEWS and _can_replace(viewport):
			if cameras.is_empty() or _see_alike(cameras[0].cull_mask, camera.cull_mask):
				cameras.append(camera)


func _can_replace(viewport: Viewport) -> bool:
	if viewport.disable_3d or viewport.use_xr or viewport.find_world_3d() != _root.find_world_3d():
		return false
	if viewport is Window:
		return viewport.visible
	# A frame has no alpha, and would come too late for a snapshot.
	return (
		not viewport.transparent_bg and viewport.render_target_update_mode > SubViewport.UPDATE_ONCE
	)


## The service has one scene for all views, so a camera that sees other meshes cannot be one.
func _see_alike(first: int, second: int) -> bool:
	if (first ^ second) & ScLayers.GAME == 0:
		return true
	if Engine.get_process_frames() - _compared_at >= _COMPARED_FRAMES:
		_compared_at = Engine.get_process_frames()
		_alike.clear()
	var masks := Vector2i(first & ScLayers.GAME, second & ScLayers.GAME)
	if not _alike.has(masks):
		_alike[masks] = _census.geometry.keys().all(_is_seen_alike.bind(masks))
	return _alike[masks]


func _is_seen_alike(node: Node3D, masks: Vector2i) -> bool:
	var layers := ScFates.layers_of(node)
	return (layers & masks.x == 0) == (layers & masks.y == 0)


func _on_node_added(node: Node) -> void:
	if node is Viewport:
		_all.append(node)
		_is_sorted = false


func _on_node_removed(node: Node) -> void:
	if node is Viewport:
		_all.erase(node)
