extends RefCounted
## The part of a camera's Environment that lights and fogs effects.
##
## It leaves out the background and every pass over the whole picture, which the frame has already.

const ScLighting := preload("../../scene/lighting.gd")

## `fog_mode` comes before `fog_density`, which it resets.
const _COPIED: Array[StringName] = [
	&"sky",
	&"sky_rotation",
	&"background_energy_multiplier",
	&"background_intensity",
	&"ambient_light_sky_contribution",
	&"fog_enabled",
	&"fog_mode",
	&"fog_light_color",
	&"fog_light_energy",
	&"fog_sun_scatter",
	&"fog_density",
	&"fog_aerial_perspective",
	&"fog_height",
	&"fog_height_density",
	&"fog_depth_curve",
	&"fog_depth_begin",
	&"fog_depth_end",
]
const _TONE: Array[StringName] = [
	&"tonemap_mode",
	&"tonemap_exposure",
	&"tonemap_white",
	&"tonemap_agx_white",
	&"tonemap_agx_contrast",
]
const _EXPOSURE: Array[StringName] = [
	&"exposure_multiplier", &"exposure_sensitivity", &"exposure_aperture", &"exposure_shutter_speed"
]

var _environment := Environment.new()

## Null if the game has none.
var _attributes: CameraAttributes
var _copied := _COPIED.duplicate()
var _default := Environment.new()


## Without `is_tone_mapped`, light is left linear.
func _init(is_tone_mapped: bool) -> void:
	_environment.background_mode = Environment.BG_KEEP
	if is_tone_mapped:
		_copied.append_array(_TONE)


## Gives it to one of the RenderingServer's cameras. No signal reports a change, so do it each time.
func apply(camera: Camera3D, to: RID) -> void:
	var source := ScLighting.environment_of(camera)
	source = source if source else _default
	var values := _light_of(source)
	for property: StringName in _copied:
		values[property] = source.get(property)
	for property: StringName in values:
		if _environment.get(property) != values[property]:
			_environment.set(property, values[property])
	_expose(camera.attributes if camera.attributes else camera.get_world_3d().camera_attributes)
	RenderingServer.camera_set_environment(to, _environment.get_rid())
	RenderingServer.camera_set_camera_attributes(
		to, _attributes.get_rid() if _attributes else RID()
	)


func _expose(source: CameraAttributes) -> void:
	if source == null:
		_attributes = null
	elif _attributes == null or _EXPOSURE.map(_attributes.get) != _EXPOSURE.map(source.get):
		_attributes = source.duplicate()
		_attributes.auto_exposure_enabled = false
		RenderingServer.camera_attributes_set_dof_blur(
			_attributes.get_rid(), false, 1, 1, false, 1, 1, 0
		)


## Light that comes from the background must now be named by what the background was.
static func _light_of(source: Environment) -> Dictionary:
	var light := {
		&"ambient_light_source": source.ambient_light_source,
		&"ambient_light_color": source.ambient_light_color,
		&"ambient_light_energy": source.ambient_light_energy,
		&"reflected_light_source": source.reflected_light_source,
	}
	var is_ambient := source.ambient_light_source == Environment.AMBIENT_SOURCE_BG
	if source.background_mode == Environment.BG_SKY:
		if is_ambient:
			light[&"ambient_light_source"] = Environment.AMBIENT_SOURCE_SKY
		if source.reflected_light_source == Environment.REFLECTION_SOURCE_BG:
			light[&"reflected_light_source"] = Environment.REFLECTION_SOURCE_SKY
	elif is_ambient and source.background_mode <= Environment.BG_COLOR:
		light[&"ambient_light_source"] = Environment.AMBIENT_SOURCE_COLOR
		light[&"ambient_light_color"] = source.background_color
		light[&"ambient_light_energy"] = source.background_energy_multiplier
		if source.background_mode == Environment.BG_CLEAR_COLOR:
			light[&"ambient_light_color"] = RenderingServer.get_default_clear_color()
	return light
