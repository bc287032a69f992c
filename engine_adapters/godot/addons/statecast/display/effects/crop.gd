extends RefCounted
## Finds the patches of a picture that boxes in the world may cover.

const ScLens := preload("../../scene/lens.gd")

## As in backdrop.gdshader.
const MOST_PATCHES := 16

## For outlines, which anti-aliasing widens.
const _MARGIN := 2

var patches: Array[Rect2i] = []

var _picture: Rect2i
var _clip_from_world: Projection


func _init(lens: ScLens) -> void:
	_picture = Rect2i(Vector2i.ZERO, lens.size)
	_clip_from_world = lens.clip_from_camera() * Projection(lens.world_from_camera.affine_inverse())


## The pixels that a box may cover. It has no area if the box is out of sight.
func pixels_of(box: AABB) -> Rect2i:
	var corners: Array[Vector4] = []
	for index in 8:
		var corner := box.get_endpoint(index)
		corners.append(_clip_from_world * Vector4(corner.x, corner.y, corner.z, 1.0))
	var low := Vector2.INF
	var high := -Vector2.INF
	for point in _beyond_near_plane(corners):
		var at := Vector2(point.x, -point.y) / point.w
		low = low.min(at)
		high = high.max(at)
	if not (low.x < 1.0 and low.y < 1.0 and high.x > -1.0 and high.y > -1.0):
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
