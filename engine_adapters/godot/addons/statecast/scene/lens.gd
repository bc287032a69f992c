extends RefCounted
## A camera as plain values: what the wire says of it and what the renderer is given always agree.

const ScFloats := preload("../wire/floats.gd")

## Stands for a far plane at infinity, which Godot cannot draw.
const _FARTHEST := 100_000.0

var size: Vector2i
var world_from_camera: Transform3D
var is_orthogonal: bool
## The picture's height and centre on the near plane, in metres.
var height: float
var centre := Vector2.ZERO
var near: float
var far: float


## What `camera` sees in this frame, in a picture of `pixels`.
static func of_node(camera: Camera3D, pixels: Vector2i) -> RefCounted:
	var lens := new()
	lens.size = pixels
	# `get_camera_transform` misses the interpolation of a camera that only inherits its motion.
	var pose := camera.get_global_transform_interpolated().orthonormalized()
	lens.world_from_camera = pose.translated_local(Vector3(camera.h_offset, camera.v_offset, 0.0))
	lens.is_orthogonal = camera.projection == Camera3D.PROJECTION_ORTHOGONAL
	lens.near = camera.near
	lens.far = camera.far
	lens.height = camera.size
	if camera.projection == Camera3D.PROJECTION_PERSPECTIVE:
		lens.height = 2.0 * camera.near * tan(deg_to_rad(camera.fov) / 2.0)
	elif camera.projection == Camera3D.PROJECTION_FRUSTUM:
		lens.centre = camera.frustum_offset
	if camera.keep_aspect == Camera3D.KEEP_WIDTH:
		lens.height /= pixels.aspect()
	return lens


## The lens of a wire `Camera`, or null if it is none that Godot can draw.
static func of_message(camera: Dictionary) -> RefCounted:
	var pose: Array = camera.get("world_from_camera", [])
	var clip: Array = camera.get("clip_from_camera", [])
	if (
		pose.size() != 12
		or clip.size() != 16
		or clip[0] <= 0.0
		or clip[5] <= 0.0
		or clip[10] >= 0.0
	):
		return null
	var lens := new()
	lens.size = Vector2i(camera.width, camera.height)
	lens.world_from_camera = ScFloats.to_transform(pose).orthonormalized()
	lens.is_orthogonal = clip[14] == 0.0
	if lens.is_orthogonal:
		lens.near = (clip[11] + 1.0) / clip[10]
		lens.far = (clip[11] - 1.0) / clip[10]
		lens.height = 2.0 / clip[5]
		var shift := Vector3(-clip[3] / clip[0], -clip[7] / clip[5], 0.0)
		lens.world_from_camera = lens.world_from_camera.translated_local(shift)
	else:
		lens.near = clip[11] / (clip[10] - 1.0)
		lens.far = minf(absf(clip[11] / (clip[10] + 1.0)), _FARTHEST)
		lens.height = 2.0 * lens.near / clip[5]
		lens.centre = Vector2(clip[2] / clip[0], clip[6] / clip[5]) * lens.near
	var has_square_pixels := absf(clip[5] / clip[0] / lens.size.aspect() - 1.0) < 0.01
	return lens if has_square_pixels and clip[1] == 0.0 and clip[4] == 0.0 else null


## What it sees in some of its pixels.
func cropped(pixels: Rect2i) -> RefCounted:
	var metres := height / size.y
	var shift := (Rect2(pixels).get_center() - Vector2(size) / 2.0) * Vector2(metres, -metres)
	var lens := new()
	lens.size = pixels.size
	lens.world_from_camera = world_from_camera
	lens.is_orthogonal = is_orthogonal
	lens.height = metres * pixels.size.y
	lens.near = near
	lens.far = far
	if is_orthogonal:  # Godot's has no offset.
		lens.world_from_camera = world_from_camera.translated_local(Vector3(shift.x, shift.y, 0.0))
	else:
		lens.centre = centre + shift
	return lens


## With OpenGL's depth range.
func clip_from_camera() -> Projection:
	var half := Vector2(height * size.aspect(), height) / 2.0
	var low := centre - half
	var high := centre + half
	if is_orthogonal:
		return Projection.create_orthogonal(low.x, high.x, low.y, high.y, near, far)
	return Projection.create_frustum(low.x, high.x, low.y, high.y, near, far)


func to_message() -> Dictionary:
	return {
		"width": size.x,
		"height": size.y,
		"world_from_camera": ScFloats.of_transform(world_from_camera),
		"clip_from_camera": ScFloats.of_projection(clip_from_camera()),
	}


## Sets up one of the RenderingServer's cameras.
func apply(camera: RID) -> void:
	RenderingServer.camera_set_transform(camera, world_from_camera)
	if is_orthogonal:
		RenderingServer.camera_set_orthogonal(camera, height, near, far)
	elif centre == Vector2.ZERO:
		var fov := rad_to_deg(2.0 * atan(height / near / 2.0))
		RenderingServer.camera_set_perspective(camera, fov, near, far)
	else:
		RenderingServer.camera_set_frustum(camera, height, centre, near, far)
