extends RefCounted
## A set whose members take turns, for checks that would cost too much to make on all each tick.

var _members: Array[Object] = []
var _places: Dictionary[Object, int] = {}
var _next := 0


func size() -> int:
	return _members.size()


func add(member: Object) -> void:
	if not _places.has(member):
		_places[member] = _members.size()
		_members.append(member)


func erase(member: Object) -> void:
	var place: int = _places.get(member, -1)
	if place >= 0:
		_members[place] = _members[-1]
		_places[_members[place]] = place
		_members.pop_back()
		_places.erase(member)


## The next `count` members, or all of them if there are no more.
func take(count: int) -> Array[Object]:
	if count >= _members.size():
		return _members.duplicate()
	if _next >= _members.size():
		_next = 0
	_next += count
	return _members.slice(_next - count, _next)
