extends Node3D
## A game whose state hangs on all that the pass could disturb: random numbers, input, physics,
## particles, and notifiers that free what has left the screen.

var freed := 0
var bursts := 0
## With HERD_PEEKS set, the game is one that does play differently with the pass on.
var peeked := false


func _physics_process(delta: float) -> void:
	$Camera.position.x += 6.0 * delta * Input.get_action_strength("walk")
	peeked = OS.has_environment("HERD_PEEKS") and get_node("/root/Statecast").is_showing()
	if Engine.get_physics_frames() % 5 == 0:
		_spawn()


func _spawn() -> void:
	var body := RigidBody3D.new()
	body.position = $Camera.position + Vector3(randf_range(-2.0, 2.0), 0.0, -4.0)
	body.linear_velocity = Vector3(randf_range(-20.0, 20.0), randf_range(-9.0, 0.0), 0.0)
	var mesh := MeshInstance3D.new()
	mesh.mesh = BoxMesh.new()
	var notifier := VisibleOnScreenNotifier3D.new()
	notifier.screen_exited.connect(_on_gone.bind(body))
	var burst := GPUParticles3D.new()
	burst.process_material = ParticleProcessMaterial.new()
	burst.draw_pass_1 = mesh.mesh
	burst.one_shot = true
	burst.lifetime = 0.1
	burst.finished.connect(func() -> void: bursts += 1)
	for node: Node in [mesh, notifier, burst]:
		body.add_child(node)
	add_child(body)


func _on_gone(body: Node) -> void:
	freed += 1
	body.queue_free()
