extends RefCounted
## A thing with a lasting id, made of the meshes under one node.

## Names are cut to this many characters, which fit the wire's limit in any script.
const _NAME_LENGTH := 60

static var _numbering := RegEx.create_from_string(r"^@|[\s_.@-]*\d+$")

var id: int
var category: String
var name: String
var root_id: int
## Its sources that have parts, as keys.
var sources: Dictionary[Node3D, bool] = {}
## The game has spoken of it, so it is in the state while its node is in the tree, parts or none.
var is_declared := false
## It is marked as an entity, and so takes in everything under it.
var is_group := false
var is_target := false
var attributes := {}
## From a name to the ids of entities, which may not be there at the moment.
var relations: Dictionary[String, PackedInt64Array] = {}
## The attributes that have changed since they were sent. Null is one that has been removed.
var unsent := {}
var sent_relations: Dictionary[String, PackedInt64Array] = {}
## What its marks said when they were last read.
var marked_attributes := {}
var marked_relations := {}

var _own_category: String


## "PineTree3" and "pine_tree.tscn" both give "pine tree".
static func words_of(text: String) -> String:
	var words := _numbering.sub(text, "", true).to_snake_case().replace("-", " ").replace("_", " ")
	return " ".join(words.split(" ", false)).left(_NAME_LENGTH)


func _init(entity_id: int, node: Node) -> void:
	id = entity_id
	root_id = node.get_instance_id()
	name = node.name.left(_NAME_LENGTH)
	category = words_of(node.scene_file_path.get_file().get_basename())
	if category.is_empty():
		category = words_of(node.name)
	if category.is_empty():
		category = words_of(node.get_class())
	_own_category = category


## Its node, or null if that has been freed.
func root() -> Node:
	return instance_from_id(root_id) as Node


## Empty text gives back the category that its node suggests. Returns whether that is a change.
func set_category(text: String) -> bool:
	var before := category
	category = text if text else _own_category
	return category != before
