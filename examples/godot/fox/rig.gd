extends Skeleton3D
## The fox's skeleton, its skinned mesh, and how it moves. It faces +Z.

enum Bone { BODY, HEAD, EAR_L, EAR_R, ARM_L, ARM_R, LEG_L, LEG_R, TAIL, TAIL_TIP }

const Sculpt := preload("res://sculpt.gd")

const FUR := Color("ff9440")
const DARK_FUR := Color("e8702c")
const CREAM := Color("fff6e6")
const SOCK := Color("5a3a32")
const INK := Color("2a2030")
const SCARF := Color("27b3b0")

# Each bone's parent, and where its joint is at rest.
const JOINTS: Array[Array] = [
	[-1, Vector3(0, 0.36, 0)],
	[Bone.BODY, Vector3(0, 0.76, 0)],
	[Bone.HEAD, Vector3(0.21, 1.26, 0)],
	[Bone.HEAD, Vector3(-0.21, 1.26, 0)],
	[Bone.BODY, Vector3(0.22, 0.66, 0)],
	[Bone.BODY, Vector3(-0.22, 0.66, 0)],
	[Bone.BODY, Vector3(0.12, 0.34, 0)],
	[Bone.BODY, Vector3(-0.12, 0.34, 0)],
	[Bone.BODY, Vector3(0, 0.38, -0.17)],
	[Bone.TAIL, Vector3(0, 0.58, -0.56)],
]

var _time := 0.0
var _phase := 0.0  # Of the walk.
var _walk := 0.0  # How much of the pose is walking, and how much is jumping.
var _air := 0.0
var _glance := 0.0


func _ready() -> void:
	for bone in JOINTS.size():
		var parent: int = JOINTS[bone][0]
		var offset := _joint(bone) - (_joint(parent) if parent >= 0 else Vector3.ZERO)
		add_bone(str(Bone.keys()[bone]).to_lower())
		set_bone_parent(bone, parent)
		set_bone_rest(bone, Transform3D(Basis.IDENTITY, offset))
	reset_bone_poses()
	var fur := MeshInstance3D.new()
	fur.name = "Fur"
	fur.mesh = _make_mesh()
	fur.skin = create_skin_from_rest_transforms()
	fur.skeleton = ^".."
	add_child(fur)


## Blends standing, walking and jumping. [param glance] turns the head, in radians.
func animate(delta: float, speed: float, airborne: bool, glance: float) -> void:
	_time += delta
	_phase += speed * 3.8 * delta
	_air = lerpf(_air, float(airborne), 14.0 * delta)
	_walk = lerpf(_walk, 0.0 if airborne else minf(speed / 3.0, 1.0), 12.0 * delta)
	_glance = lerpf(_glance, glance, 4.0 * delta)
	var swing := sin(_phase) * _walk
	var bounce := cos(2.0 * _phase) * _walk
	var rest := (1.0 - _walk) * (1.0 - _air)
	var breath := sin(2.4 * _time) * rest

	var lift := 0.03 * (bounce + _walk) + 0.008 * breath
	set_bone_pose_position(Bone.BODY, _joint(Bone.BODY) + Vector3.UP * lift)
	_turn(Bone.BODY, 0.12 * _walk, 0.12 * swing, 0.04 * swing)
	var look := _glance - 0.1 * swing + 0.4 * sin(0.8 * _time) * rest
	_turn(Bone.HEAD, -0.14 * _walk - 0.25 * _air + 0.03 * breath, look, -0.05 * swing)
	for side in 2:
		var mirror := 1.0 - 2.0 * side
		_turn(Bone.EAR_L + side, -0.14 * bounce, 0.0, -mirror * (0.05 * breath + 0.35 * _air))
		_turn(Bone.ARM_L + side, 0.9 * mirror * swing, 0.0, mirror * (0.35 + 1.4 * _air))
		_turn(Bone.LEG_L + side, mirror * (0.6 * _air - 0.85 * swing), 0.0, 0.0)
	var wag := 0.35 * sin(_phase - 1.0) * _walk + 0.4 * sin(3.0 * _time) * rest
	_turn(Bone.TAIL, 0.1 * bounce - 0.4 * _air, wag, 0.0)
	_turn(Bone.TAIL_TIP, 0.1 * bounce, 0.6 * wag, 0.0)


func _turn(bone: int, pitch: float, yaw: float, roll: float) -> void:
	set_bone_pose_rotation(bone, Quaternion.from_euler(Vector3(pitch, yaw, roll)))


func _joint(bone: int) -> Vector3:
	return JOINTS[bone][1]


func _make_mesh() -> ArrayMesh:
	var s := Sculpt.new()
	s.bone = Bone.BODY
	s.ball(Vector3(0, 0.51, 0), Vector3(0.25, 0.29, 0.22), FUR, DARK_FUR)
	s.ball(Vector3(0, 0.48, 0.09), Vector3(0.18, 0.21, 0.16), CREAM)
	s.ball(Vector3(0, 0.74, 0), Vector3(0.25, 0.085, 0.24), SCARF)
	s.ball(Vector3(-0.08, 0.63, 0.22), Vector3(0.065, 0.12, 0.04), SCARF)
	s.bone = Bone.HEAD
	s.ball(Vector3(0, 1.05, 0.02), Vector3(0.37, 0.31, 0.32), FUR)
	s.ball(Vector3(0, 0.96, 0.29), Vector3(0.13, 0.095, 0.15), CREAM)
	s.ball(Vector3(0, 1.0, 0.43), Vector3(0.052, 0.04, 0.04), INK)
	for side in 2:
		_add_side(s, side)
	var rising := Vector3(-1.05, 0, 0)
	s.bone = Bone.TAIL
	s.ball(Vector3(0, 0.5, -0.42), Vector3(0.17, 0.3, 0.17), FUR, DARK_FUR, rising)
	s.bone = Bone.TAIL_TIP
	s.ball(Vector3(0, 0.64, -0.63), Vector3(0.125, 0.2, 0.125), CREAM, CREAM, rising * 0.8)
	return s.finish("fox")


func _add_side(s: Sculpt, side: int) -> void:
	var x := 1.0 - 2.0 * side
	s.bone = Bone.HEAD
	s.ball(Vector3(0.17 * x, 0.93, 0.13), Vector3(0.22, 0.135, 0.19), CREAM)
	s.ball(Vector3(0.145 * x, 1.1, 0.295), Vector3(0.052, 0.075, 0.04), INK)
	s.ball(Vector3(0.14 * x + 0.015, 1.13, 0.325), Vector3.ONE * 0.019, Color.WHITE)
	s.ball(Vector3(0.255 * x, 0.985, 0.262), Vector3(0.055, 0.035, 0.03), Color("ff9d9d"))
	var outwards := Vector3(0, 0, -0.35 * x)
	s.bone = Bone.EAR_L + side
	s.cone(Vector3(0.25 * x, 1.39, 0), Vector3(0.3, 0.36, 0.18), 0.1, SOCK, FUR, outwards)
	s.cone(Vector3(0.245 * x, 1.37, 0.05), Vector3(0.17, 0.22, 0.1), 0.1, CREAM, CREAM, outwards)
	s.bone = Bone.ARM_L + side
	s.ball(Vector3(0.23 * x, 0.55, 0), Vector3(0.07, 0.15, 0.07), FUR, DARK_FUR)
	s.ball(Vector3(0.23 * x, 0.42, 0), Vector3.ONE * 0.07, SOCK)
	s.bone = Bone.LEG_L + side
	s.ball(Vector3(0.12 * x, 0.21, 0), Vector3(0.09, 0.18, 0.09), FUR, SOCK)
	s.ball(Vector3(0.12 * x, 0.06, 0.04), Vector3(0.09, 0.065, 0.13), SOCK)
