extends RefCounted
## A thing with a lasting id, made of the meshes under one physics body or instanced scene.

## Names are cut to this many characters, which fit the wire's limit in any script.
const _NAME_LENGTH := 60

static var _numbering := RegEx.create_from_string(r"^@|[\s_.@-]*\d+$")

var id: int
var category: String
var name: String
## Its sources that have parts, as keys.
var sources: Dictionary[Node3D, bool] = {}
## How many sources belong to it, shown or not.
var source_count := 0
var root_id: int
var is_spawned := false


## The node that `node` is a piece of: its physics body, else its instanced scene, else itself.
static func root_of(node: Node3D) -> Node:
	var tree := node.get_tree()
	var scene: Node = null
	var ancestor: Node = node
	while ancestor != tree.root:
		if ancestor is CollisionObject3D:
			return ancestor
		var is_level := ancestor == tree.current_scene or ancestor.get_parent() == tree.root
		if scene == null and ancestor.scene_file_path and not is_level:
			scene = ancestor
		ancestor = ancestor.get_parent()
	return scene if scene else node


## "PineTree3" and "pine_tree.tscn" both give "pine tree".
static func words_of(text: String) -> String:
	var words := _numbering.sub(text, "", true).to_snake_case().replace("-", " ").replace("_", " ")
	return " ".join(words.split(" ", false)).left(_NAME_LENGTH)


func _init(entity_id: int, root: Node) -> void:
	id = entity_id
	root_id = root.get_instance_id()
	name = root.name.left(_NAME_LENGTH)
	category = words_of(root.scene_file_path.get_file().get_basename())
	if category.is_empty():
		category = words_of(root.name)
	if category.is_empty():
		category = words_of(root.get_class())
