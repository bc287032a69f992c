extends RefCounted
## One node that is drawn natively, and where in the world it may draw.

const ScCrop := preload("crop.gd")
const ScMaterials := preload("../../scene/materials.gd")
const ScReach := preload("reach.gd")
const ScTrail := preload("trail.gd")

## Its settings are read again after this many seconds, because no signal reports a change.
const _STUDY_SECONDS := 0.25
const _ANY_METRES := 10_000.0

## A shader that uses any of these may draw outside its mesh, or needs the whole picture.
static var _roams := RegEx.create_from_string(
	r"\bvoid\s+vertex\b|#include|\b(SCREEN_UV|FRAGCOORD|VIEWPORT_SIZE|PROJECTION_MATRIX)\b"
)

## The game may free it at any time.
var node: VisualInstance3D
var is_emitter: bool
## Whether it may draw anywhere in a picture that it is seen in.
var is_unbounded := false
var is_lit := true

var _is_billboard := false
var _is_on_top := false
var _reach := 0.0
var _fall: Vector3
var _unstudied_seconds := INF
var _trail := ScTrail.new()


func _init(drawn: VisualInstance3D) -> void:
	node = drawn
	is_emitter = node is GPUParticles3D or node is CPUParticles3D


## False if it is hidden, or is an emitter with no particles.
func is_drawing() -> bool:
	if not node.is_visible_in_tree():
		return false
	if node is GPUParticles3D:
		return not RenderingServer.particles_is_inactive(node.get_base())
	if node is CPUParticles3D:
		return node.is_processing_internal()  # It stops when its last particle has gone.
	return true


## Whether it can be drawn where it was. Such particles are kept relative to where their node is.
func can_be_posed() -> bool:
	return node is not CPUParticles3D or node.local_coords


## Call it in each tick in which it draws.
func follow(pose: Transform3D, seconds: float) -> void:
	_unstudied_seconds += seconds
	if is_emitter and not node.local_coords:
		var lived: float = seconds * node.speed_scale if node.can_process() else 0.0
		_trail.follow(pose.origin, lived, node.lifetime, node.emitting)


## Has the renderer draw it at another pose than its node's.
func displace(pose: Transform3D) -> void:
	RenderingServer.instance_set_transform(node.get_instance(), pose)
	_trail.displace(pose.origin)


## The box by which the renderer culls an emitter.
func visibility_box(pose: Transform3D) -> AABB:
	return pose * (node.visibility_aabb as AABB)


## What it covers of a picture, with its node at `pose`. It sets `is_unbounded` and `is_lit`.
func pixels_in(crop: ScCrop, pose: Transform3D) -> Array[Rect2i]:
	if _unstudied_seconds > _STUDY_SECONDS:
		_study()
	var scale := pose.basis.get_scale().abs()
	var stretch := maxf(1.0, scale[scale.max_axis_index()])
	var can_hide := not (is_unbounded or _is_on_top)
	var core := AABB(pose.origin, Vector3.ZERO)
	if is_emitter and (_reach == INF or _trail.ticks == 1):
		return [crop.pixels_of(visibility_box(pose), 0.0 if node.visibility_aabb else _ANY_METRES)]
	if is_emitter:
		var fall := pose.basis * _fall if node.local_coords else _fall
		var covered: Array[Rect2i] = []
		for box: AABB in [core] if node.local_coords else _trail.boxes(_reach * stretch):
			box = box.merge(AABB(box.position + fall, box.size))
			if node is CPUParticles3D:  # Its particles may be drawn a tick's move behind.
				box = box.merge(AABB(box.position - _trail.step, box.size))
			covered.append(crop.pixels_of(box, _reach * stretch, can_hide))
		return covered
	var own := node.get_aabb()
	if node is GeometryInstance3D:
		own = (node.custom_aabb if node.custom_aabb else own).grow(node.extra_cull_margin + _reach)
	if _is_billboard:
		return [crop.pixels_of(core, ScReach.radius_of(own) * stretch, can_hide)]
	return [crop.pixels_of(pose * own, 0.0, can_hide)]


func _study() -> void:
	_unstudied_seconds = 0.0
	var materials := _materials()
	_reach = ScReach.of(node, materials.any(_drops_scale)) if is_emitter else 0.0
	_fall = ScReach.fall_of(node) if is_emitter else Vector3.ZERO
	_is_billboard = false
	_is_on_top = node.get(&"no_depth_test") == true
	is_unbounded = _reach == INF or node.get(&"fixed_size") == true
	var surfaces := materials.slice(2)  # Past the override and the overlay.
	is_lit = not surfaces.all(_is_unshaded) if surfaces else node.get(&"shaded") != false
	for material in materials:
		while material:
			_study_material(material)
			material = material.next_pass
	var is_deformed: bool = (
		node is SoftBody3D
		or (
			node is MeshInstance3D
			and (node.get_skin_reference() or node.get_blend_shape_count() > 0)
		)
	)
	if is_deformed:  # Its box is that of the mesh at rest.
		is_unbounded = true
		_reach += 2.0 * node.get_aabb().size.length()


static func _is_unshaded(material: Material) -> bool:
	return (
		material is BaseMaterial3D and material.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED
	)


static func _drops_scale(material: Material) -> bool:
	return (
		material is BaseMaterial3D and material.billboard_mode and not material.billboard_keep_scale
	)


func _study_material(material: Material) -> void:
	if material is ShaderMaterial and material.shader:
		is_unbounded = is_unbounded or _roams.search(material.shader.code) != null
		_is_on_top = _is_on_top or "depth_test_" in material.shader.code
	elif material is BaseMaterial3D:
		_is_on_top = _is_on_top or material.no_depth_test or !!material.get(&"depth_test")
		_is_billboard = (
			_is_billboard or material.billboard_mode != BaseMaterial3D.BILLBOARD_DISABLED
		)
		_reach += absf(material.grow_amount) if material.grow else 0.0
		is_unbounded = (
			is_unbounded
			or material.fixed_size
			or material.use_point_size
			or material.refraction_enabled
			or material.get(&"use_fov_override") == true
		)


func _materials() -> Array[Material]:
	var materials: Array[Material] = [node.get(&"material_override"), node.get(&"material_overlay")]
	var meshes: Array[Mesh] = []
	if is_emitter:
		meshes = ScReach.meshes_of(node)
	elif node is MeshInstance3D:
		meshes.append(node.mesh)
	elif node is MultiMeshInstance3D and node.multimesh:
		meshes.append(node.multimesh.mesh)
	for mesh: Mesh in meshes.filter(is_instance_valid):
		materials.append_array(ScMaterials.of(node, mesh))
	return materials
