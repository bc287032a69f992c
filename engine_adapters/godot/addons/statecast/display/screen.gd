extends RefCounted
## Shows a frame in a viewport, over its 3D picture and under everything 2D.
##
## It lives in the RenderingServer, so the game finds no new node in its viewport.

const ScCrop := preload("effects/crop.gd")
const ScFrameShader := preload("frame.gdshader")
const ScLens := preload("../scene/lens.gd")
const ScOverlay := preload("effects/overlay.gd")
const ScRoster := preload("effects/roster.gd")

## Below the default canvas, and below a ParallaxBackground's -100.
const _LAYER := -128

var _viewport: Viewport
var _effects_layer: int
var _texture := ImageTexture.new()
## Null until there is an effect to draw.
var _overlay: ScOverlay
var _material := ShaderMaterial.new()
var _canvas := RenderingServer.canvas_create()
var _item := RenderingServer.canvas_item_create()


func _init(viewport: Viewport, effects_layer: int) -> void:
	_viewport = viewport
	_effects_layer = effects_layer
	RenderingServer.viewport_attach_canvas(viewport.get_viewport_rid(), _canvas)
	RenderingServer.viewport_set_canvas_stacking(viewport.get_viewport_rid(), _canvas, _LAYER, 0)
	RenderingServer.canvas_item_set_parent(_item, _canvas)
	_material.shader = ScFrameShader
	RenderingServer.canvas_item_set_material(_item, _material.get_rid())
	RenderingServer.canvas_item_set_default_texture_repeat(
		_item, RenderingServer.CANVAS_ITEM_TEXTURE_REPEAT_DISABLED
	)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(_item)
		RenderingServer.free_rid(_canvas)


func set_pixels(size: Vector2i, rgb: PackedByteArray) -> void:
	var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGB8, rgb)
	if Vector2i(_texture.get_size()) == size:
		_texture.update(image)
	else:
		_texture.set_image(image)


## Draws what `camera` sees of `chosen` over the pixels, through `lens` and at its size. `depth` is
## float32 metres for each of the pixels, or empty. `effects.commit()` must follow.
func draw_effects(
	effects: ScRoster, chosen: Array, lens: ScLens, camera: Camera3D, depth: PackedByteArray
) -> void:
	var size := Vector2i(_texture.get_size())
	var crop := ScCrop.new(lens)
	crop.hide_behind(depth, size)
	effects.select(chosen, crop, camera.cull_mask, _effects_layer)
	if crop.patches.is_empty():
		if _overlay:
			_overlay.clear()
		return
	if depth.is_empty():
		size = Vector2i.ONE
		depth = PackedFloat32Array([INF]).to_byte_array()
	var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RF, depth)
	if _overlay == null:
		_overlay = ScOverlay.new(_viewport, _item, _effects_layer)
	_overlay.draw(crop, lens, camera, _texture, image)


## Stretches the frame over a picture of `size` pixels, or over its right half if `is_wiped`.
func show(size: Vector2i, is_wiped := false) -> void:
	var pixels_from_canvas := _viewport.get_stretch_transform() * _viewport.global_canvas_transform
	RenderingServer.viewport_set_canvas_transform(
		_viewport.get_viewport_rid(), _canvas, pixels_from_canvas.affine_inverse()
	)
	var filter := RenderingServer.CANVAS_ITEM_TEXTURE_FILTER_LINEAR
	if Vector2i(_texture.get_size()) == size:  # The same picture, for a quarter of the reading.
		filter = RenderingServer.CANVAS_ITEM_TEXTURE_FILTER_NEAREST
	RenderingServer.canvas_item_set_default_texture_filter(_item, filter)
	RenderingServer.canvas_item_clear(_item)
	RenderingServer.canvas_item_add_texture_rect(
		_item, Rect2(Vector2.ZERO, size), _texture.get_rid()
	)
	var half := Rect2(size.x / 2, 0.0, size.x, size.y)
	RenderingServer.canvas_item_set_custom_rect(_item, is_wiped, half)
	RenderingServer.canvas_item_set_clip(_item, is_wiped)
	if is_wiped:
		RenderingServer.canvas_item_add_rect(
			_item, Rect2(half.position, Vector2(1.0, size.y)), Color.WHITE
		)
	if _overlay:
		_overlay.stretch(size)
	RenderingServer.canvas_item_set_visible(_item, true)


func hide() -> void:
	RenderingServer.canvas_item_set_visible(_item, false)
