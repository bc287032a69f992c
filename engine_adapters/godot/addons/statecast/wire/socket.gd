@tool
extends RefCounted
## Keeps a ZMTP connection up on a thread of its own, so that the game never waits for the network.

const ScZmtp := preload("zmtp.gd")

const _RETRY_MSEC := 200
const _HANDSHAKE_MSEC := 3000
const _GOODBYE_MSEC := 500
## GDScript cannot sleep on a socket, so the thread polls it, more slowly once it has gone quiet.
const _BUSY_USEC := 200
const _ACTIVE_USEC := 3000
const _QUIET_USEC := 10_000
const _QUIET_AFTER_MSEC := 500

var _host: String
var _port: int
var _thread := Thread.new()
var _mutex := Mutex.new()
var _alarm := Semaphore.new()

# Guarded by the mutex.
var _inbox: Array[Array] = []
var _outbox: Array[Array] = []
var _connection := 0
var _wake_at := -1
var _must_drop := false
var _must_stop := false


func _init(host: String, port: int) -> void:
	_host = host
	_port = port
	_thread.start(_run)


## Writes what is queued, if that is quick, and ends the thread.
func close() -> void:
	_mutex.lock()
	_must_stop = true
	_mutex.unlock()
	_thread.wait_to_finish()


## A message meant for a connection that has since ended is thrown away.
func send(connection: int, parts: Array) -> void:
	_mutex.lock()
	if connection == _connection:
		_outbox.append(parts)
	_mutex.unlock()


## Returns what has happened, as [connection, parts]. Connections count from 1. No parts means
## that this connection has begun, or with connection 0, that the last one has ended.
func receive() -> Array[Array]:
	_mutex.lock()
	var received := _inbox
	_inbox = []
	_mutex.unlock()
	return received


## Sleeps until there is something to receive, or for about `usec`.
func wait(usec: int) -> void:
	_mutex.lock()
	var must_sleep := _inbox.is_empty() and usec > 0
	if must_sleep:
		_wake_at = Time.get_ticks_usec() + usec
	_mutex.unlock()
	if must_sleep:
		_alarm.wait()  # It has no timeout of its own, so the thread keeps the time.


## Ends a connection. Another is then tried.
func drop(connection: int) -> void:
	_mutex.lock()
	_must_drop = _must_drop or connection == _connection
	_mutex.unlock()


func _run() -> void:
	var count := 0
	while not _is_stopping():
		var zmtp := ScZmtp.new(_host, _port)
		if _shake_hands(zmtp):
			count += 1
			_announce(count)
			_serve(zmtp, count)
			_announce(0)
		zmtp.close()
		var retry_at := Time.get_ticks_msec() + _RETRY_MSEC
		while Time.get_ticks_msec() < retry_at and not _is_stopping():
			_nap(_QUIET_USEC)


func _shake_hands(zmtp: ScZmtp) -> bool:
	var deadline := Time.get_ticks_msec() + _HANDSHAKE_MSEC
	while not (zmtp.is_broken or _is_stopping()) and Time.get_ticks_msec() < deadline:
		zmtp.exchange()
		if zmtp.is_ready:
			return true
		_nap(_QUIET_USEC)
	return false


func _serve(zmtp: ScZmtp, connection: int) -> void:
	var active_at := Time.get_ticks_msec()
	while not zmtp.is_broken:
		_mutex.lock()
		var outgoing := _outbox
		_outbox = []
		var must_drop := _must_drop
		var must_stop := _must_stop
		_mutex.unlock()
		if must_drop:
			return
		for parts in outgoing:
			zmtp.send(parts)
		var incoming := zmtp.exchange()
		_mutex.lock()
		for parts in incoming:
			_inbox.append([connection, parts])
		_mutex.unlock()

		if outgoing or incoming:
			active_at = Time.get_ticks_msec()
		var idle := Time.get_ticks_msec() - active_at
		if must_stop and (not zmtp.is_busy() or idle > _GOODBYE_MSEC):
			return
		if idle > _QUIET_AFTER_MSEC:
			_nap(_QUIET_USEC)
		else:
			_nap(_BUSY_USEC if zmtp.is_busy() else _ACTIVE_USEC)


func _nap(usec: int) -> void:
	_mutex.lock()
	if _wake_at >= 0 and (_inbox or Time.get_ticks_usec() >= _wake_at):
		_wake_at = -1
		_alarm.post()
	_mutex.unlock()
	OS.delay_usec(usec)


func _announce(connection: int) -> void:
	_mutex.lock()
	_connection = connection
	_must_drop = false
	_outbox.clear()
	_inbox.append([connection, []])
	_mutex.unlock()


func _is_stopping() -> bool:
	_mutex.lock()
	var stopping := _must_stop
	_mutex.unlock()
	return stopping
