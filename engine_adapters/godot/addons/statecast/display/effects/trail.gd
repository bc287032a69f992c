extends RefCounted
## Where an emitter in world coordinates has left the particles that may still be alive.

## It is kept in this many pieces for each lifetime of its particles.
const _PIECES := 6
## A piece is kept for as many lifetimes as Godot runs a stopped emitter, and this many ticks more.
const _LIFETIMES := 1.2
const _LATE_TICKS := 2

## How many ticks it has followed.
var ticks := 0
## How far the emitter moved in the last of them.
var step := Vector3.ZERO

## The newest first, and when each last grew.
var _pieces: Array[AABB] = []
var _grown_at: Array[float] = []
var _begun_at := -INF
var _seconds := 0.0
var _last: Vector3
var _was_emitting := false
var _is_scripted := false


## The emitter is `at` a point, `seconds` later by its particles' clock.
func follow(at: Vector3, seconds: float, lifetime: float, is_emitting: bool) -> void:
	_seconds += seconds
	ticks += 1
	step = at - _last if ticks > 1 else Vector3.ZERO
	if ticks == 2:  # A new one emits where it is spawned, and moves before it is first seen.
		_pieces[0] = _pieces[0].expand(at - 3.0 * step)
	# One that has particles which it did not emit gets them from a script, at any time.
	_is_scripted = not is_emitting and (_is_scripted or _pieces.is_empty())
	if is_emitting or _was_emitting or _is_scripted:
		if _pieces.is_empty() or _seconds - _begun_at > lifetime / _PIECES:
			_begun_at = _seconds
			_pieces.push_front(AABB(_last if _was_emitting else at, Vector3.ZERO))
			_grown_at.push_front(_seconds)
		_pieces[0] = _pieces[0].expand(at)
		_grown_at[0] = _seconds
	while _pieces and _seconds - _grown_at[-1] > _LIFETIMES * lifetime + _LATE_TICKS * seconds:
		_pieces.pop_back()
		_grown_at.pop_back()
	_last = at
	_was_emitting = is_emitting


## In this tick the renderer is told that it is `at` another point.
func displace(at: Vector3) -> void:
	if _pieces and _grown_at[0] == _seconds:
		_pieces[0] = _pieces[0].expand(at)


## Boxes that hold it. Pieces are joined for as long as they fit in `metres`.
func boxes(metres: float) -> Array[AABB]:
	var joined: Array[AABB] = []
	for piece in _pieces:
		if joined and joined[-1].merge(piece).get_longest_axis_size() <= metres:
			joined[-1] = joined[-1].merge(piece)
		else:
			joined.append(piece)
	return joined
