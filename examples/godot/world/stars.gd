extends Node3D
## Stars along the path. One that the fox touches flies up and is freed; a new one comes later.

signal collected(count: int)

const Ground := preload("res://world/ground.gd")
const Props := preload("res://world/props.gd")

const COUNT := 12
const RESPAWN_SECONDS := 6.0

var _mesh := Props.star()
var _collected := 0

## Null without the add-on, which naming the autoload would make a compile error.
@onready var _statecast := get_node_or_null("/root/Statecast")


func _ready() -> void:
	for slot in COUNT:
		_spawn(slot)


## Where a star floats. Every third one takes a jump.
static func spot(slot: int) -> Vector3:
	var angle := TAU * slot / COUNT
	return (
		Ground.at(angle, Ground.path_radius(angle)) + Vector3.UP * (2.2 if is_high(slot) else 0.8)
	)


static func is_high(slot: int) -> bool:
	return posmod(slot, 3) == 2


func _spawn(slot: int) -> MeshInstance3D:
	var star := MeshInstance3D.new()
	star.name = "Star"
	star.mesh = _mesh
	star.position = spot(slot)
	var reach := SphereShape3D.new()
	reach.radius = 0.4
	var area := Area3D.new()
	area.shape_owner_add_shape(area.create_shape_owner(area), reach)
	area.body_entered.connect(_on_touched.bind(area, slot))
	star.add_child(area)
	add_child(star, true)
	_tween(star).set_loops().tween_property(star, "rotation:y", slot + TAU, 2.4).from(float(slot))
	return star


func _on_touched(body: Node3D, area: Area3D, slot: int) -> void:
	if body is not CharacterBody3D:
		return
	var star := area.get_parent() as MeshInstance3D
	area.queue_free()
	_collected += 1
	collected.emit(_collected)
	if _statecast:
		_statecast.set_attribute(body, "stars", _collected)
		_statecast.emit_event("collected", star, {"slot": slot})
	var away := _tween(star).set_trans(Tween.TRANS_QUAD)
	away.tween_property(star, "position:y", 1.3, 0.25).as_relative().set_ease(Tween.EASE_OUT)
	away.tween_property(star, "scale", Vector3.ONE * 0.1, 0.2).set_ease(Tween.EASE_IN)
	away.tween_callback(star.queue_free)
	_tween(self).tween_callback(_respawn.bind(slot)).set_delay(RESPAWN_SECONDS)


func _respawn(slot: int) -> void:
	var star := _spawn(slot)
	star.scale = Vector3.ONE * 0.1
	var grow := _tween(star).set_trans(Tween.TRANS_BACK).set_ease(Tween.EASE_OUT)
	grow.tween_property(star, "scale", Vector3.ONE, 0.4)


## On the physics clock, so that a run does not depend on the frame rate.
func _tween(node: Node) -> Tween:
	return node.create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
