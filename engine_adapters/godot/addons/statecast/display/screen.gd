extends RefCounted
## Shows a frame in a viewport, over its 3D picture and under everything 2D.
##
## It lives in the RenderingServer, so the game finds no new node in its viewport.

## Below the default canvas, and below a ParallaxBackground's -100.
const _LAYER := -128

var texture := ImageTexture.new()

var _viewport: Viewport
var _canvas := RenderingServer.canvas_create()
var _item := RenderingServer.canvas_item_create()


func _init(viewport: Viewport) -> void:
	_viewport = viewport
	RenderingServer.viewport_attach_canvas(viewport.get_viewport_rid(), _canvas)
	RenderingServer.viewport_set_canvas_stacking(viewport.get_viewport_rid(), _canvas, _LAYER, 0)
	RenderingServer.canvas_item_set_parent(_item, _canvas)
	RenderingServer.canvas_item_set_default_texture_filter(
		_item, RenderingServer.CANVAS_ITEM_TEXTURE_FILTER_LINEAR
	)
	RenderingServer.canvas_item_set_default_texture_repeat(
		_item, RenderingServer.CANVAS_ITEM_TEXTURE_REPEAT_DISABLED
	)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(_item)
		RenderingServer.free_rid(_canvas)


func set_pixels(size: Vector2i, rgb: PackedByteArray) -> void:
	var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGB8, rgb)
	if Vector2i(texture.get_size()) == size:
		texture.update(image)
	else:
		texture.set_image(image)


## Stretches the frame over a picture of `size` pixels.
func show(size: Vector2i) -> void:
	var pixels_from_canvas := _viewport.get_stretch_transform() * _viewport.global_canvas_transform
	RenderingServer.viewport_set_canvas_transform(
		_viewport.get_viewport_rid(), _canvas, pixels_from_canvas.affine_inverse()
	)
	RenderingServer.canvas_item_clear(_item)
	RenderingServer.canvas_item_add_texture_rect(_item, Rect2(Vector2.ZERO, size), texture.get_rid())
	RenderingServer.canvas_item_set_visible(_item, true)


func hide() -> void:
	RenderingServer.canvas_item_set_visible(_item, false)
