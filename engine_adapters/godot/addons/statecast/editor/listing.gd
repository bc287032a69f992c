@tool
extends RefCounted
## An inventory sorted by fate, and cut to what a debugger's message and a dock can hold.

const FATES: Array[String] = ["skipped", "native", "exported"]

const _MOST_ROWS := 1000


## For each fate, its `count` and its first `rows`.
static func of(inventory: Array[Dictionary]) -> Dictionary:
	var listing := {}
	for fate in FATES:
		var rows := inventory.filter(func(row: Dictionary) -> bool: return row.fate == fate)
		listing[fate] = {"count": rows.size(), "rows": rows.slice(0, _MOST_ROWS)}
	return listing
