@tool
extends RefCounted
## Tells effects from solid things. A look learns one opaque, unchanging surface for each kind, so
## whatever is seen through, follows the camera or changes by itself is better left to Godot.
##
## Each function gives the reason why something is an effect, or nothing.

const ScKinds := preload("kinds.gd")
const ScMaterials := preload("materials.gd")
const ScShaders := preload("shaders.gd")
const ScShape := preload("shape.gd")

const _SEEN_THROUGH := "it is seen through"
const _FACES_CAMERA := "it follows the camera"
const _ON_TOP := "it is drawn in front of everything"
const _ANIMATED := "its picture keeps changing"
## A texture is smoke or glow, not a leaf, if more of what it covers is seen through.
const _SOFTNESS := 0.4
## A mesh is flat if it is thinner than this for its length.
const _FLAT := 0.02
## A weapon is a camera's child, below the eye, with its middle within this many metres.
const _ARM_METRES := 1.2
const _ALL_OR_NOTHING: Array[int] = [
	BaseMaterial3D.TRANSPARENCY_DISABLED, BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
]

var _kinds: ScKinds


func _init(kinds: ScKinds) -> void:
	_kinds = kinds


static func of_weapon(node: VisualInstance3D) -> String:
	var eye_from_node := Transform3D.IDENTITY
	var ancestor: Node3D = node
	while ancestor and ancestor is not Camera3D and not ancestor.top_level:
		eye_from_node = ancestor.transform * eye_from_node
		ancestor = ancestor.get_parent() as Node3D
	if ancestor is not Camera3D:
		return ""
	var middle := eye_from_node * node.get_aabb().get_center()
	var is_held := middle.length() < _ARM_METRES and middle.y < 0.0
	return "it is held in front of the camera, as a weapon is" if is_held else ""


func of_sprite(sprite: Sprite3D) -> String:
	if sprite.billboard != BaseMaterial3D.BILLBOARD_DISABLED or sprite.fixed_size:
		return _FACES_CAMERA
	if sprite.no_depth_test:
		return _ON_TOP
	if sprite.hframes * sprite.vframes > 1 or _is_live(sprite.texture):
		return _ANIMATED
	var is_blended := sprite.transparent and sprite.alpha_cut != SpriteBase3D.ALPHA_CUT_DISCARD
	if is_blended and _is_faint(sprite.modulate.a, sprite.texture):
		return _SEEN_THROUGH
	return "it has a material of its own" if sprite.material_override else ""


## One for each surface.
func of_surfaces(node: Node3D, mesh: Mesh) -> Array[String]:
	var reasons: Array[String] = []
	var materials := ScMaterials.of(node, mesh)
	for surface in materials.size():
		var material := materials[surface]
		if not ScShape.has_faces(mesh, surface):
			reasons.append("it is made of lines or points")
		elif material is BaseMaterial3D:
			reasons.append(_of_standard(material, mesh, surface))
		elif material is ShaderMaterial and material.shader:
			reasons.append(_of_shader(material.shader, mesh))
		else:
			reasons.append("")
	return reasons


static func _is_live(texture: Texture2D) -> bool:
	return texture != null and texture.get_class() in ["ViewportTexture", "AnimatedTexture"]


static func _of_shader(shader: Shader, mesh: Mesh) -> String:
	var size := mesh.get_aabb().size
	var is_flat := size[size.min_axis_index()] < _FLAT * size[size.max_axis_index()]
	var is_solid := ScShaders.does(shader, "cut_out") or ScShaders.does(shader, "write_depth_first")
	var reasons: Dictionary[String, bool] = {
		_ON_TOP: ScShaders.does(shader, "ignore_depth"),
		_FACES_CAMERA: ScShaders.does(shader, "follow_camera"),
		_SEEN_THROUGH:
		ScShaders.does(shader, "read_screen") or (ScShaders.does(shader, "blend") and not is_solid),
		# A tree that sways is near enough to its rest. Waves and height maps are nothing like theirs.
		"its shader gives it its shape": is_flat and ScShaders.does(shader, "move_vertices"),
		_ANIMATED: ScShaders.does(shader, "animate"),
	}
	return reasons.find_key(true) if reasons.values().has(true) else ""


func _of_standard(material: BaseMaterial3D, mesh: Mesh, surface: int) -> String:
	if material.no_depth_test:
		return _ON_TOP
	if (
		material.billboard_mode != BaseMaterial3D.BILLBOARD_DISABLED
		or material.fixed_size
		or material.get(&"use_z_clip_scale")
		or material.get(&"use_fov_override")
	):
		return _FACES_CAMERA
	if _is_live(material.albedo_texture):
		return _ANIMATED
	var is_faint := (
		material.blend_mode != BaseMaterial3D.BLEND_MODE_MIX
		or material.refraction_enabled
		or material.proximity_fade_enabled
	)
	if not is_faint and material.transparency not in _ALL_OR_NOTHING:
		var alpha := material.albedo_color.a
		if material.vertex_color_use_as_albedo and alpha >= ScMaterials.SOLID_ALPHA:
			alpha *= _kinds.shape_of(mesh).alphas[surface]
		is_faint = _is_faint(alpha, material.albedo_texture)
	return _SEEN_THROUGH if is_faint else ""


func _is_faint(alpha: float, texture: Texture2D) -> bool:
	return alpha < ScMaterials.SOLID_ALPHA or _kinds.palette.softness_of(texture) > _SOFTNESS
