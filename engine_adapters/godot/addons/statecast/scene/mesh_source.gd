extends "source.gd"
## A MeshInstance3D or the root of a CSG tree: one part, or one for each bone if it is skinned.

const ScFloats := preload("../wire/floats.gd")
const ScMaterials := preload("materials.gd")
const ScPalette := preload("palette.gd")

var _skin: SkinReference
var _skeleton: Skeleton3D
## The first material and its colour when first seen, to tell when the game recolours it.
var _first_material: Material
var _first_tint: Color


func signature(kinds: ScKinds) -> Array:
	var mesh := _mesh()
	if mesh == null:
		return []
	var materials := ScMaterials.of(node, mesh)
	var tint: Variant = materials[0].get(&"albedo_color") if materials[0] else null
	var look := [materials, tint, node.material_overlay, node.cast_shadow]
	return [kinds.shape_of(mesh), look, _skin_reference()]


func describe(kinds: ScKinds) -> Array[ScPart]:
	var mesh := _mesh()
	if mesh == null:
		return []
	var appearance := ScKinds.ScAppearance.new()
	appearance.mesh = mesh
	appearance.materials = ScMaterials.of(node, mesh)
	appearance.overlay = node.material_overlay
	appearance.label = mesh.resource_name if mesh.resource_name else String(node.name)
	appearance.casts_shadow = node.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_OFF

	var made := _describe_bones(kinds, appearance)
	if made.is_empty():
		var whole := ScPart.new()
		whole.kind = kinds.of_mesh(appearance, node.global_basis.get_scale())
		whole.mesh_from_box = kinds.shape_of(mesh).mesh_from_box
		made.append(whole)
	var color := _recolored(kinds, appearance)
	for part in made:
		part.mesh = mesh
		part.color = color
	return made


func node_from_mesh(part: ScPart) -> Transform3D:
	if part.joint < 0:
		return Transform3D.IDENTITY
	# The matrix that the renderer skins with, so modifiers and ragdolls are included.
	var skeleton := _skin.get_skeleton()
	if part.joint >= RenderingServer.skeleton_get_bone_count(skeleton):
		return Transform3D.IDENTITY  # The skeleton has not had its first update.
	return RenderingServer.skeleton_bone_get_transform(skeleton, part.joint)


func _mesh() -> Mesh:
	var mesh: Mesh = null
	if node is MeshInstance3D:
		mesh = node.mesh
	elif node.is_root_shape() and node.get_meshes():
		mesh = node.get_meshes()[1]
	return mesh if mesh and mesh is not ImmediateMesh and mesh.get_surface_count() > 0 else null


func _skin_reference() -> SkinReference:
	return node.get_skin_reference() if node is MeshInstance3D else null


func _describe_bones(kinds: ScKinds, appearance: ScKinds.ScAppearance) -> Array[ScPart]:
	var made: Array[ScPart] = []
	if is_instance_valid(_skeleton):
		_skeleton.skeleton_updated.disconnect(_on_skeleton_updated)
	_skin = _skin_reference()
	_skeleton = node.get_node_or_null(node.skeleton) as Skeleton3D if _skin else null
	if _skeleton == null:
		return made
	_skeleton.skeleton_updated.connect(_on_skeleton_updated)
	var skin := _skin.get_skin()
	var boxes := kinds.shape_of(appearance.mesh).mesh_from_joint_box
	for joint in boxes:
		if joint < skin.get_bind_count():
			var bone_name := skin.get_bind_name(joint)
			var bone := _skeleton.find_bone(bone_name) if bone_name else skin.get_bind_bone(joint)
			if bone >= 0 and bone < _skeleton.get_bone_count():
				var part := ScPart.new()
				part.kind = kinds.of_bone(appearance, _skeleton.get_bone_name(bone))
				part.mesh_from_box = boxes[joint]
				part.joint = joint
				part.bone = bone + 1
				made.append(part)
	return made


## The part's own colour if the game has changed its material's, and else nothing.
func _recolored(kinds: ScKinds, appearance: ScKinds.ScAppearance) -> PackedFloat32Array:
	var tint := ScPalette.tint_of(appearance.materials[0])
	if appearance.materials[0] != _first_material:
		_first_material = appearance.materials[0]
		_first_tint = tint
	if _first_material == null or tint == _first_tint:
		return PackedFloat32Array()
	return ScFloats.of_color(kinds.palette.of_mesh(appearance.mesh, appearance.materials))


func _on_skeleton_updated() -> void:
	moved.emit(self)
