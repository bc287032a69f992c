extends RefCounted
## The wire's `Environment`, read from the game's lights, decals and Environment resource.

const ScCensus := preload("census.gd")
const ScFingerprint := preload("fingerprint.gd")
const ScFloats := preload("../wire/floats.gd")
const ScKinds := preload("kinds.gd")
const ScRanges := preload("ranges.gd")

## The service's limit on lamps, and on decals. Past it, far lamps and late decals are left out.
const _MOST := 1024
## Stands for a sky whose colour only its shader knows.
const _DAYLIGHT := Color(0.35, 0.5, 0.75)

## The directional light that the last reading took for the sun.
var sun_id := 0

var _census: ScCensus
var _kinds: ScKinds
var _panorama: Texture2D
var _panorama_color: Color


func _init(census: ScCensus, kinds: ScKinds) -> void:
	_census = census
	_kinds = kinds


## The Environment that `camera` draws with, if there is one.
static func environment_of(camera: Camera3D) -> Environment:
	var world := camera.get_world_3d()
	if camera.environment:
		return camera.environment
	return world.environment if world.environment else world.fallback_environment


## `eyes` are where the views look from.
func read(camera: Camera3D, eyes: PackedVector3Array) -> Dictionary:
	var environment := environment_of(camera)
	var background := _background(environment)
	var message := {
		"ambient": ScFloats.of_color(_ambient(environment, background)),
		"background": ScFloats.of_color(background),
		"fog": _fog(environment),
		"lamps": [],
		"decals": [],
	}
	var sun: DirectionalLight3D = null
	for light in _census.lights:
		if not _is_seen(light, camera) or light.light_negative or light.editor_only:
			continue
		if light is not DirectionalLight3D:
			var lamp := _lamp(light, eyes)
			if lamp:
				message.lamps.append(lamp)
		elif light.sky_mode != DirectionalLight3D.SKY_MODE_SKY_ONLY:
			if sun == null or _color_of(light).get_luminance() > _color_of(sun).get_luminance():
				sun = light
	sun_id = sun.get_instance_id() if sun else 0
	if sun:
		message.sun = _sun(sun, camera)
	if message.lamps.size() > _MOST:
		message.lamps = _nearest(message.lamps, eyes)
	for decal in _census.decals:
		if _is_seen(decal, camera) and message.decals.size() < _MOST:
			message.decals.append(_decal(decal))
	return message


## The service would refuse the whole update for a number that is not finite.
static func _is_seen(node: VisualInstance3D, camera: Camera3D) -> bool:
	return (
		node.layers & camera.cull_mask != 0
		and node.is_visible_in_tree()
		and node.global_transform.is_finite()
	)


static func _color_of(light: Light3D) -> Color:
	return light.light_color.srgb_to_linear() * light.light_energy


static func _nearest(lamps: Array, eyes: PackedVector3Array) -> Array:
	var order: Array[Vector2] = []
	for index in lamps.size():
		var at: PackedFloat32Array = lamps[index].position
		var distance := ScRanges.distance_to(Vector3(at[0], at[1], at[2]), eyes)
		order.append(Vector2(distance - lamps[index].range, index))
	order.sort()
	return order.slice(0, _MOST).map(func(entry: Vector2) -> Dictionary: return lamps[int(entry.y)])


static func _sun(sun: DirectionalLight3D, camera: Camera3D) -> Variant:
	var direction := sun.get_global_transform_interpolated().basis.z.normalized()
	if direction == Vector3.ZERO or not is_finite(_color_of(sun).get_luminance()):
		return null
	var reach := camera.far
	if sun.directional_shadow_max_distance > 0.0:
		reach = minf(reach, sun.directional_shadow_max_distance)
	return {
		"direction": ScFloats.of_vector(direction),
		"color": ScFloats.of_color(_color_of(sun)),
		"shadow": clampf(sun.shadow_opacity, 0.0, 1.0) if sun.shadow_enabled else 0.0,
		"shadow_fades_from": reach * clampf(sun.directional_shadow_fade_start, 0.0, 0.999),
		"shadow_fades_to": reach,
	}


## Nothing, if it gives no light.
static func _lamp(light: Light3D, eyes: PackedVector3Array) -> Dictionary:
	var pose := light.get_global_transform_interpolated()
	var color := _color_of(light)
	if light.distance_fade_enabled:
		var beyond := ScRanges.distance_to(pose.origin, eyes) - light.distance_fade_begin
		color *= 1.0 - smoothstep(0.0, maxf(light.distance_fade_length, 0.001), beyond)
	var strength := color.get_luminance()
	if strength <= 0.0 or not is_finite(strength) or pose.basis.z == Vector3.ZERO:
		return {}
	return {
		"position": ScFloats.of_vector(pose.origin),
		"color": ScFloats.of_color(color),
		"range": maxf(light.get_param(Light3D.PARAM_RANGE), 0.0),
		"decay": light.get_param(Light3D.PARAM_ATTENUATION),
		"direction": ScFloats.of_vector(-pose.basis.z.normalized()),
		"cone_degrees": clampf(light.spot_angle, 0.001, 180.0) if light is SpotLight3D else 0.0,
	}


func _decal(decal: Decal) -> Dictionary:
	var albedo := _kinds.fingerprint.of_resource(decal.texture_albedo)
	var emission := _kinds.fingerprint.of_resource(decal.texture_emission)
	var world_from_box := decal.get_global_transform_interpolated().scaled_local(decal.size / 2.0)
	return {
		"kind": ScFingerprint.of_value([albedo, emission, decal.modulate.to_rgba32()]),
		"world_from_box": ScFloats.of_transform(world_from_box),
	}


func _background(environment: Environment) -> Color:
	var color := RenderingServer.get_default_clear_color().srgb_to_linear()
	if environment == null:
		return color
	if environment.background_mode == Environment.BG_COLOR:
		color = environment.background_color.srgb_to_linear()
	elif environment.background_mode == Environment.BG_SKY:
		color = _sky_color(environment.sky)
	return color * environment.background_energy_multiplier


func _ambient(environment: Environment, background: Color) -> Color:
	if environment == null:
		return background
	var color := environment.ambient_light_color.srgb_to_linear() * environment.ambient_light_energy
	var source := environment.ambient_light_source
	if source == Environment.AMBIENT_SOURCE_DISABLED:
		return Color.BLACK
	if source == Environment.AMBIENT_SOURCE_COLOR:
		return color
	if (
		source == Environment.AMBIENT_SOURCE_BG
		and environment.background_mode != Environment.BG_SKY
	):
		return background
	var sky := _sky_color(environment.sky) * environment.background_energy_multiplier
	return color.lerp(sky, environment.ambient_light_sky_contribution)


func _sky_color(sky: Sky) -> Color:
	var material := sky.sky_material if sky else null
	if material is ProceduralSkyMaterial:
		var top: Color = material.sky_top_color.srgb_to_linear()
		var horizon: Color = material.sky_horizon_color.srgb_to_linear()
		return top.lerp(horizon, 0.3) * material.sky_energy_multiplier * material.energy_multiplier
	if material is PanoramaSkyMaterial and material.panorama:
		if material.panorama != _panorama:
			_panorama = material.panorama
			_panorama_color = _kinds.palette.of_texture(_panorama)
		return _panorama_color * material.energy_multiplier
	return _DAYLIGHT if material else Color.BLACK


static func _fog(environment: Environment) -> Variant:
	if environment == null or not environment.fog_enabled:
		return null
	var density := environment.fog_density
	if environment.fog_mode == Environment.FOG_MODE_DEPTH:
		# The extinction that hides as much half way up the ramp.
		var middle := (environment.fog_depth_begin + environment.fog_depth_end) / 2.0
		density = -log(1.0 - clampf(density, 0.0, 1.0) / 2.0) / maxf(middle, 0.001)
	var color := environment.fog_light_color.srgb_to_linear() * environment.fog_light_energy
	return {"color": ScFloats.of_color(color), "density": maxf(density, 0.0)}
