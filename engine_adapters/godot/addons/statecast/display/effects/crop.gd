extends RefCounted
## Finds the patches of a picture that boxes in the world may cover.

const ScLens := preload("../../scene/lens.gd")

## As in backdrop.gdshader.
const MOST_PATCHES := 16

## For outlines, which anti-aliasing widens.
const _MARGIN := 2
## Whether a box is hidden is read from rows of depth this far apart, so a thinner slit is missed.
const _ROW_STEP := 3
## A box is hidden by what is nearer than this share of its distance.
const _CLEARLY_NEARER := 0.95

var patches: Array[Rect2i] = []

var _picture: Rect2i
var _camera_from_world: Transform3D
var _clip_from_camera: Projection
var _depth: PackedByteArray
var _depth_size: Vector2i


func _init(lens: ScLens) -> void:
	_picture = Rect2i(Vector2i.ZERO, lens.size)
	_camera_from_world = lens.world_from_camera.affine_inverse()
	_clip_from_camera = lens.clip_from_camera()


## Gives the frame's float32 depth, which may have another size than the picture.
func hide_behind(depth: PackedByteArray, size: Vector2i) -> void:
	_depth = depth
	_depth_size = size


## The pixels of all that is within `radius` of a box. It has no area if that is out of sight.
func pixels_of(box: AABB, radius := 0.0, can_hide := false) -> Rect2i:
	var camera_from_box := _camera_from_world
	var points: Array[Vector4] = []
	if radius > 0.0:  # A cube about a ball looks smallest when it faces the camera.
		var centres := camera_from_box * box
		points = _outline_of_balls(centres, radius)
		box = centres.grow(radius)
		camera_from_box = Transform3D.IDENTITY
	if points.is_empty():
		var clip_from_box := _clip_from_camera * Projection(camera_from_box)
		for index in 8:
			var corner := box.get_endpoint(index)
			points.append(clip_from_box * Vector4(corner.x, corner.y, corner.z, 1.0))
		points = _beyond_near_plane(points)
	var low := Vector2.INF
	var high := -Vector2.INF
	for point in points:
		var at := Vector2(point.x, -point.y) / point.w
		low = low.min(at)
		high = high.max(at)
	if not (low.x < 1.0 and low.y < 1.0 and high.x > -1.0 and high.y > -1.0):
		return Rect2i()
	var seen := Rect2(low / 2.0 + Vector2(0.5, 0.5), (high - low) / 2.0)
	if can_hide and _depth and _hides(seen, -(camera_from_box * box).end.z):
		return Rect2i()
	var half := Vector2(_picture.size) / 2.0
	var first := Vector2i((low.maxf(-1.0) * half + half).floor())
	var last := Vector2i((high.minf(1.0) * half + half).ceil())
	return Rect2i(first, last - first).grow(_MARGIN).intersection(_picture)


## Covers `pixels` too. Patches that meet are joined where that adds little.
func add(pixels: Rect2i) -> void:
	var nearest := -1
	var least_waste := INF
	for index in patches.size():
		var waste := patches[index].merge(pixels).get_area() - patches[index].get_area()
		if waste < least_waste:
			nearest = index
			least_waste = waste
	if least_waste <= pixels.get_area() or patches.size() == MOST_PATCHES:
		add(pixels.merge(patches.pop_at(nearest)))
	else:
		patches.append(pixels)


func add_all() -> void:
	patches = [_picture]


func bounds() -> Rect2i:
	var all := patches[0]
	for patch in patches:
		all = all.merge(patch)
	return all


## In clip space, points that bound balls with their centres in a box of the camera's. They come
## from the tangents through the eye, so there are none without perspective or if it is too near.
func _outline_of_balls(centres: AABB, radius: float) -> Array[Vector4]:
	var points: Array[Vector4] = []
	if _clip_from_camera.is_orthogonal() or -centres.end.z < 1.01 * radius:
		return points
	for depth: float in [-centres.position.z, -centres.end.z]:
		var room := depth * depth - radius * radius
		for side: float in [-1.0, 1.0]:
			var at := centres.position if side < 0.0 else centres.end
			var x := at.x * depth + side * radius * sqrt(at.x * at.x + room)
			var y := at.y * depth + side * radius * sqrt(at.y * at.y + room)
			points.append(_clip_from_camera * Vector4(x / room, y / room, -1.0, 1.0))
	return points


## Whether the frame is nearer than `metres` all over a part of it, which is given in fractions.
func _hides(part: Rect2, metres: float) -> bool:
	var size := Vector2(_depth_size)
	var first := Vector2i((part.position * size).clamp(Vector2.ZERO, size - Vector2.ONE))
	var last := Vector2i((part.end * size).clamp(Vector2.ZERO, size - Vector2.ONE))
	for row: int in [last.y] + range(first.y, last.y, _ROW_STEP):
		var start := row * _depth_size.x
		var bytes := _depth.slice(4 * (start + first.x), 4 * (start + last.x + 1))
		if Array(bytes.to_float32_array()).max() > _CLEARLY_NEARER * metres:
			return false
	return true


## The corners of what is left of a box when the near plane cuts it.
static func _beyond_near_plane(corners: Array[Vector4]) -> Array[Vector4]:
	var kept: Array[Vector4] = []
	for index in 8:
		var height := corners[index].z + corners[index].w
		if height >= 0.0:
			kept.append(corners[index])
			continue
		for axis: int in [1, 2, 4]:
			var other := corners[index ^ axis]
			if other.z + other.w > 0.0:
				kept.append(corners[index].lerp(other, height / (height - other.z - other.w)))
	return kept
