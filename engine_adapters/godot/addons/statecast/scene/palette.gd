@tool
extends RefCounted
## Base colours, in linear RGB: what a mesh looks like from too far away to see its texture.

const ScMaterials := preload("materials.gd")
const ScShape := preload("shape.gd")

const _THUMBNAIL_SIDE := 128
const _SAMPLES := 96
const _REMEMBERED := 256
const _ALPHA_SAMPLES_A_SIDE := 32
## Godot's colour for a surface with no material.
const _PLAIN := Color(0.6, 0.6, 0.6)

var _thumbnails: Dictionary[int, Image] = {}
var _softness: Dictionary[int, float] = {}


## The colour that a material multiplies its texture by.
static func tint_of(material: Material) -> Color:
	var tint: Variant = _albedo_setting(material, &"albedo_color", TYPE_COLOR)
	if tint == null:
		return Color.WHITE if _albedo_setting(material, &"albedo_texture", TYPE_OBJECT) else _PLAIN
	return tint.srgb_to_linear()


## A shader has no standard name for its albedo, so the first likely uniform is taken.
static func _albedo_setting(material: Material, property: StringName, type: int) -> Variant:
	if material is BaseMaterial3D:
		return material.get(property)
	if material is ShaderMaterial and material.shader:
		for uniform: Dictionary in material.shader.get_shader_uniform_list():
			var key: String = uniform.name.to_lower()
			if uniform.type == type and ("albedo" in key or "color" in key or "diffuse" in key):
				return material.get_shader_parameter(uniform.name)
	return null


## The mean over a mesh's area, from `sums_over` it and its materials' present tints.
static func mean(sums: PackedColorArray, materials: Array[Material]) -> Color:
	var sum := Color(0.0, 0.0, 0.0, 0.0)
	for surface in materials.size():
		sum += sums[surface] * Color(tint_of(materials[surface]), 1.0)
	return sum / sum.a if sum.a > 0.0 else _PLAIN


## For each surface, the sum of untinted colour times area, with the area in alpha. Textures are
## read where the mesh uses them: many are atlases.
func sums_over(mesh: Mesh, materials: Array[Material]) -> PackedColorArray:
	var sums := PackedColorArray()
	for surface in materials.size():
		var arrays := ScShape.triangles_of(mesh, surface)
		sums.append(_sum_over_surface(arrays, materials[surface]) if arrays else Color(0, 0, 0, 0))
	return sums


## Whether a material's texture does cut holes in its surface, as in leaves.
func cuts_holes(material: Material) -> bool:
	if material is ShaderMaterial or not ScMaterials.has_holes(material):
		return ScMaterials.has_holes(material)
	var image := _thumbnail(material.albedo_texture)
	return image == null or image.detect_alpha() != Image.ALPHA_NONE


## How much of what a texture covers is seen through: near 0 for a leaf, near 1 for smoke.
func softness_of(texture: Texture2D) -> float:
	var image := _thumbnail(texture)
	if image == null:
		return 0.0
	if not _softness.has(texture.get_instance_id()):
		var covered := 0
		var soft := 0
		for y in _ALPHA_SAMPLES_A_SIDE:
			for x in _ALPHA_SAMPLES_A_SIDE:
				var alpha := (
					image.get_pixelv(Vector2i(x, y) * image.get_size() / _ALPHA_SAMPLES_A_SIDE).a
				)
				covered += int(alpha > 0.02)
				soft += int(alpha > 0.02 and alpha < ScMaterials.SOLID_ALPHA)
		_softness[texture.get_instance_id()] = float(soft) / maxi(covered, 1)
	return _softness[texture.get_instance_id()]


func of_texture(texture: Texture2D) -> Color:
	var image := _thumbnail(texture)
	if image == null:
		return _PLAIN
	image = image.duplicate()
	image.resize(1, 1, Image.INTERPOLATE_TRILINEAR)
	return image.get_pixel(0, 0).srgb_to_linear()


func _sum_over_surface(arrays: Array, material: Material) -> Color:
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var indices: PackedInt32Array = arrays[Mesh.ARRAY_INDEX]
	var uvs: Variant = arrays[Mesh.ARRAY_TEX_UV]
	var image := _thumbnail(_albedo_setting(material, &"albedo_texture", TYPE_OBJECT) as Texture2D)
	var standard := material as BaseMaterial3D
	var is_painted: bool = (
		standard and standard.vertex_color_use_as_albedo and arrays[Mesh.ARRAY_COLOR]
	)
	var stride := 1 + indices.size() / 3 / _SAMPLES
	var samples_each := maxi(1, _SAMPLES * 3 / maxi(3, indices.size()))
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var sum := Color(0.0, 0.0, 0.0, 0.0)
	for at in range(0, indices.size() - 2, 3 * stride):
		var a := indices[at]
		var b := indices[at + 1]
		var c := indices[at + 2]
		var area := (vertices[b] - vertices[a]).cross(vertices[c] - vertices[a]).length()
		for sample in samples_each:
			var color := Color.WHITE
			if image:
				var uv := Vector2(random.randf(), random.randf())
				if uvs and not (standard and standard.uv1_triplanar):
					uv = uvs[a].lerp(uvs[b].lerp(uvs[c], uv.x), sqrt(uv.y))
					if standard:
						uv *= Vector2(standard.uv1_scale.x, standard.uv1_scale.y)
						uv += Vector2(standard.uv1_offset.x, standard.uv1_offset.y)
				var pixel := Vector2i(uv.posmod(1.0) * Vector2(image.get_size()))
				color = (
					image.get_pixelv(pixel.min(image.get_size() - Vector2i.ONE)).srgb_to_linear()
				)
			if is_painted:
				var paint: Color = arrays[Mesh.ARRAY_COLOR][a]
				color *= paint.srgb_to_linear() if standard.vertex_color_is_srgb else paint
			sum += Color(color, 1.0) * (area * stride / samples_each)
	return sum


func _thumbnail(texture: Texture2D) -> Image:
	if texture == null or texture is ViewportTexture:
		return null
	var id := texture.get_instance_id()
	if not _thumbnails.has(id):
		var image := texture.get_image()
		if image == null or image.is_empty():
			return null
		image = image.duplicate()
		if image.is_compressed() and image.decompress() != OK:
			return null
		image.clear_mipmaps()
		var size := image.get_size().mini(_THUMBNAIL_SIDE)
		image.resize(size.x, size.y, Image.INTERPOLATE_NEAREST)
		if _thumbnails.size() > _REMEMBERED:
			_thumbnails.clear()
			_softness.clear()
		_thumbnails[id] = image
	return _thumbnails[id]
