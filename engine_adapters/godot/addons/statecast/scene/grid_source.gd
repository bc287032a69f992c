extends "batch_source.gd"
## A GridMap: a part for each cell.

var _cells := PackedInt32Array()
var _meshes: Array[Resource] = []


func signature() -> Array:
	var made := [node.mesh_library, node.cell_size, node.cell_scale]
	made.append_array([node.cell_center_x, node.cell_center_y, node.cell_center_z])
	for mesh: Mesh in _meshes:
		for surface in mesh.get_surface_count():
			_note_material(made, mesh.surface_get_material(surface))
	return made


func resources() -> Array[Resource]:
	var library: Array[Resource] = []
	if node.mesh_library:
		library.append(node.mesh_library)
	return library + _meshes


## The form that a grid is saved in is by far the cheapest to read: three integers a cell.
func reread() -> int:
	var cells: PackedInt32Array = node.get(&"data").cells
	if cells != _cells:
		_cells = cells
		expire()
	return cells.size() / 3


func describe(kinds: ScKinds) -> Array[ScPart]:
	_cells = node.get(&"data").cells
	# A cell keeps its id through an edit to another, or it would seem to have jumped.
	var ids: Dictionary[Transform3D, int] = {}
	for part in parts:
		ids[part.node_from_mesh] = part.id
	var made: Array[ScPart] = []
	var first: Dictionary[Mesh, ScPart] = {}
	var placements: Array = node.get_meshes()
	for index in range(0, placements.size(), 2):
		var part := ScPart.new()
		part.node_from_mesh = placements[index]
		part.mesh = placements[index + 1]
		if part.mesh.get_surface_count() == 0:
			continue
		if not first.has(part.mesh):
			first[part.mesh] = part
			var appearance := kinds.appearance_of(node, part.mesh)
			part.kind = kinds.of_mesh(
				appearance, node.global_basis * part.node_from_mesh.basis, true
			)
			part.mesh_from_box = kinds.shape_of(part.mesh).mesh_from_box
			part.color = kinds.own_color(part.kind, appearance.color)
		var alike := first[part.mesh]
		part.kind = alike.kind
		part.mesh_from_box = alike.mesh_from_box
		part.color = alike.color
		part.id = ids.get(part.node_from_mesh, 0)
		ids.erase(part.node_from_mesh)
		made.append(part)
	_meshes.assign(first.keys())
	return made
