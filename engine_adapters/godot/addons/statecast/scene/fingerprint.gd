@tool
extends RefCounted
## Digests of what meshes, materials and textures hold, which are the same in every run.
##
## Instance ids last for one run, and things made in code have no path, so only contents will do.
## A resource keeps its first digest: a material that flashes red does not become another kind.
## Only another albedo texture makes a material a new one.

const _IGNORED: Array[String] = ["resource_name", "resource_path", "resource_local_to_scene"]
const _REMEMBERED := 16_384

var _digests: Dictionary[Variant, String] = {}
var _first_tints: Dictionary[int, Color] = {}
## For each digest, the texture files that went into it.
var _files: Dictionary[String, PackedStringArray] = {}
var _file_digests: Dictionary[String, String] = {}


static func of_value(value: Variant) -> String:
	var context := HashingContext.new()
	context.start(HashingContext.HASH_MD5)
	context.update(var_to_bytes(value))
	return context.finish().hex_encode().left(16)


func of_resource(resource: Resource, without_tint := false) -> String:
	if resource == null:
		return ""
	var id: Variant = resource.get_instance_id()
	if resource is BaseMaterial3D:
		var texture: Texture2D = resource.albedo_texture
		id = [id, texture.get_instance_id() if texture else 0, without_tint]
	if not _digests.has(id):
		if _digests.size() > _REMEMBERED:
			_digests.clear()
			_first_tints.clear()
			_files.clear()
		_digests[id] = ""  # Ends the walk, should a resource contain itself.
		var files := PackedStringArray()
		var digest := of_value(_contents(resource, without_tint, files))
		_digests[id] = digest
		_files[digest] = files
	return _digests[id]


## The digest of each of a mesh's materials. A part has one colour, which can stand for a tint that
## they all share, so that is left out. Tints that differ are the pattern on the mesh, and count.
func of_materials(materials: Array[Material]) -> PackedStringArray:
	var tints := {}
	for material in materials:
		var tint := Color.WHITE
		if material is BaseMaterial3D:
			tint = _first_tints.get_or_add(material.get_instance_id(), material.albedo_color)
		tints[Color(tint, 1.0)] = true
	var digests := PackedStringArray()
	for material in materials:
		digests.append(of_resource(material, tints.size() == 1))
	return digests


## A digest of the texture files behind `digests`, or nothing if there are none.
##
## Keys know such a file by its path alone: an exported pack holds only its imported form, which
## differs between platforms and import settings.
func revision_of(digests: PackedStringArray) -> String:
	var contents := PackedStringArray()
	for digest in digests:
		for path: String in _files.get(digest, []):
			if not _file_digests.has(path):
				_file_digests[path] = (
					FileAccess.get_md5(path) if FileAccess.file_exists(path) else ""
				)
			if _file_digests[path]:
				contents.append(_file_digests[path])
	return of_value(contents) if contents else ""


func _contents(resource: Resource, without_tint: bool, files: PackedStringArray) -> Array:
	var type := resource.get_class()
	var is_file := resource.resource_path.begins_with("res://") and not resource.is_built_in()
	if is_file and resource is Texture:
		files.append(resource.resource_path)
	if is_file and (resource is Texture or resource is Script):
		return [resource.resource_path]
	# Defaults are left out, so that a property added by a later Godot changes nothing.
	var contents: Array = [type]
	for property in resource.get_property_list():
		var key: String = property.name
		if property.usage & PROPERTY_USAGE_STORAGE and key not in _IGNORED:
			var value: Variant = resource.get(key)
			var default: Variant = ClassDB.class_get_property_default_value(type, key)
			var is_left_out := (
				key.begins_with("metadata/") or (without_tint and key == "albedo_color")
			)
			if not is_left_out and not is_same(value, default):
				contents.append([key, _plain(value, files)])
	return contents


func _plain(value: Variant, files: PackedStringArray) -> Variant:
	if typeof(value) == TYPE_OBJECT:
		var digest := of_resource(value as Resource)
		files.append_array(_files.get(digest, PackedStringArray()))
		return digest
	if value is Array:
		return value.map(_plain.bind(files))
	return value
