extends Node
## An autoload that is ready before the add-on's, and scripts it all the same.


func _ready() -> void:
	Statecast.set_category(self, "quest")
	Statecast.set_attribute(self, "stage", 1)
	Statecast.set_relation(self, "follows", [self])
	Statecast.emit_event("began", self)
	Statecast.mark_cut()
	Statecast.prompt = "dawn"
	print("early: ", [Statecast.get_entity_id(self) > 0, Statecast.get_inventory()])
