@tool
extends VBoxContainer
## The Statecast dock: mistakes in the set-up, the service, the bake and the inventory.

const ScBakePanel := preload("bake_panel.gd")
const ScChecks := preload("checks.gd")
const ScFates := preload("../scene/fates.gd")
const ScGameWatch := preload("game_watch.gd")
const ScInventoryTree := preload("inventory_tree.gd")
const ScListing := preload("listing.gd")
const ScNote := preload("note.gd")
const ScServicePanel := preload("service_panel.gd")
const ScSettings := preload("../settings.gd")

## A setting changes with every key that is typed into it, so it is read once it has rested.
const _REST_SECONDS := 0.75

var _watch: ScGameWatch
var _mistakes := PackedStringArray()
var _rest := Timer.new()

var _warnings := VBoxContainer.new()
var _service := ScServicePanel.new()
var _bake := ScBakePanel.new()
var _source := Label.new()
var _tree := ScInventoryTree.new()


func _init(watch: ScGameWatch) -> void:
	name = "Statecast"
	_watch = watch
	_warnings.name = "Warnings"
	_source.name = "InventorySource"
	_source.size_flags_horizontal = SIZE_EXPAND_FILL
	_source.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	var refresh := Button.new()
	refresh.name = "RefreshButton"
	refresh.text = "Refresh"
	refresh.pressed.connect(survey)
	var heading := HBoxContainer.new()
	heading.add_child(_source)
	heading.add_child(refresh)
	for child: Control in [_warnings, _service, HSeparator.new(), _bake, HSeparator.new(), heading]:
		add_child(child)
	add_child(_tree)
	_rest.name = "Rest"
	_rest.one_shot = true
	_rest.timeout.connect(_check)
	add_child(_rest)

	_watch.status_changed.connect(_on_game_status_changed)
	_watch.listed.connect(_on_game_listed)
	_bake.baked.connect(_service.restart_if_running)
	_bake.baked.connect(_check)
	visibility_changed.connect(survey)


func _ready() -> void:
	ProjectSettings.settings_changed.connect(_on_settings_changed)
	survey.call_deferred()  # By then a plugin that has just been enabled has its autoload.


## Lists the running game, or else the edited scene.
func survey() -> void:
	_check()
	if not is_visible_in_tree():
		return
	if _watch.is_running():
		_watch.ask_for_listing()
		return
	var scene := EditorInterface.get_edited_scene_root()
	var inventory: Array[Dictionary] = []
	if scene:
		inventory = ScFates.survey(scene)
	_source.text = "In the scene %s" % scene.name if scene else "No scene is open"
	_tree.show_listing(ScListing.of(inventory), true)


## Shows every mistake, and logs those that are new.
func _check() -> void:
	_service.endpoint = ScSettings.endpoint()
	# Until the first scan is over, a uid names no file.
	var files := EditorInterface.get_resource_filesystem()
	if files.is_scanning():
		if not files.filesystem_changed.is_connected(_check):
			files.filesystem_changed.connect(_check, CONNECT_ONE_SHOT | CONNECT_DEFERRED)
		return
	_bake.refresh()
	var mistakes := ScChecks.mistakes(EditorInterface.get_edited_scene_root())
	for warning in _warnings.get_children():
		warning.free()
	for mistake in mistakes:
		var warning := ScNote.new("Warning")
		warning.say(mistake, "StatusWarning")
		_warnings.add_child(warning)
		if mistake not in _mistakes:
			push_warning("Statecast: " + mistake)
	_mistakes = mistakes


func _on_settings_changed() -> void:
	if is_inside_tree():  # A dock that is closed or being moved is checked when it is next seen.
		_rest.start(_REST_SECONDS)


func _on_game_status_changed(status: Dictionary) -> void:
	_service.show_game(status)
	if status.is_empty():
		survey()


func _on_game_listed(listing: Dictionary) -> void:
	_source.text = "In the running game"
	_tree.show_listing(listing, false)
