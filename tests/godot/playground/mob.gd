extends CharacterBody3D
## A scene that a game spawns later, and that makes itself felt in every way it can.


func _init() -> void:
	Engine.set_meta(&"mobs_made", Engine.get_meta(&"mobs_made", 0) + 1)


func _on_timeout() -> void:
	queue_free()
