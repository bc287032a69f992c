extends "offscreen.gd"
## A view of a few pixels that follows one of the game's cameras, and sees only the layer WATCHED.

const ScLayers := preload("../layers.gd")

const _MOST_HEIGHT := 48

var _pixels := Vector2i(2, 2)
var _aspect := 1.0


func _init() -> void:
	super()
	make_plain()


## Has the renderer's next frame look through `followed`, whose picture has the shape `aspect`.
func follow(followed: Camera3D, aspect: float) -> void:
	if aspect != _aspect:
		_aspect = aspect
		# The frustum's shape comes from the view's size.
		for height in range(2, _MOST_HEIGHT):
			var pixels := Vector2i(maxi(2, roundi(height * aspect)), height)
			if absf(pixels.aspect() - aspect) < absf(_pixels.aspect() - aspect):
				_pixels = pixels
	order(ScLens.of_node(followed, _pixels), ScLayers.WATCHED)
