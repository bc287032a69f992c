extends "batch_source.gd"
## A MultiMeshInstance3D: a part for each instance.

const ScMaterials := preload("materials.gd")

## Buffers are compared in runs of this many instances, so that a script reads only those edited.
const _RUN := 64

var _buffer := PackedFloat32Array()
var _stride := 12
## The material that takes its albedo from the instances' colours, if one does.
var _painted: BaseMaterial3D


func signature() -> Array:
	var made := _settings_of(node)
	var batch: MultiMesh = node.multimesh
	made.append(batch)
	if batch and batch.mesh:
		made.append_array([batch.mesh, batch.instance_count, batch.visible_instance_count])
		for material in ScMaterials.of(node, batch.mesh):
			_note_material(made, material)
	return made


func resources() -> Array[Resource]:
	if node.multimesh == null or node.multimesh.mesh == null:
		return []
	return [node.multimesh.mesh]


func reread() -> int:
	if signature() != described:
		expire()
		return 0
	if parts.is_empty():
		return 0
	var buffer: PackedFloat32Array = node.multimesh.buffer
	if buffer.size() != _buffer.size():
		expire()
	elif buffer != _buffer:
		for first in range(0, parts.size(), _RUN):
			var from := first * _stride
			if (
				buffer.slice(from, from + _RUN * _stride)
				!= _buffer.slice(from, from + _RUN * _stride)
			):
				_reread_run(buffer, first)
		_buffer = buffer
		moved.emit(self)
	return parts.size()


func describe(kinds: ScKinds) -> Array[ScPart]:
	var batch: MultiMesh = node.multimesh
	batch.get_instance_transform(0)  # From now on the renderer keeps a copy that is cheap to read.
	_buffer = batch.buffer
	_stride = 12 + 4 * int(batch.use_colors) + 4 * int(batch.use_custom_data)
	_stirred = []
	var count := _buffer.size() / _stride
	if batch.visible_instance_count >= 0:
		count = mini(count, batch.visible_instance_count)
	var appearance := kinds.appearance_of(node, batch.mesh)
	_painted = appearance.materials[0] as BaseMaterial3D
	if not (batch.use_colors and _painted and _painted.vertex_color_use_as_albedo):
		_painted = null

	var made: Array[ScPart] = []
	var largest := Basis.from_scale(Vector3.ZERO)
	for index in count:
		made.append(ScPart.new())
		made[-1].node_from_mesh = _transform_at(_buffer, index * _stride)
		if made[-1].node_from_mesh.basis.get_scale().length() > largest.get_scale().length():
			largest = made[-1].node_from_mesh.basis
	var kind := kinds.of_mesh(appearance, node.global_basis * largest)
	var mesh_from_box := kinds.shape_of(batch.mesh).mesh_from_box
	var color := kinds.own_color(kind, appearance.color)
	for index in count:
		made[index].mesh = batch.mesh
		made[index].kind = kind
		made[index].mesh_from_box = mesh_from_box
		made[index].color = color
		if _painted:
			var paint := _color_at(_buffer, index * _stride + 12)
			paint = paint.srgb_to_linear() if _painted.vertex_color_is_srgb else paint
			made[index].color = kinds.own_color(kind, appearance.color * paint)
	return _inherit_ids(made)


## With the instance's colour and custom data, which a plain mesh would lose.
func copy_of(part: ScPart) -> Resource:
	if _stride == 12:
		return part.mesh
	var copy := MultiMesh.new()
	copy.transform_format = MultiMesh.TRANSFORM_3D
	copy.use_colors = node.multimesh.use_colors
	copy.use_custom_data = node.multimesh.use_custom_data
	copy.mesh = part.mesh
	copy.instance_count = 1
	var at := parts.find(part) * _stride
	copy.buffer = _buffer.slice(at, at + _stride)
	copy.set_instance_transform(0, Transform3D.IDENTITY)
	return copy


static func _transform_at(floats: PackedFloat32Array, at: int) -> Transform3D:
	return Transform3D(
		Vector3(floats[at], floats[at + 4], floats[at + 8]),
		Vector3(floats[at + 1], floats[at + 5], floats[at + 9]),
		Vector3(floats[at + 2], floats[at + 6], floats[at + 10]),
		Vector3(floats[at + 3], floats[at + 7], floats[at + 11])
	)


static func _color_at(floats: PackedFloat32Array, at: int) -> Color:
	return Color(floats[at], floats[at + 1], floats[at + 2], floats[at + 3])


func _reread_run(buffer: PackedFloat32Array, first: int) -> void:
	for index in range(first, mini(first + _RUN, parts.size())):
		var at := index * _stride
		parts[index].node_from_mesh = _transform_at(buffer, at)
		_stirred.append(parts[index])
		if _painted and described and _color_at(buffer, at + 12) != _color_at(_buffer, at + 12):
			expire()
