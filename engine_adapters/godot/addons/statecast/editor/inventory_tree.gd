@tool
extends Tree
## What is skipped, native and exported, and why. A click selects the node in the edited scene.

const ScListing := preload("listing.gd")

const _EXPLANATIONS := {
	"skipped": "Not seen while the service's frames are shown.",
	"native": "Drawn by Godot, over the service's frames.",
	"exported": "Sent to the service, which draws it.",
}

## A long list of what is well would bury what is not.
var _is_folded := {"skipped": false, "native": false, "exported": true}


func _init() -> void:
	name = "Inventory"
	hide_root = true
	scroll_horizontal_enabled = false
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	size_flags_vertical = SIZE_EXPAND_FILL
	custom_minimum_size.y = 120.0 * EditorInterface.get_editor_scale()
	item_selected.connect(_on_item_selected)


func show_listing(listing: Dictionary, is_editable: bool) -> void:
	if get_root():
		for group in get_root().get_children():
			_is_folded[ScListing.FATES[group.get_index()]] = group.collapsed
	clear()
	var top := create_item()
	for fate in ScListing.FATES:
		var rows: Array = listing[fate].rows
		var group := top.create_child()
		group.set_text(0, "%s (%d)" % [fate.capitalize(), listing[fate].count])
		group.set_tooltip_text(0, _EXPLANATIONS[fate])
		group.collapsed = _is_folded[fate]
		for row: Dictionary in rows:
			_add_row(group, row, is_editable)
		if listing[fate].count > rows.size():
			group.create_child().set_text(0, "and %d more" % (listing[fate].count - rows.size()))


func _add_row(group: TreeItem, row: Dictionary, is_editable: bool) -> void:
	var icons := EditorInterface.get_editor_theme()
	var icon: String = row.type if icons.has_icon(row.type, "EditorIcons") else "Node3D"
	var path := str(row.path)
	var item := group.create_child()
	item.set_icon(0, icons.get_icon(icon, "EditorIcons"))
	item.set_text(0, path.get_file() + (": " + row.reason if row.reason else ""))
	item.set_tooltip_text(0, "%s (%s)\n%s" % [path, row.type, row.reason])
	if is_editable:
		item.set_metadata(0, NodePath(path))


func _on_item_selected() -> void:
	var path: Variant = get_selected().get_metadata(0)
	var scene := EditorInterface.get_edited_scene_root()
	var node := scene.get_node_or_null(path) if scene and path is NodePath else null
	# What is inside an instanced scene cannot be selected, so the instance is.
	while node and node != scene and node.owner != scene:
		node = node.get_parent()
	if node:
		EditorInterface.get_selection().clear()
		EditorInterface.get_selection().add_node(node)
