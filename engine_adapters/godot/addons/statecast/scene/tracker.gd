extends RefCounted
## Follows the nodes that the game draws, and says which entities and poses have changed.

const ScBatchSource := preload("batch_source.gd")
const ScCensus := preload("census.gd")
const ScEntities := preload("entities.gd")
const ScFates := preload("fates.gd")
const ScGridSource := preload("grid_source.gd")
const ScKinds := preload("kinds.gd")
const ScMarks := preload("marks.gd")
const ScMeshSource := preload("mesh_source.gd")
const ScMotion := preload("motion.gd")
const ScMultiMeshSource := preload("multimesh_source.gd")
const ScRanges := preload("ranges.gd")
const ScRota := preload("rota.gd")
const ScSource := preload("source.gd")
const ScSpriteSource := preload("sprite_source.gd")

## Godot has no signal for a swapped material or layer, so each tick this many sources are checked:
## of all, of those that are moving, and of those that have lately changed.
const _AUDITED := 16
const _AUDITED_MOVING := 8
const _AUDITED_LIVELY := 32
const _LIVELY_FRAMES := 120
## Cells and instances that are read a tick. Starting on a batch costs as much as so many.
const _REREAD_PIECES := 16_384
const _BATCH_PIECES := 512
## Visibility ranges that are measured a tick, unless a camera has jumped this many metres.
const _RANGES := 64
const _JUMP_METRES := 5.0
const _OUT_OF_RANGE := "the camera is outside its visibility range"

## By the node that each stands for.
var sources: Dictionary[Node3D, ScSource]
var entities: ScEntities
var fates: ScFates
## A bake must meet every level of detail, wherever the game's camera is.
var shows_every_level := false

var _census: ScCensus
var _kinds: ScKinds
var _motion := ScMotion.new()
var _ranges := ScRanges.new()
var _last_part_id := 0
var _cull_mask := ScFates.EVERY_LAYER
var _suspect: Dictionary[ScSource, bool] = {}
var _all := ScRota.new()
var _lively := ScRota.new()
var _batches := ScRota.new()
var _ranged := ScRota.new()
var _natives: Dictionary[Node3D, bool] = {}
var _native_list: Array[VisualInstance3D] = []
var _are_natives_listed := true


func _init(tree: SceneTree, census: ScCensus, kinds: ScKinds) -> void:
	_census = census
	_kinds = kinds
	fates = ScFates.new(kinds)
	entities = ScEntities.new(tree)
	sources = entities.sources
	entities.regrouped.connect(_reconsider)
	census.geometry_found.connect(_adopt)
	census.marked.connect(read_marks)


## Makes the next `write` describe everything, for a service that knows nothing.
func restart() -> void:
	for source: ScSource in sources.values():
		_set_parts(source, [])
		source.expire()
	entities.restart()


## Makes the next `write` check every source, instead of a few.
func audit_all() -> void:
	_audit(_all.take(_all.size()))
	for source: ScBatchSource in _batches.take(_batches.size()):
		source.reread()
	_measure_ranges(_ranged.size())


## Call it when a node's marks have changed.
func read_marks(node: Node) -> void:
	entities.read_marks(node)
	_reconsider(node)


## What was to be drawn natively at the last `write`. A change makes a new array.
func native_nodes() -> Array[VisualInstance3D]:
	if not _are_natives_listed:
		_are_natives_listed = true
		_native_list = []
		_native_list.assign(_natives.keys())
	return _native_list


## Has the renderer show every level of detail, as a bake's state does. Returns what undoes it.
func lift_ranges() -> Array[Callable]:
	var undo: Array[Callable] = []
	for source: ScSource in _ranged.take(_ranged.size()):
		undo.append(ScRanges.lift(source.node))
	return undo


## The verdict on a node that ScFates lists.
func judge(node: Node3D) -> Dictionary:
	_examine_suspects()
	var is_followed := sources.has(node) and not sources[node].verdict.is_empty()
	return sources[node].verdict if is_followed else fates.judge(node, _cull_mask)


## Says what the views see, and where they look from.
func look_from(cull_mask: int, eyes: PackedVector3Array) -> void:
	var has_jumped := eyes.size() != _ranges.eyes.size()
	for index in 0 if has_jumped else eyes.size():
		has_jumped = has_jumped or eyes[index].distance_to(_ranges.eyes[index]) > _JUMP_METRES
	_ranges.eyes = eyes
	_measure_ranges(_ranged.size() if has_jumped else _RANGES)
	if cull_mask != _cull_mask:
		_cull_mask = cull_mask
		for source: ScSource in sources.values():
			_suspect[source] = true


## Adds the changes since the last call to a wire `Update`.
func write(update: Dictionary) -> void:
	_audit_some()
	_examine_suspects()
	for source in entities.write(update):
		_motion.resend(source)
	_motion.write(update)
	update.kinds = _kinds.take_unsent()


static func _source_for(node: Node3D) -> ScSource:
	if node.is_class("GridMap"):
		return ScGridSource.new()
	if node is MultiMeshInstance3D:
		return ScMultiMeshSource.new()
	if node is MeshInstance3D or node.is_class("CSGShape3D"):
		return ScMeshSource.new()
	return ScSpriteSource.new() if node is Sprite3D else ScSource.new()


func _adopt(node: Node3D) -> void:
	if sources.has(node):
		_regroup(sources[node])
		_suspect[sources[node]] = true
		return
	var source := _source_for(node)
	source.node = node
	source.entity = entities.for_mesh(node)
	source.is_grouped = source.entity.is_group
	source.moved.connect(_motion.wake)
	source.altered.connect(_on_altered)
	source.dying.connect(_on_dying)
	sources[node] = source
	_all.add(source)
	if source is ScBatchSource:
		_batches.add(source)
	if node is MeshInstance3D:  # It says so when it is given another mesh.
		node.property_list_changed.connect(_on_altered.bind(source))
	node.add_child(source, false, Node.INTERNAL_MODE_BACK)


## Has everything at or under `node` grouped and judged again.
func _reconsider(node: Node) -> void:
	for found: Node in [node] + node.find_children("*", "Node3D", true, false):
		var source: ScSource = sources.get(found) if found is Node3D else null
		if source:
			_regroup(source)
			_suspect[source] = true


## A mesh keeps its first entity wherever it is reparented, unless the game has a say in it.
func _regroup(source: ScSource) -> void:
	var entity := entities.for_mesh(source.node)
	var was := source.entity
	var is_claimed := entity.is_declared and entity.root() is not CollisionObject3D
	if entity != was and (is_claimed or entity.is_group or source.is_grouped):
		source.entity = entity
		if was.sources.erase(source):
			entity.sources[source] = true
			entities.touch(was)
			entities.touch(entity)
	source.is_grouped = source.entity.is_group


func _on_altered(source: Variant) -> void:
	if is_instance_valid(source):
		_suspect[source] = true


func _on_dying(source: ScSource) -> void:
	_set_parts(source, [])
	_set_native(source, false)
	sources.erase(source.node)
	_suspect.erase(source)
	_ranges.forget(source.node.get_instance_id())
	for rota: ScRota in [_all, _lively, _batches, _ranged]:
		rota.erase(source)


func _audit_some() -> void:
	_audit(_all.take(_AUDITED))
	if _all.size() > _AUDITED:
		if 2 * _motion.size() < _all.size():  # Else their own turns would come no sooner.
			_audit(_motion.take(_AUDITED_MOVING))
		var lively := _lively.take(_AUDITED_LIVELY)
		_audit(lively)
		for source: ScSource in lively:
			if Engine.get_process_frames() - source.changed_at > _LIVELY_FRAMES:
				_lively.erase(source)
	var pieces := 0
	for turn in _batches.size():
		pieces += _BATCH_PIECES + (_batches.take(1)[0] as ScBatchSource).reread()
		if pieces >= _REREAD_PIECES:
			break


func _audit(some: Array) -> void:
	for source: ScSource in some:
		if source.signature() != source.described:
			_suspect[source] = true
			_enliven(source)


func _enliven(source: ScSource) -> void:
	source.changed_at = Engine.get_process_frames()
	_lively.add(source)


func _measure_ranges(count: int) -> void:
	for source: ScSource in _ranged.take(0 if shows_every_level else count):
		if not _suspect.has(source) and _ranges.shows(source.node) == source.parts.is_empty():
			_suspect[source] = true


func _examine_suspects() -> void:
	if _suspect:
		var suspects := _suspect
		_suspect = {}
		for source in suspects:
			_examine(source)


func _examine(source: ScSource) -> void:
	var verdict := _verdict_on(source)
	var fate: String = verdict.get("fate", ScFates.SKIPPED)
	var is_piece: bool = source.node.is_class("CSGShape3D") and not source.node.is_root_shape()
	source.verdict = {} if is_piece else verdict  # A piece is not told when its root changes.
	if fate != ScFates.EXPORTED or is_piece:
		_set_parts(source, [])
	elif source.parts.is_empty() or source.signature() != source.described:
		_set_parts(source, source.describe(_kinds))
	else:
		_motion.wake(source)  # It may have been moved while it was out of the tree.
	_set_native(source, fate == ScFates.NATIVE and not is_piece)
	source.described = source.signature()
	source.watch()
	if verdict.get("reason") == ScFates.EMPTY:
		_enliven(source)


## Nothing, if it is not in the game's world.
func _verdict_on(source: ScSource) -> Dictionary:
	_ranged.erase(source)
	if not _census.geometry.has(source.node):
		return {}
	if source.is_restless() and source.node.is_visible_in_tree():
		if ScMarks.fate_of(source.node).is_empty():
			return ScFates.verdict(ScFates.NATIVE, "its mesh keeps changing")
	var verdict := fates.judge(source.node, _cull_mask)
	if verdict.fate == ScFates.EXPORTED and ScRanges.is_ranged(source.node):
		_ranged.add(source)
		if not shows_every_level and not _ranges.shows(source.node):
			return ScFates.verdict(ScFates.SKIPPED, _OUT_OF_RANGE)
	return verdict


func _set_native(source: ScSource, is_native: bool) -> void:
	if is_native != _natives.has(source.node):
		_are_natives_listed = false
		if is_native:
			_natives[source.node] = true
		else:
			_natives.erase(source.node)


func _set_parts(source: ScSource, parts: Array[ScSource.ScPart]) -> void:
	if parts.is_empty() and source.parts.is_empty():
		return
	_motion.drop(source)
	source.listen(false)
	for part in parts:
		if part.id == 0:
			_last_part_id += 1
			part.id = _last_part_id
	source.parts = parts
	if parts:
		source.entity.sources[source] = true
	else:
		source.entity.sources.erase(source)
	entities.touch(source.entity)
