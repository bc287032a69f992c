extends RefCounted
## Digests of what meshes, materials and textures hold, which are the same in every run.
##
## Instance ids last for one run, and things made in code have no path, so only contents will do.
## A resource keeps its first digest: a material that flashes red does not become another kind.

const _IGNORED: Array[String] = ["resource_name", "resource_path", "resource_local_to_scene"]
const _REMEMBERED := 16_384

var _digests: Dictionary[int, String] = {}


static func of_value(value: Variant) -> String:
	var context := HashingContext.new()
	context.start(HashingContext.HASH_MD5)
	context.update(var_to_bytes(value))
	return context.finish().hex_encode().left(16)


func of_resource(resource: Resource) -> String:
	if resource == null:
		return ""
	var id := resource.get_instance_id()
	if not _digests.has(id):
		if _digests.size() > _REMEMBERED:
			_digests.clear()
		_digests[id] = ""  # Ends the walk, should a resource contain itself.
		_digests[id] = of_value(_contents(resource))
	return _digests[id]


func _contents(resource: Resource) -> Array:
	var type := resource.get_class()
	var is_file := resource.resource_path.begins_with("res://") and not resource.is_built_in()
	if is_file and (resource is Texture or resource is Script):
		return [resource.resource_path]
	# Defaults are left out, so that a property added by a later Godot changes nothing.
	var contents: Array = [type]
	for property in resource.get_property_list():
		var key: String = property.name
		if property.usage & PROPERTY_USAGE_STORAGE and key not in _IGNORED:
			var value: Variant = resource.get(key)
			var default: Variant = ClassDB.class_get_property_default_value(type, key)
			if not key.begins_with("metadata/") and not is_same(value, default):
				contents.append([key, _plain(value)])
	return contents


func _plain(value: Variant) -> Variant:
	if typeof(value) == TYPE_OBJECT:
		return of_resource(value as Resource)
	if value is Array:
		return value.map(_plain)
	return value
