extends RefCounted
## How far an emitter's particles can get from where they were emitted, going by its settings.
##
## Asking the GPU where they are would stall it, and the visibility box is seldom fitted to them.

## Settings whose effect is not worked out here. Each is off while it is zero, false or null.
const _UNBOUNDED: Array[StringName] = [
	&"turbulence_enabled",
	&"inherit_velocity_ratio",
	&"directional_velocity_curve",
	&"scale_over_velocity_curve",
	&"orbit_velocity_min",
	&"orbit_velocity_max",
	&"collision_mode",
	&"split_scale",
]


## In metres, for a GPUParticles3D or CPUParticles3D, without gravity. INF if it is not known.
## `is_unscaled` is for particles that may be drawn at their mesh's own size, as billboards are.
static func of(emitter: GeometryInstance3D, is_unscaled: bool) -> float:
	var rules := _rules_of(emitter)
	if (
		rules == null
		or _UNBOUNDED.any(func(setting: StringName) -> bool: return !!rules.get(setting))
	):
		return INF
	var seconds: float = emitter.lifetime
	var speed := _most(rules, "initial_velocity") + _most(rules, "radial_velocity")
	var push := 0.0
	for setting: String in ["linear_accel", "radial_accel", "tangential_accel"]:
		push += _most(rules, setting)
	var size := 0.0
	for mesh in meshes_of(emitter):
		size = maxf(size, radius_of(mesh.get_aabb()))
	var scale := _most(rules, "scale" if emitter is GPUParticles3D else "scale_amount")
	size *= maxf(scale, 1.0) if is_unscaled else scale
	var travel := speed * seconds + push * seconds * seconds / 2.0
	var stretch := emitter.global_basis.get_scale().abs()  # It scales speed, but not braking.
	var is_plain := push == 0.0 and stretch[stretch.max_axis_index()] < 1.001
	var braking := _braking(rules) if is_plain else 0.0
	if braking > 0.0:
		var moving := minf(seconds, speed / braking)
		travel = (speed - braking * moving / 2.0) * moving
	return _spread(rules) + travel + size


## How far gravity takes them.
static func fall_of(emitter: GeometryInstance3D) -> Vector3:
	var rules := _rules_of(emitter)
	return rules.gravity * emitter.lifetime ** 2.0 / 2.0 if rules else Vector3.ZERO


static func meshes_of(emitter: GeometryInstance3D) -> Array[Mesh]:
	var meshes: Array[Mesh] = []
	if emitter is CPUParticles3D:
		meshes.append(emitter.mesh)
	else:
		meshes.assign(range(emitter.draw_passes).map(emitter.get_draw_pass_mesh))
	return meshes.filter(is_instance_valid)


## Of the ball about the origin that holds `box`.
static func radius_of(box: AABB) -> float:
	return box.position.abs().max(box.end.abs()).length()


static func _rules_of(emitter: GeometryInstance3D) -> Object:
	if emitter is CPUParticles3D:
		return emitter
	return null if emitter.trail_enabled else emitter.process_material as ParticleProcessMaterial


## Metres a second that every particle loses each second, if it only ever flies straight on.
static func _braking(rules: Object) -> float:
	if rules.gravity or rules.damping_curve or rules.get(&"particle_flag_damping_as_friction"):
		return 0.0
	return 0.0 if _most(rules, "radial_velocity") else minf(rules.damping_min, rules.damping_max)


static func _spread(rules: Object) -> float:
	var radius := INF  # Points are in a texture.
	match rules.emission_shape:  # The two kinds of emitter number their shapes alike.
		CPUParticles3D.EMISSION_SHAPE_POINT:
			radius = 0.0
		CPUParticles3D.EMISSION_SHAPE_SPHERE, CPUParticles3D.EMISSION_SHAPE_SPHERE_SURFACE:
			radius = rules.emission_sphere_radius
		CPUParticles3D.EMISSION_SHAPE_BOX:
			radius = rules.emission_box_extents.length()
		CPUParticles3D.EMISSION_SHAPE_RING:
			radius = rules.emission_ring_radius + rules.emission_ring_height / 2.0
	if rules is ParticleProcessMaterial:
		var scale: Vector3 = rules.emission_shape_scale.abs()
		radius = radius * scale[scale.max_axis_index()] + rules.emission_shape_offset.length()
	return radius


## The greatest size of a setting that has a range, and perhaps a curve.
static func _most(rules: Object, setting: String) -> float:
	if setting + "_max" not in rules:
		return 0.0
	var most := maxf(absf(rules.get(setting + "_min")), absf(rules.get(setting + "_max")))
	return most * _peak(rules.get(setting + "_curve")) if most > 0.0 else 0.0


static func _peak(curve: Resource) -> float:
	if curve is CurveTexture:
		return _peak(curve.curve)
	if curve is CurveXYZTexture:
		return maxf(_peak(curve.curve_x), maxf(_peak(curve.curve_y), _peak(curve.curve_z)))
	if curve is not Curve:
		return INF if curve else 1.0
	var peak := 0.0
	for step in 33:
		peak = maxf(peak, absf(curve.sample_baked(step / 32.0)))
	return peak
