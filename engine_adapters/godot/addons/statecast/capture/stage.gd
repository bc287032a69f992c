extends RefCounted
## Rearranges the world for one picture, in the RenderingServer alone, and then puts it back.

const ScBatchSource := preload("../scene/batch_source.gd")
const ScCensus := preload("../scene/census.gd")
const ScLayers := preload("../layers.gd")
const ScMaterials := preload("../scene/materials.gd")
const ScSolids := preload("solids.gd")
const ScSource := preload("../scene/source.gd")
const ScTracker := preload("../scene/tracker.gd")

var _census: ScCensus
var _tracker: ScTracker
var _solids := ScSolids.new()
var _undo: Array[Callable] = []


func _init(census: ScCensus, tracker: ScTracker) -> void:
	_census = census
	_tracker = tracker


## Undoes everything since the last call.
func strike() -> void:
	while _undo:
		_undo.pop_back().call()


## Hides whatever draws and has no parts, such as particles and labels.
func hide_effects() -> void:
	for node in _census.geometry:
		var source: ScSource = _tracker.sources.get(node)
		if node is GeometryInstance3D and (source == null or source.parts.is_empty()):
			_hide(node)


## The state of a capture has every level of detail.
func show_every_level() -> void:
	_undo.append_array(_tracker.lift_ranges())


## Depth needs no light, and shadows are most of a picture's cost.
func hide_lights() -> void:
	for nodes: Dictionary in [_census.lights, _census.decals, _census.probes]:
		for node: VisualInstance3D in nodes:
			_set_layers(node, 0)


## Puts some parts, moved, on the layer STAGE with the lights. Returns the ids of all that it shows.
func isolate(ids: Array, staged_from_world: Transform3D, cull_mask: int, solid: bool) -> Array[int]:
	for nodes: Dictionary in [_census.lights, _census.probes]:
		for node: VisualInstance3D in nodes:
			if node.layers & cull_mask:
				_set_layers(node, node.layers | ScLayers.STAGE)
	var wanted := {}
	for id: int in ids:
		wanted[id] = true
	var shown: Array[int] = []
	for source: ScSource in _tracker.sources.values():
		var parts := source.parts.filter(
			func(part: ScSource.ScPart) -> bool: return part.id in wanted
		)
		if parts.is_empty():
			continue
		var world_from_node := source.node.get_global_transform_interpolated()
		if source is ScBatchSource:
			for part: ScSource.ScPart in parts:
				_add_copy(source, part, staged_from_world * world_from_node)
		else:
			parts = source.parts  # A skinned mesh comes whole.
			var instance: RID = source.node.get_instance()
			_set_layers(source.node, source.node.layers | ScLayers.STAGE)
			RenderingServer.instance_set_transform(instance, staged_from_world * world_from_node)
			_undo.append(RenderingServer.instance_set_transform.bind(instance, world_from_node))
		if solid:
			_solidify(source)
		for part: ScSource.ScPart in parts:
			shown.append(part.id)
	return shown


## Makes every part write depth.
func solidify_all() -> void:
	for source: ScSource in _tracker.sources.values():
		_solidify(source)


## Not by its layers: Godot 4.6 then fails to part it from a lamp, and crashes once that is freed.
func _hide(node: VisualInstance3D) -> void:
	var set_visible := RenderingServer.instance_set_visible
	set_visible.call(node.get_instance(), false)
	_undo.append(set_visible.bind(node.get_instance(), node.is_visible_in_tree()))


func _set_layers(node: VisualInstance3D, layers: int) -> void:
	RenderingServer.instance_set_layer_mask(node.get_instance(), layers)
	_undo.append(RenderingServer.instance_set_layer_mask.bind(node.get_instance(), node.layers))


## A cell of a batch has no instance of its own to move.
func _add_copy(source: ScBatchSource, part: ScSource.ScPart, staged_from_node: Transform3D) -> void:
	var node := source.node
	var base := source.copy_of(part)
	_undo.append(func() -> RID: return base.get_rid())  # It keeps the base alive until then.
	var copy := RenderingServer.instance_create2(base.get_rid(), node.get_world_3d().scenario)
	RenderingServer.instance_set_transform(copy, staged_from_node * part.node_from_mesh)
	RenderingServer.instance_set_layer_mask(copy, ScLayers.STAGE)
	if node is GeometryInstance3D:
		RenderingServer.instance_geometry_set_material_override(copy, _rid(node.material_override))
		RenderingServer.instance_geometry_set_cast_shadows_setting(copy, node.cast_shadow as int)
	_undo.append(RenderingServer.free_rid.bind(copy))


func _solidify(source: ScSource) -> void:
	var meshes: Dictionary[Mesh, bool] = {}
	for part in source.parts:
		meshes[part.mesh] = true
	for mesh in meshes:
		var materials := ScMaterials.of(source.node, mesh)
		for surface in materials.size():
			var solid := _solids.of(materials[surface])
			if solid:
				_replace_material(source.node, mesh, surface, solid)
		if source.node is GeometryInstance3D and materials.all(ScMaterials.is_blended):
			_set_shadowless(source.node)


## Replaces it at whichever of its three places the renderer takes it from.
func _replace_material(node: Node3D, mesh: Mesh, surface: int, material: Material) -> void:
	var original: Material = node.get(&"material_override")
	var set_to: Callable
	if original or node is Sprite3D:
		set_to = func(rid: RID) -> void:
			RenderingServer.instance_geometry_set_material_override(node.get_instance(), rid)
	elif node is MeshInstance3D:
		original = node.get_surface_override_material(surface)
		set_to = func(rid: RID) -> void:
			RenderingServer.instance_set_surface_override_material(
				node.get_instance(), surface, rid
			)
	else:
		original = mesh.surface_get_material(surface)
		set_to = func(rid: RID) -> void:
			RenderingServer.mesh_surface_set_material(mesh.get_rid(), surface, rid)
	set_to.call(material.get_rid())
	_undo.append(set_to.bind(_rid(original)))


## Its kind says that it casts no shadow, which must stay true once it is solid.
func _set_shadowless(node: GeometryInstance3D) -> void:
	var set_shadows := RenderingServer.instance_geometry_set_cast_shadows_setting
	set_shadows.call(node.get_instance(), RenderingServer.SHADOW_CASTING_SETTING_OFF)
	_undo.append(set_shadows.bind(node.get_instance(), node.cast_shadow))


static func _rid(material: Material) -> RID:
	return material.get_rid() if material else RID()
