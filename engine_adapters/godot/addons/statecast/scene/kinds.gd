extends RefCounted
## The table of kinds: one for each mesh with its materials, and for each bone of a skinned one.

const ScFingerprint := preload("fingerprint.gd")
const ScFloats := preload("../wire/floats.gd")
const ScMaterials := preload("materials.gd")
const ScPalette := preload("palette.gd")
const ScShape := preload("shape.gd")

## A mesh that is longer on two axes is ground. The tiles of a grid join up, so smaller ones are.
const _GROUND_METRES := 8.0
const _TILE_METRES := 4.0
const _REMEMBERED := 16_384

var fingerprint := ScFingerprint.new()
var palette := ScPalette.new()

var _shapes: Dictionary[int, ScShape] = {}
var _ids: Dictionary[String, int] = {}
var _colors: Dictionary[String, PackedFloat32Array] = {}
var _unsent: Array[Dictionary] = []


## What a part looks like, before it is told apart by bone.
class ScAppearance:
	var mesh: Mesh
	var materials: Array[Material]
	var overlay: Material
	var label: String
	var casts_shadow := true


func shape_of(mesh: Mesh) -> ScShape:
	var id := mesh.get_instance_id()
	if not (_shapes.has(id) and _shapes[id].is_current):
		if _shapes.size() > _REMEMBERED:
			_shapes.clear()
		_shapes[id] = ScShape.new(mesh)
	return _shapes[id]


## The handle of a rigid mesh's kind, when it is drawn at `scale`.
func of_mesh(appearance: ScAppearance, scale: Vector3, is_tile := false) -> int:
	var has_proxy := shape_of(appearance.mesh).needs_proxy(
		scale, _TILE_METRES if is_tile else _GROUND_METRES
	)
	return _find(appearance, "", has_proxy and not appearance.materials.any(ScMaterials.has_holes))


func of_bone(appearance: ScAppearance, bone: String) -> int:
	return _find(appearance, bone, false)


func count() -> int:
	return _ids.size()


## The wire's `Kind`s that have appeared since the last call.
func take_unsent() -> Array[Dictionary]:
	var unsent := _unsent
	_unsent = []
	return unsent


## Every handle given so far stops being valid.
func forget() -> void:
	_ids.clear()
	_colors.clear()
	_unsent.clear()


func _find(appearance: ScAppearance, bone: String, has_proxy: bool) -> int:
	var shape := shape_of(appearance.mesh)
	var surfaces := shape.digest + fingerprint.of_resource(appearance.overlay)
	for material in appearance.materials:
		surfaces += "/" + fingerprint.of_resource(material)
	var key := ScFingerprint.of_value([surfaces, bone, has_proxy, appearance.casts_shadow])
	if _ids.has(key):
		return _ids[key]

	if not _colors.has(surfaces):
		_colors[surfaces] = ScFloats.of_color(
			palette.of_mesh(appearance.mesh, appearance.materials)
		)
	_ids[key] = _ids.size() + 1
	var label := appearance.label + ("/" + bone if bone else "")
	var kind := {
		"id": _ids[key],
		"key": key,
		"color": _colors[surfaces],
		"shadowless":
		not appearance.casts_shadow or appearance.materials.all(ScMaterials.is_blended),
		"label": label.left(60),
	}
	var fade := ScMaterials.fade_of(appearance.materials)
	if fade:
		kind.fade = fade
	if has_proxy:
		kind.proxy = shape.proxy(appearance.mesh)
		kind.proxy.one_sided = appearance.materials.all(ScMaterials.culls_back)
	_unsent.append(kind)
	return _ids[key]
