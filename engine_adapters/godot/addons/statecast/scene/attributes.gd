@tool
extends RefCounted
## Names and values that a game gives, checked against the wire's limits: the service would refuse
## the whole update that held a bad one.

const NAME_CHARACTERS := 1024
const TEXT_CHARACTERS := 65_536
## Attributes of one entity or event, and relations of one entity.
const MOST := 1024
const MOST_TARGETS := 65_536

const _FIELDS: Dictionary[int, String] = {
	TYPE_BOOL: "flag",
	TYPE_INT: "integer",
	TYPE_FLOAT: "number",
	TYPE_STRING: "text",
	TYPE_STRING_NAME: "text",
}


## Why `name` cannot be the name of `what`, or nothing.
static func name_refusal(name: Variant, what: String) -> String:
	if typeof(name) not in [TYPE_STRING, TYPE_STRING_NAME]:
		return "the name of %s must be a String, not %s" % [what, type_string(typeof(name))]
	if name.is_empty() or name.length() > NAME_CHARACTERS:
		return "the name of %s must have 1 to %d characters" % [what, NAME_CHARACTERS]
	return ""


## Why this cannot be an attribute, or nothing. Null is legal: it removes one.
static func refusal(name: Variant, value: Variant) -> String:
	var problem := name_refusal(name, "an attribute")
	if problem or typeof(value) == TYPE_NIL:
		return problem
	if not _FIELDS.has(typeof(value)):
		var type := type_string(typeof(value))
		return "attribute '%s' must be a bool, int, float or String, not %s" % [name, type]
	if _FIELDS[typeof(value)] == "text" and value.length() > TEXT_CHARACTERS:
		return "attribute '%s' is past the limit of %d characters" % [name, TEXT_CHARACTERS]
	return ""


## The wire's `Attribute`s.
static func messages(attributes: Dictionary) -> Array[Dictionary]:
	var made: Array[Dictionary] = []
	for name: String in attributes:
		var value: Variant = attributes[name]
		made.append({"name": name})
		if value != null:
			made[-1][_FIELDS[typeof(value)]] = value
	return made
