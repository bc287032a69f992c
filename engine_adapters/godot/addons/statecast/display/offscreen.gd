extends SubViewport
## A view of the game's world through a camera that the game cannot see. It draws only when asked.

const ScLens := preload("../scene/lens.gd")

var camera := RenderingServer.camera_create()

# The server does not keep these alive.
var _blank_environment: Environment
var _blank_attributes: CameraAttributes
var _blank_compositor: Compositor


func _init() -> void:
	render_target_update_mode = UPDATE_DISABLED
	gui_disable_input = true


func _notification(what: int) -> void:
	if what == NOTIFICATION_READY:
		RenderingServer.viewport_attach_camera(get_viewport_rid(), camera)
	elif what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(camera)


## Switches off the sky, lamps' shadows and every effect, and leaves colours as shaders write them.
func make_plain() -> void:
	_blank_environment = Environment.new()
	_blank_environment.background_mode = Environment.BG_COLOR
	_blank_attributes = CameraAttributesPractical.new()
	_blank_compositor = Compositor.new()
	RenderingServer.camera_set_environment(camera, _blank_environment.get_rid())
	RenderingServer.camera_set_camera_attributes(camera, _blank_attributes.get_rid())
	RenderingServer.camera_set_compositor(camera, _blank_compositor.get_rid())
	positional_shadow_atlas_size = 0
	debug_draw = DEBUG_DRAW_UNSHADED


## Has the renderer's next frame draw this view.
func order(lens: ScLens, cull_mask: int) -> void:
	size = lens.size
	lens.apply(camera)
	RenderingServer.camera_set_cull_mask(camera, cull_mask)
	render_target_update_mode = UPDATE_ONCE


## The last picture as RGB8.
func read() -> PackedByteArray:
	var image := get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	return image.get_data()
