@tool
class_name StatecastEntity
extends Node
## Tells Statecast what its parent is.
##
## The parent becomes one entity, made of every mesh under it that has no nearer mark. The parent
## can be any node: one that draws nothing, such as a quest, is an entity with no parts.

## One of its properties has been set.
signal marks_changed

enum Fate {
	## Each node's fate follows from what it is.
	AUTOMATIC,
	## Sent to the service, even if it looks like an effect.
	EXPORTED,
	## Drawn by Godot, over the service's frame.
	NATIVE,
	## Not sent, and not seen while frames are shown.
	SKIPPED,
}

const ScAttributes := preload("scene/attributes.gd")
const ScMarks := preload("scene/marks.gd")

## What the thing is, in plain words: "soldier". Empty: from its scene's file name, or its own.
@export var category := "":
	set(value):
		category = value
		_announce()
## From a name to a bool, int, float or String.
@export var attributes := {}:
	set(value):
		attributes = value
		_announce()
## From a name to a NodePath from this node, or to an Array of them.
@export var relations := {}:
	set(value):
		relations = value
		_announce()
## Who draws the parent, and everything under it.
@export var fate := Fate.AUTOMATIC:
	set(value):
		fate = value
		_announce()

var _parent_id := 0


func _notification(what: int) -> void:
	if what == NOTIFICATION_PARENTED:
		_parent_id = get_parent().get_instance_id()
		ScMarks.attach(self, _parent_id)
	elif what == NOTIFICATION_UNPARENTED or what == NOTIFICATION_PREDELETE:
		ScMarks.detach(self, _parent_id)


func _get_configuration_warnings() -> PackedStringArray:
	var parent := get_parent()
	if parent == null or (is_inside_tree() and self == get_tree().edited_scene_root):
		return ["It describes its parent, so add it as a child of the thing to describe."]
	var problems := ScMarks.mistakes(parent)
	if ScMarks.marker_of(parent) != self:
		problems.append("its parent has another StatecastEntity, and only the first counts")
	if get_children().any(func(child: Node) -> bool: return child is Node3D):
		problems.append("3D nodes under it do not follow its parent. Make them its siblings")
	if category.length() > ScAttributes.NAME_CHARACTERS:
		problems.append("the category is over %d characters long" % ScAttributes.NAME_CHARACTERS)
	if fate == Fate.SKIPPED and (category or attributes or relations):
		problems.append("a skipped thing is no entity, so what is said of it here is not sent")
	if fate == Fate.NATIVE and parent.is_class("GridMap"):
		problems.append("a GridMap cannot be kept native")
	for key: Variant in attributes:
		problems.append(ScAttributes.refusal(key, attributes[key]))
	for key: Variant in relations:
		problems.append(ScAttributes.name_refusal(key, "a relation"))
		if ScMarks.targets(self, relations[key]).has(null):
			problems.append("relation '%s' needs the path of a node, or an Array of them" % key)
	var warnings := PackedStringArray()
	for problem in problems:
		if problem:
			warnings.append(problem[0].to_upper() + problem.substr(1) + ".")
	return warnings


## "exported", "native" or "skipped", or nothing if it is automatic.
func get_fate_name() -> String:
	return ScMarks.FATES[fate - 1] if fate > 0 and fate <= ScMarks.FATES.size() else ""


func _announce() -> void:
	marks_changed.emit()
	update_configuration_warnings()
