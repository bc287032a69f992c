extends RefCounted
## Draws one view's effects into patches of its frame.
##
## The patches start as the frame's own light and depth, so that every blend mode, refraction and
## soft edge works as it does in the game. It is a viewport that no node stands for.

const ScAmbience := preload("ambience.gd")
const ScBackdropShader := preload("backdrop.gdshader")
const ScCrop := preload("crop.gd")
const ScLens := preload("../../scene/lens.gd")
const ScLighting := preload("../../scene/lighting.gd")
const ScPatchShader := preload("patch.gdshader")
const ScTone := preload("tone.gd")
const ScViewports := preload("../viewports.gd")

## A new size means new buffers. So sizes go in steps, and shrink only after this many frames
## that have needed less than this share of the area.
const _SIZE_STEP := 64
const _SHRINK_FRAMES := 20
const _SHRINK_SHARE := 0.7
## A frame's depth is trusted to within the width of this many of its pixels.
const _SLACK_PIXELS := 1.5

var _method := RenderingServer.get_current_rendering_method()
## The Compatibility renderer tone maps each surface before it blends. The others blend linear
## light, which patch.gdshader then maps.
var _is_linear := _method != "gl_compatibility"
var _is_software := ScViewports.are_drawn_in_software()
var _parent: Viewport
var _ambience := ScAmbience.new(not _is_linear)
var _compositor := Compositor.new()
var _depth := ImageTexture.new()
var _backdrop := ShaderMaterial.new()
var _patch := ShaderMaterial.new()
var _mesh := _quads()
var _scenario: RID
var _uniforms := {}
var _picture := Vector2.ONE
var _size := Vector2i.ZERO
var _oversized_frames := 0

var _viewport := RenderingServer.viewport_create()
var _camera := RenderingServer.camera_create()
var _instance := RenderingServer.instance_create()
var _item := RenderingServer.canvas_item_create()


## It shows the patches in `parent`, over the canvas item `frame`, and draws what is on `layer`.
func _init(parent: Viewport, frame: RID, layer: int) -> void:
	_parent = parent
	_choose_shaders(false)
	_mesh.surface_set_material(0, _backdrop)
	RenderingServer.instance_set_base(_instance, _mesh.get_rid())
	RenderingServer.instance_set_layer_mask(_instance, layer)
	RenderingServer.instance_geometry_set_cast_shadows_setting(
		_instance, RenderingServer.SHADOW_CASTING_SETTING_OFF
	)
	RenderingServer.instance_geometry_set_flag(
		_instance, RenderingServer.INSTANCE_FLAG_USE_BAKED_LIGHT, false
	)
	RenderingServer.camera_set_cull_mask(_camera, layer)
	RenderingServer.camera_set_compositor(_camera, _compositor.get_rid())
	RenderingServer.canvas_item_set_parent(_item, frame)
	RenderingServer.canvas_item_set_default_texture_filter(
		_item, RenderingServer.CANVAS_ITEM_TEXTURE_FILTER_NEAREST
	)
	RenderingServer.canvas_item_set_material(_item, _patch.get_rid())
	RenderingServer.viewport_set_use_hdr_2d(_viewport, _is_linear)
	RenderingServer.viewport_set_disable_2d(_viewport, true)
	RenderingServer.viewport_attach_camera(_viewport, _camera)
	RenderingServer.viewport_set_positional_shadow_atlas_size(_viewport, 0)
	RenderingServer.viewport_set_update_mode(_viewport, RenderingServer.VIEWPORT_UPDATE_DISABLED)
	RenderingServer.viewport_set_parent_viewport(_viewport, parent.get_viewport_rid())  # Drawn first.
	RenderingServer.viewport_set_active(_viewport, true)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for rid: RID in [_item, _viewport, _instance, _camera]:
			RenderingServer.free_rid(rid)


func clear() -> void:
	RenderingServer.canvas_item_clear(_item)


## Fits the patches to a picture of `size`, which may have changed since their tick.
func stretch(size: Vector2) -> void:
	RenderingServer.canvas_item_set_transform(_item, Transform2D().scaled(size / _picture))


## Has the renderer's next frame draw `crop` of what `lens` sees, with the settings of `camera`.
## The frame is `color` and `depth`, at any size.
func draw(crop: ScCrop, lens: ScLens, camera: Camera3D, color: Texture2D, depth: Image) -> void:
	_picture = lens.size
	var view := _place(crop.bounds(), lens.size)
	if camera.get_world_3d().scenario != _scenario:
		_scenario = camera.get_world_3d().scenario
		RenderingServer.viewport_set_scenario(_viewport, _scenario)
		RenderingServer.instance_set_scenario(_instance, _scenario)
	if not _is_software:  # There it would double the cost.
		RenderingServer.viewport_set_msaa_3d(_viewport, camera.get_viewport().msaa_3d as int)
	RenderingServer.viewport_set_update_mode(_viewport, RenderingServer.VIEWPORT_UPDATE_ONCE)
	var cropped: ScLens = lens.cropped(view)
	cropped.apply(_camera)
	_ambience.apply(camera, _camera)

	var in_view := Vector3(cropped.centre.x, cropped.centre.y, -cropped.near)
	RenderingServer.instance_set_transform(
		_instance, cropped.world_from_camera.translated_local(in_view)
	)
	_set_depth(depth, lens)
	_set_patches(crop.patches, view, lens.size)
	var is_narrow := _method == "mobile" and not camera.get_viewport().use_hdr_2d
	var uniforms := ScTone.uniforms(ScLighting.environment_of(camera), is_narrow)
	uniforms.merge({"frame_color": color, "picture_size": _picture})
	_set_uniforms(uniforms.merged({"is_canvas_linear": _parent.use_hdr_2d}))


## A unit square for each patch, with its index as Z.
static func _quads() -> ArrayMesh:
	var corners := PackedVector3Array()
	for patch in ScCrop.MOST_PATCHES:
		for corner: int in [0, 1, 2, 2, 1, 3]:
			corners.append(Vector3(corner & 1, corner >> 1, patch))
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = corners
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	mesh.custom_aabb = AABB(-Vector3.ONE, 2.0 * Vector3.ONE)
	return mesh


## The part of the picture that the viewport draws, which holds `needed`.
func _place(needed: Rect2i, picture: Vector2i) -> Rect2i:
	var stepped := (needed.size + Vector2i.ONE * (_SIZE_STEP - 1)) / _SIZE_STEP * _SIZE_STEP
	stepped = stepped.min(picture)
	var is_oversized := stepped.x * stepped.y < _SHRINK_SHARE * _size.x * _size.y
	_oversized_frames = _oversized_frames + 1 if is_oversized else 0
	var size := stepped if _oversized_frames > _SHRINK_FRAMES else stepped.max(_size)
	size = size.min(picture).maxi(2)
	if size != _size:
		_size = size
		_oversized_frames = 0
		RenderingServer.viewport_set_size(_viewport, size.x, size.y)
	return Rect2i(needed.position.min(picture - size), size)


func _set_depth(depth: Image, lens: ScLens) -> void:
	if Vector2i(_depth.get_size()) == depth.get_size():
		_depth.update(depth)
	else:
		_depth.set_image(depth)
	_backdrop.set_shader_parameter(&"frame_depth", _depth)
	var slack := _SLACK_PIXELS * lens.height / depth.get_height()
	_backdrop.set_shader_parameter(
		&"slack", Vector2(slack, 0.0) if lens.is_orthogonal else Vector2(0.0, slack / lens.near)
	)


func _set_patches(patches: Array[Rect2i], view: Rect2i, picture: Vector2i) -> void:
	var in_view := PackedVector4Array()
	var texture := RenderingServer.viewport_get_texture(_viewport)
	clear()
	for patch in patches:
		var source := Rect2i(patch.position - view.position, patch.size)
		# Godot filters the picture once, which would bring in whatever was left beside the patch.
		var covered := source.grow(1).intersection(Rect2i(Vector2i.ZERO, view.size))
		in_view.append(_fractions(covered, view.size))
		RenderingServer.canvas_item_add_texture_rect_region(_item, patch, texture, source)
	in_view.resize(ScCrop.MOST_PATCHES)
	_backdrop.set_shader_parameter(&"patches", in_view)
	_backdrop.set_shader_parameter(&"view", _fractions(view, picture))


static func _fractions(rect: Rect2, of: Vector2) -> Vector4:
	var corner := rect.position / of
	return Vector4(corner.x, corner.y, rect.size.x / of.x, rect.size.y / of.y)


func _choose_shaders(has_toe: bool) -> void:
	_backdrop.shader = ScTone.with_toe(ScBackdropShader) if has_toe else ScBackdropShader
	_patch.shader = ScTone.with_toe(ScPatchShader) if has_toe else ScPatchShader


func _set_uniforms(uniforms: Dictionary) -> void:
	if uniforms != _uniforms:
		if uniforms.knee != _uniforms.get("knee", 0.0):
			_choose_shaders(uniforms.knee > 0.0)
		_uniforms = uniforms
		for uniform: String in uniforms:
			_backdrop.set_shader_parameter(uniform, uniforms[uniform])
			_patch.set_shader_parameter(uniform, uniforms[uniform])
