@tool
extends RefCounted
## Decides who draws each node. It is exported to the service, drawn natively over the service's
## frame, or skipped. A verdict is a Dictionary of `fate` and `reason`.

const ScEffects := preload("effects.gd")
const ScKinds := preload("kinds.gd")
const ScMarks := preload("marks.gd")
const ScMaterials := preload("materials.gd")
const ScShape := preload("shape.gd")

const EXPORTED := "exported"
const NATIVE := "native"
const SKIPPED := "skipped"
const EVERY_LAYER := 0xFFFFF
## A larger MultiMesh is taken for an effect, such as grass.
const MULTIMESH_INSTANCES := 16_384
const UNSEEN := "it is on no layer that the camera sees"
const EMPTY := "it has nothing to draw"

const _NATIVE_CLASSES: Dictionary[String, String] = {
	"GPUParticles3D": "it is particles",
	"CPUParticles3D": "it is particles",
	"Label3D": "it is text",
	"AnimatedSprite3D": "its picture keeps changing",
	"SoftBody3D": "it keeps changing shape",
}
const _LEARNED := "a look learns its effect from the game's pictures"
## Visual nodes that are not geometry, and the verdict on each while it is seen.
const _OTHER_CLASSES: Dictionary[String, Array] = {
	"DirectionalLight3D": [EXPORTED, "as the sun"],
	"Light3D": [EXPORTED, "as a lamp"],
	"Decal": [EXPORTED, "as a decal"],
	"ReflectionProbe": [SKIPPED, _LEARNED],
	"VoxelGI": [SKIPPED, _LEARNED],
	"LightmapGI": [SKIPPED, _LEARNED],
	"FogVolume": [SKIPPED, "the state has no volumetric fog"],
}

var _kinds: ScKinds
var _effects: ScEffects


## {path, type, fate, reason} for each node under `root` that is drawn or gives light, as a camera
## that sees every layer would find it. Paths are from `root`, which need not be in a tree.
static func survey(root: Node) -> Array[Dictionary]:
	var fates := new(ScKinds.new())
	return list(root, fates.judge.bind(EVERY_LAYER))


## The same list, with verdicts from `judge_node`.
static func list(root: Node, judge_node: Callable) -> Array[Dictionary]:
	var rows: Array[Dictionary] = []
	var world: World3D = root.find_world_3d() if root is Viewport else null
	var stack: Array[Array] = [[root, false]]
	while stack:
		var node: Node = stack[-1][0]
		var is_apart: bool = stack.pop_back()[1]
		if node is Viewport and node != root:
			is_apart = is_apart or node.own_world_3d or node.world_3d not in [null, world]
		if is_geometry(node) or _OTHER_CLASSES.keys().any(node.is_class):
			var row := {"path": String(root.get_path_to(node)), "type": node.get_class()}
			var apart := verdict(NATIVE, "it is in a viewport with a world of its own")
			rows.append(row.merged(apart if is_apart else judge_node.call(node)))
		var children := node.get_children()
		children.reverse()
		for child in children:
			stack.append([child, is_apart])
	return rows


static func verdict(fate: String, reason: String) -> Dictionary:
	return {"fate": fate, "reason": reason}


## GridMap and CSG are in modules that a custom build may lack, so their names are not types here.
## An extension's own VisualInstance3D may draw anything.
static func is_geometry(node: Node) -> bool:
	if node is GeometryInstance3D or node.is_class("GridMap"):
		return true
	if node is not VisualInstance3D:
		return false
	var type := node.get_class()
	return type == "VisualInstance3D" or ClassDB.class_get_api_type(type) == ClassDB.API_EXTENSION


## A GridMap is always on the first.
static func layers_of(node: Node3D) -> int:
	return node.layers if node is VisualInstance3D else 1


## The one mesh that a node draws, or null.
static func mesh_of(node: Node3D) -> Mesh:
	if node is MeshInstance3D:
		return node.mesh
	if node is MultiMeshInstance3D:
		return node.multimesh.mesh if node.multimesh else null
	if node.is_class("CSGShape3D") and node.is_root_shape() and node.get_meshes():
		return node.get_meshes()[1]
	return null


## As `is_visible_in_tree`, which is only right inside one.
static func _is_visible(node: Node3D) -> bool:
	if node.is_inside_tree():
		return node.is_visible_in_tree()
	while node and node.visible:
		node = node.get_parent() as Node3D
	return node == null


static func _absence(node: Node3D, cull_mask: int) -> String:
	if not _is_visible(node):
		return "it is hidden"
	if layers_of(node) & cull_mask == 0:
		return UNSEEN
	if node.get(&"cast_shadow") == GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY:
		return "it only casts a shadow"
	return ""


static func _judge_other(node: Node3D) -> Dictionary:
	if node is Light3D and node.editor_only:
		return verdict(SKIPPED, "it shines only in the editor")
	if node is Light3D and node.light_negative:
		return verdict(SKIPPED, "the state has no negative light")
	if node is DirectionalLight3D and node.sky_mode == DirectionalLight3D.SKY_MODE_SKY_ONLY:
		return verdict(SKIPPED, "it lights only the sky")
	var found: Array = _OTHER_CLASSES[_OTHER_CLASSES.keys().filter(node.is_class)[0]]
	return verdict(found[0], found[1])


## Why the state cannot describe a node at all, or nothing.
static func _obstacle(node: Node3D) -> String:
	if node is MeshInstance3D and node.mesh is ImmediateMesh:
		return "it is an ImmediateMesh, which is drawn anew each frame"
	if node is MultiMeshInstance3D and node.multimesh:
		if node.multimesh.instance_count > MULTIMESH_INSTANCES:
			return "it has over %d instances" % MULTIMESH_INSTANCES
		if (
			node.multimesh.instance_count
			and node.multimesh.transform_format == MultiMesh.TRANSFORM_2D
		):
			return "its instances have 2D transforms"
	for type in _NATIVE_CLASSES:
		if node.is_class(type):
			return _NATIVE_CLASSES[type]
	var has_mesh := node is MeshInstance3D or node is MultiMeshInstance3D or node is Sprite3D
	return "" if has_mesh or node.is_class("CSGShape3D") else "it draws in a way of its own"


func _init(kinds: ScKinds) -> void:
	_kinds = kinds
	_effects = ScEffects.new(kinds)


func judge(node: Node3D, cull_mask: int) -> Dictionary:
	if (
		node.is_class("CSGShape3D")
		and node.get_parent()
		and node.get_parent().is_class("CSGShape3D")
	):
		var whole: String = judge(node.get_parent(), cull_mask).fate if node.visible else SKIPPED
		return verdict(whole, "it is a piece of its parent's shape")
	var wish := ScMarks.fate_of(node) if is_geometry(node) else ""
	var absence := "it is marked to be left out" if wish == SKIPPED else _absence(node, cull_mask)
	if absence:
		return verdict(SKIPPED, absence)
	if not is_geometry(node):
		return _judge_other(node)
	if node.is_class("GridMap"):
		if node.mesh_library == null or node.get_used_cells().is_empty():
			return verdict(SKIPPED, EMPTY)
		var note := ", since a GridMap cannot be kept native" if wish == NATIVE else ""
		return verdict(EXPORTED, "as a part for each cell" + note)
	var obstacle := "it is marked to stay native" if wish == NATIVE else _obstacle(node)
	return verdict(NATIVE, obstacle) if obstacle else _judge_mesh(node, wish == EXPORTED)


func _judge_mesh(node: GeometryInstance3D, is_forced: bool) -> Dictionary:
	var mesh := mesh_of(node)
	var is_empty := mesh == null or mesh.get_surface_count() == 0
	if node is Sprite3D:
		is_empty = node.texture == null
	elif node is MultiMeshInstance3D and not is_empty:
		is_empty = node.multimesh.instance_count == 0 or node.multimesh.visible_instance_count == 0
	elif mesh == null and node.is_class("CSGShape3D") and not node.is_inside_tree():
		return verdict(EXPORTED, "as a part")  # Its mesh is made once it is in a tree.
	if is_empty:
		return verdict(SKIPPED, EMPTY)
	if is_forced:
		return verdict(EXPORTED, "it is marked to be exported")
	var effect := ScEffects.of_weapon(node)
	if node.transparency > 1.0 - ScMaterials.SOLID_ALPHA:
		effect = "it is seen through"
	if node is Sprite3D and effect.is_empty():
		effect = _effects.of_sprite(node)
	if effect or node is Sprite3D:
		return verdict(NATIVE, effect) if effect else verdict(EXPORTED, "as a flat part")
	return _judge_surfaces(node, mesh)


## A node is drawn whole by one side or the other, so the greater share of its area decides.
func _judge_surfaces(node: GeometryInstance3D, mesh: Mesh) -> Dictionary:
	var reasons := _effects.of_surfaces(node, mesh)
	var effects := reasons.filter(func(reason: String) -> bool: return reason != "")
	if (
		effects.size() == reasons.size()
		or (effects and _kinds.shape_of(mesh).share_of(reasons) > 0.5)
	):
		return verdict(NATIVE, effects[0])
	var shape := _kinds.shape_of(mesh)
	if shape.triangle_count > ScShape.PROXY_TRIANGLES:
		if shape.needs_proxy(node.basis.get_scale(), ScKinds.GROUND_METRES):
			return verdict(NATIVE, "it is a level of over %d triangles" % ScShape.PROXY_TRIANGLES)
	var reason := "as a part"
	if node is MultiMeshInstance3D:
		reason += " for each instance"
	elif shape.mesh_from_joint_box:
		reason += " for each bone"
	if effects:
		reason += ", and solid throughout, though in places " + effects[0]
	return verdict(EXPORTED, reason)
