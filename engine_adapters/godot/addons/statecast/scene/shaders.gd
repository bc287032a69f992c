@tool
extends RefCounted
## What a shader does, as far as its text shows. Godot offers no other way to ask.

const _ASSIGNED := r"(\s*\[[^\]]*\]|\.\w+)*\s*[-+*/]?=[^=]"
const _PATTERNS: Dictionary[String, String] = {
	"blend": r"\bALPHA\s*[*+-]?=[^=]|\bblend_(add|sub|mul)",
	"cut_out": r"\bALPHA_(SCISSOR_THRESHOLD|HASH_SCALE)\b",
	"write_depth_first": r"\bdepth_prepass_alpha\b",
	"show_back": r"\bcull_(disabled|front)\b",
	"ignore_depth": r"\bdepth_test_disabled\b",
	"read_screen": r"\bhint_(screen|depth)_texture\b",
	"follow_camera": r"\b(POSITION|MODELVIEW_MATRIX|PROJECTION_MATRIX|Z_CLIP_SCALE)" + _ASSIGNED,
	"move_vertices": r"\bVERTEX" + _ASSIGNED,
	"animate": r"\bvoid\s+fragment\s*\((?:(?!\bvoid\s)[\s\S])*?\bTIME\b",
}
const _INCLUDE_DEPTH := 8
const _REMEMBERED := 1024

static var _comment := RegEx.create_from_string(r"//[^\n]*|/\*[\s\S]*?\*/")
static var _include := RegEx.create_from_string(r'#include\s+"([^"]+)"')
## By the hash of the code, since a shader can be given other code.
static var _known: Dictionary[int, Dictionary] = {}


## `what` is a key of _PATTERNS.
static func does(shader: Shader, what: String) -> bool:
	var key := shader.code.hash()
	if not _known.has(key):
		if _known.size() > _REMEMBERED:
			_known.clear()
		var text := _text_of(shader, _INCLUDE_DEPTH)
		_known[key] = {}
		for name in _PATTERNS:
			_known[key][name] = RegEx.create_from_string(_PATTERNS[name]).search(text) != null
	return _known[key][what]


## Without comments, and after what it includes.
static func _text_of(shader: Resource, depth: int) -> String:
	var text := _comment.sub(shader.code, " ", true)
	var included := ""
	for found in _include.search_all(text) if depth > 0 else []:
		var path: String = found.get_string(1)
		if path.is_relative_path():
			path = shader.resource_path.get_base_dir().path_join(path).simplify_path()
		if ResourceLoader.exists(path) and load(path) is ShaderInclude:
			included += _text_of(load(path), depth - 1) + "\n"
	return included + text
