@tool
extends RefCounted
## What a test's code works the editor with.


func dock() -> Control:
	var tree := EditorInterface.get_base_control().find_child("Inventory", true, false)
	return tree.get_parent() if tree else null


func show_dock() -> void:
	var page: Node = dock()
	while page.get_parent() is not TabContainer:
		page = page.get_parent()
	page.get_parent().current_tab = page.get_parent().get_tab_idx_from_control(page)
	await frames(2)


func control(control_name: String) -> Node:
	return dock().find_child(control_name, true, false)


## With the mouse, so that a button which is hidden, covered or disabled does nothing.
func click(button_name: String) -> void:
	await frames(2)
	# Godot stops following the pointer once a window, such as a bake's, has opened under it.
	control(button_name).notification(Control.NOTIFICATION_MOUSE_ENTER)
	for is_pressed: bool in [true, false]:
		var event := InputEventMouseButton.new()
		event.button_index = MOUSE_BUTTON_LEFT
		event.pressed = is_pressed
		event.position = control(button_name).get_global_rect().get_center()
		dock().get_viewport().push_input(event)
	await frames(2)


## The rows of the inventory, by their heading.
func listed() -> Dictionary:
	var rows := {}
	for group: TreeItem in control("Inventory").get_root().get_children():
		rows[group.get_text(0)] = group.get_children().map(
			func(item: TreeItem) -> String: return item.get_text(0)
		)
	return rows


func warnings() -> Array:
	await frames(3)
	while not control("Rest").is_stopped():
		await frames(1)
	return control("Warnings").get_children().map(func(note: Node) -> String: return note.text)


func frames(count: int) -> void:
	for frame in count:
		await Engine.get_main_loop().process_frame
