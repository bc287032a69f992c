extends "source.gd"
## A Sprite3D that stands still in its node's space: one flat part.

var _mesh: ArrayMesh
var _layout := []


func signature() -> Array:
	var sprite := node as Sprite3D
	var made := _settings_of(sprite)
	made.append_array([sprite.modulate, sprite.billboard, sprite.no_depth_test, sprite.fixed_size])
	return made + _layout_of(sprite)


func describe(kinds: ScKinds) -> Array[ScPart]:
	var sprite := node as Sprite3D
	if _layout != _layout_of(sprite):
		_layout = _layout_of(sprite)
		_mesh = _quad_of(sprite)
	if _mesh == null:
		return []
	_mesh.surface_get_material(0).albedo_color = sprite.modulate
	var appearance := kinds.appearance_of(sprite, _mesh)
	var part := ScPart.new()
	part.mesh = _mesh
	part.kind = kinds.of_mesh(appearance, sprite.global_basis)
	part.mesh_from_box = kinds.shape_of(_mesh).mesh_from_box
	part.color = kinds.own_color(part.kind, appearance.color)
	return _inherit_ids([part])


func is_rigid() -> bool:
	return true


static func _layout_of(sprite: Sprite3D) -> Array:
	return [
		sprite.texture,
		sprite.get_aabb(),
		sprite.get_base(),
		sprite.region_rect,
		sprite.frame,
		sprite.hframes * sprite.vframes,
		[sprite.flip_h, sprite.flip_v, sprite.shaded, sprite.double_sided, sprite.transparent],
		sprite.alpha_cut,
	]


## A sprite keeps its quad and material in the RenderingServer alone. This is a copy of them.
static func _quad_of(sprite: Sprite3D) -> ArrayMesh:
	if not sprite.get_base().is_valid():
		return null
	var drawn := RenderingServer.mesh_surface_get_arrays(sprite.get_base(), 0)
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	for index: int in [Mesh.ARRAY_VERTEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_INDEX]:
		arrays[index] = drawn[index]
	var material := StandardMaterial3D.new()
	material.albedo_texture = sprite.texture
	while material.albedo_texture is AtlasTexture:
		material.albedo_texture = material.albedo_texture.atlas
	if not sprite.shaded:
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	if sprite.double_sided:
		material.cull_mode = BaseMaterial3D.CULL_DISABLED
	if sprite.transparent:
		material.transparency = [
			BaseMaterial3D.TRANSPARENCY_ALPHA,
			BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR,
			BaseMaterial3D.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS,
			BaseMaterial3D.TRANSPARENCY_ALPHA_HASH,
		][sprite.alpha_cut]
	material.texture_filter = sprite.texture_filter
	material.texture_repeat = false
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	mesh.surface_set_material(0, material)
	return mesh
