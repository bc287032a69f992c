extends "source.gd"
## A GridMap or a MultiMeshInstance3D: a part for each cell or instance.

const ScMaterials := preload("materials.gd")

## A larger MultiMesh is taken for an effect, such as grass, and is not tracked.
const MULTIMESH_INSTANCES := 4096

## Looking for a changed cell means reading them all, so it is done once in this many frames.
const _REREAD_FRAMES := 30

var _signature := []
var _read_at := -_REREAD_FRAMES


func signature(_kinds: ScKinds) -> Array:
	if Engine.get_process_frames() - _read_at >= _REREAD_FRAMES:
		_read_at = Engine.get_process_frames()
		_signature = [_placements().hash(), node.get(&"material_override")]
	return _signature


## Makes the next `signature` read the cells, however lately they were read.
func expire() -> void:
	_read_at = -_REREAD_FRAMES


func describe(kinds: ScKinds) -> Array[ScPart]:
	var made: Array[ScPart] = []
	var placements := _placements()
	var node_scale := node.global_basis.get_scale()
	var is_grid := node is not MultiMeshInstance3D
	var kind_of_mesh: Dictionary[Mesh, int] = {}
	for index in range(0, placements.size(), 2):
		var part := ScPart.new()
		part.node_from_mesh = placements[index]
		part.mesh = placements[index + 1]
		if part.mesh.get_surface_count() == 0:
			continue
		if not kind_of_mesh.has(part.mesh):
			var mesh_scale := node_scale * part.node_from_mesh.basis.get_scale()
			kind_of_mesh[part.mesh] = kinds.of_mesh(_appearance(part.mesh), mesh_scale, is_grid)
		part.kind = kind_of_mesh[part.mesh]
		part.mesh_from_box = kinds.shape_of(part.mesh).mesh_from_box
		made.append(part)
	return made


func _appearance(mesh: Mesh) -> ScKinds.ScAppearance:
	var appearance := ScKinds.ScAppearance.new()
	appearance.mesh = mesh
	appearance.materials = ScMaterials.of(node, mesh)
	appearance.label = mesh.resource_name if mesh.resource_name else String(node.name)
	if node is GeometryInstance3D:
		appearance.casts_shadow = node.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	return appearance


## A transform, then a mesh, for each piece.
func _placements() -> Array:
	if node is not MultiMeshInstance3D:
		return node.get_meshes()
	var placements := []
	var batch: MultiMesh = node.multimesh
	if batch and batch.mesh and batch.transform_format == MultiMesh.TRANSFORM_3D:
		var count := batch.visible_instance_count
		if batch.instance_count <= MULTIMESH_INSTANCES:
			for index in count if count >= 0 else batch.instance_count:
				placements.append_array([batch.get_instance_transform(index), batch.mesh])
	return placements
