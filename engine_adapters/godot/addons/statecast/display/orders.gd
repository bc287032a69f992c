extends RefCounted
## The frames that have been asked for and have not come, and how long that may take.

const MOST := 2

## The game's own picture is due back within half a second, of which drawing it takes some.
const _PATIENCE_MSEC := 350
const _WAITS_REMEMBERED := 3

var _ticks: Array[int] = []
var _waiting_since := -1
var _waits: Array[int] = []


func count() -> int:
	return _ticks.size()


func place(tick: int) -> void:
	_ticks.append(tick)
	if _waiting_since < 0:
		_waiting_since = Time.get_ticks_msec()


## A frame has come. It settles every order up to its tick.
func fill(tick: int) -> void:
	if _waiting_since >= 0:
		_waits = _waits.slice(1 - _WAITS_REMEMBERED)
		_waits.append(waited_msec())
	cancel(tick)
	_waiting_since = Time.get_ticks_msec() if _ticks else -1


## No frame will come for the orders up to `tick`.
func cancel(tick: int) -> void:
	while _ticks and _ticks[0] <= tick:
		_ticks.pop_front()


func waited_msec() -> int:
	return Time.get_ticks_msec() - _waiting_since if _waiting_since >= 0 else 0


## A renderer that is always slow is given longer, or the two pictures would take turns.
func msec_until_overdue() -> int:
	var usual: int = _waits.min() if _waits.size() == _WAITS_REMEMBERED else 0
	return maxi(_PATIENCE_MSEC, 2 * usual) - waited_msec()
