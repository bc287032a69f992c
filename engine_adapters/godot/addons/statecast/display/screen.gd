extends CanvasLayer
## Shows a frame over the 3D picture and under everything 2D.

## Below the default canvas, and below a ParallaxBackground's -100.
const _LAYER := -128

var _rect := TextureRect.new()
var _texture := ImageTexture.new()


func _init() -> void:
	layer = _LAYER
	visible = false
	_rect.texture = _texture
	_rect.expand_mode = TextureRect.EXPAND_IGNORE_SIZE
	_rect.texture_filter = CanvasItem.TEXTURE_FILTER_LINEAR
	_rect.texture_repeat = CanvasItem.TEXTURE_REPEAT_DISABLED
	_rect.mouse_filter = Control.MOUSE_FILTER_IGNORE
	_rect.set_anchors_preset(Control.PRESET_FULL_RECT)
	add_child(_rect)


func set_pixels(size: Vector2i, rgb: PackedByteArray) -> void:
	var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGB8, rgb)
	if Vector2i(_texture.get_size()) == size:
		_texture.update(image)
	else:
		_texture.set_image(image)
