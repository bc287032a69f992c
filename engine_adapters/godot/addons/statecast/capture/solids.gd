extends RefCounted
## Stand-ins for blended materials that write depth. Holes cut by a texture stay open.

const ScFingerprint := preload("../scene/fingerprint.gd")
const ScMaterials := preload("../scene/materials.gd")

const _CUT_OUT_BELOW := 0.25

static var _fragment := RegEx.create_from_string(r"void\s+fragment\s*\(\s*\)\s*\{")
static var _modes := {
	"blend_mix": RegEx.create_from_string(r"\bblend_(add|sub|mul|premul_alpha)\b"),
	"depth_draw_opaque": RegEx.create_from_string(r"\bdepth_draw_never\b"),
}

var _fingerprint := ScFingerprint.new()
## Kept, because each needs a shader compiled.
var _made: Dictionary[String, Material] = {}


## Null if the material writes depth as it is.
func of(material: Material) -> Material:
	if not ScMaterials.is_see_through(material):
		return null
	var digest := _fingerprint.of_resource(material)
	if not _made.has(digest):
		_made[digest] = (
			_of_shader(material) if material is ShaderMaterial else _of_standard(material)
		)
	return _made[digest]


static func _of_standard(material: BaseMaterial3D) -> Material:
	var solid: BaseMaterial3D = material.duplicate()
	solid.transparency = BaseMaterial3D.TRANSPARENCY_DISABLED
	if ScMaterials.has_holes(material):
		solid.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	if material.transparency != BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR:
		solid.alpha_scissor_threshold = _CUT_OUT_BELOW
		solid.albedo_color.a = 1.0
	solid.alpha_antialiasing_mode = BaseMaterial3D.ALPHA_ANTIALIASING_OFF
	solid.blend_mode = BaseMaterial3D.BLEND_MODE_MIX
	solid.depth_draw_mode = BaseMaterial3D.DEPTH_DRAW_OPAQUE_ONLY
	solid.distance_fade_mode = BaseMaterial3D.DISTANCE_FADE_DISABLED
	solid.proximity_fade_enabled = false
	solid.refraction_enabled = false
	solid.no_depth_test = false
	return solid


static func _of_shader(material: ShaderMaterial) -> Material:
	var code := _fragment.sub(
		material.shader.code, "$0 ALPHA_SCISSOR_THRESHOLD = %f;" % _CUT_OUT_BELOW
	)
	for mode: String in _modes:
		code = _modes[mode].sub(code, mode)
	var solid := ShaderMaterial.new()
	solid.shader = Shader.new()
	solid.shader.code = code
	for uniform: Dictionary in material.shader.get_shader_uniform_list():
		solid.set_shader_parameter(uniform.name, material.get_shader_parameter(uniform.name))
	return solid
