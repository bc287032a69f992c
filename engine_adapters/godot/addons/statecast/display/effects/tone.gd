extends RefCounted
## The values that make tone.gdshaderinc follow an Environment's tone map, as Godot 4.6 defines it.

const ScToneCode := preload("tone.gdshaderinc")

## The colour spaces of ACES, in Stephen Hill's fit, and of AgX, as columns.
const _ACES_INSET := Basis(
	Vector3(0.59719, 0.07600, 0.02840),
	Vector3(0.35458, 0.90834, 0.13383),
	Vector3(0.04823, 0.01566, 0.83777)
)
const _ACES_OUTSET := Basis(
	Vector3(1.60475, -0.10208, -0.00327),
	Vector3(-0.53108, 1.10813, -0.07276),
	Vector3(-0.07367, -0.00605, 1.07602)
)
const _AGX_INSET := Basis(
	Vector3(0.544815, 0.140417, 0.088810),
	Vector3(0.373787, 0.754138, 0.178872),
	Vector3(0.081398, 0.105445, 0.732318)
)
const _AGX_OUTSET := Basis(
	Vector3(1.964887, -0.299313, -0.164353),
	Vector3(-0.855988, 1.326398, -0.238184),
	Vector3(-0.108899, -0.027085, 1.402537)
)
const _ACES_GAIN := 1.8
const _MID_GREY := 0.18


## A copy of a shader that includes tone.gdshaderinc, for a curve that has a toe.
static func with_toe(shader: Shader) -> Shader:
	var copy := Shader.new()
	copy.code = shader.code.replace(
		'#include "tone.gdshaderinc"', "#define HAS_TOE\n" + ScToneCode.code
	)
	return copy


## By the uniform's name. `environment` may be null. `is_narrow` is for a picture whose light ends
## at 2, as the Mobile renderer's does.
static func uniforms(environment: Environment, is_narrow: bool) -> Dictionary:
	var tone := {
		"inset": Basis.IDENTITY,
		"outset": Basis.IDENTITY,
		"numerator": Vector3(0.0, 1.0, 0.0),
		"denominator": Vector3(0.0, 0.0, 1.0),
		"knee": 0.0,
	}
	if environment:
		tone.merge(_curve(environment, is_narrow), true)
		tone.inset *= maxf(environment.tonemap_exposure, 0.01)
	return tone.merged(
		{"inverse_inset": tone.inset.inverse(), "inverse_outset": tone.outset.inverse()}
	)


static func _curve(environment: Environment, is_narrow: bool) -> Dictionary:
	var white := maxf(environment.tonemap_white, 1.0)
	match environment.tonemap_mode:
		Environment.TONE_MAPPER_REINHARDT:
			return _reaching_white(Vector3(white ** -2.0, 1.0, 0.0), Vector3(0.0, 1.0, 1.0), white)
		Environment.TONE_MAPPER_FILMIC:
			var below := Vector3(0.88, 0.6, 0.06)
			return _reaching_white(Vector3(0.88, 0.06, 0.002) - below / 30.0, below, white)
		Environment.TONE_MAPPER_ACES:
			var above := Vector3(1.0, 0.0245786, -0.000090537)
			var curve := _reaching_white(
				above, Vector3(0.983729, 0.432951, 0.238081), white * _ACES_GAIN
			)
			return curve.merged({"inset": _ACES_INSET * _ACES_GAIN, "outset": _ACES_OUTSET})
		Environment.TONE_MAPPER_AGX:
			return _agx(environment, is_narrow)
	return {}


static func _reaching_white(numerator: Vector3, denominator: Vector3, white: float) -> Dictionary:
	var powers := Vector3(white * white, white, 1.0)
	var gain := denominator.dot(powers) / numerator.dot(powers)
	return {"numerator": numerator * gain, "denominator": denominator}


## A toe and a shoulder that meet at mid grey, with the same slope.
static func _agx(environment: Environment, is_narrow: bool) -> Dictionary:
	var is_tunable := &"tonemap_agx_white" in environment  # From Godot 4.6.
	var white: float = environment.get(&"tonemap_agx_white") if is_tunable else 16.29
	var power: float = environment.get(&"tonemap_agx_contrast") if is_tunable else 1.25
	white = 2.0 if is_narrow else maxf(white, 2.0)
	var room := 1.0 - _MID_GREY
	var slope := power * room
	return {
		"inset": _AGX_INSET,
		"outset": _AGX_OUTSET,
		"numerator": Vector3(room / (white - _MID_GREY) ** 2.0, slope, 0.0),
		"denominator": Vector3(0.0, power, 1.0),
		"knee": _MID_GREY,
		"toe": room * _MID_GREY ** (power - 1.0),
		"power": power,
	}
