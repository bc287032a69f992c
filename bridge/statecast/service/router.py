"""A ROUTER socket that knows when a peer has gone, and never blocks on one that does not read."""

import contextlib
import errno
import math
import socket
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import psutil
import zmq
from zmq.utils.monitor import recv_monitor_message

from statecast import limits
from statecast.errors import StatecastError
from statecast.wire.codec import Buffer
from statecast.wire.endpoint import Endpoint

_IN_FLIGHT = 8  # Messages that ZeroMQ holds for a peer that is not reading.
_OUTBOX, _OUTBOX_BYTES = 256, 64 * 2**20  # Then this much waits here, and any more is dropped.
_RETRY_SECONDS = 0.005  # A ROUTER cannot be polled for room towards one peer.
_LONGEST_WAIT = 0.5  # A signal does not interrupt the wait on every platform.
_QUIET_MESSAGES = 4096  # Peers are read in turn, so one that is silent this long has no more.


class Peer(NamedTuple):
    """A peer may choose its identity, so the connection's descriptor is part of its name."""

    identity: bytes
    descriptor: int


class Router:
    """Only `wake` may be called from a second thread or a signal handler."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._context = zmq.Context()
        self._socket = router = self._context.socket(zmq.ROUTER)
        router.linger = 0
        router.ipv6 = endpoint.is_ipv6
        router.router_mandatory = True
        router.maxmsgsize = limits.MESSAGE_BYTES
        router.sndhwm = _IN_FLIGHT
        router.rcvhwm = 256  # Past it TCP holds the sender back; nothing is lost.
        # These find a machine that vanished. ZMTP pings would also drop a game in a debugger.
        router.tcp_keepalive, router.tcp_keepalive_idle = 1, 5
        router.tcp_keepalive_intvl, router.tcp_keepalive_cnt = 2, 5
        self._monitor = router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        try:
            router.bind(str(endpoint))
        except zmq.ZMQError as error:
            self._close_sockets()
            raise StatecastError(f"cannot listen on {endpoint}: {_why(error, endpoint)}") from None
        self.endpoint = router.getsockopt_string(zmq.LAST_ENDPOINT)
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self._poller = zmq.Poller()
        for source in (router, self._monitor, self._alarm.fileno()):
            self._poller.register(source, zmq.POLLIN)
        # By descriptor. A peer may be read after another has been given its descriptor, and then
        # only sending tells which of them is there.
        self._connections: dict[int, set[Peer]] = {}
        self._gone: dict[Peer, int] = {}  # The value of `_received` when each was last heard.
        self._received = 0
        self._outboxes: dict[Peer, deque[Sequence[Buffer]]] = {}

    @property
    def connections(self) -> int:
        return len(self._connections)

    def wait(self, seconds: float, *, reading: bool = True) -> None:
        """Returns when there may be something to receive or send, on `wake`, or after `seconds`."""
        if reading != (self._socket in self._poller):
            self._poller.register(self._socket, zmq.POLLIN if reading else 0)
        has_news = reading and self._gone
        longest = 0 if has_news else _RETRY_SECONDS if self._outboxes else _LONGEST_WAIT
        ready = dict(self._poller.poll(math.ceil(1000 * max(0, min(seconds, longest)))))
        if self._alarm.fileno() in ready:
            self._alarm.recv(4096)
        if self._monitor in ready:
            self._follow_connections()
        for peer in list(self._outboxes):
            self._empty_outbox(peer)

    def wake(self) -> None:
        with contextlib.suppress(OSError):  # Already ringing, or closed.
            self._bell.send(b"\0")

    def receive(self) -> tuple[Peer, list[memoryview] | None] | None:
        """The next message, if one waits. After a peer's last, it comes with `None` for parts."""
        if self._gone and self._received - min(self._gone.values()) > _QUIET_MESSAGES:
            return self._forget()
        try:
            identity, *parts = self._socket.recv_multipart(zmq.NOBLOCK, copy=False)
        except zmq.Again:
            return self._forget() if self._gone else None
        self._received += 1
        try:
            descriptor = parts[0].get(zmq.SRCFD)
        except zmq.ZMQError:  # libzmq reads stray bytes, such as a browser's, as ZMTP 1.
            return None
        assert isinstance(descriptor, int)
        peer = Peer(identity.bytes, descriptor)
        if peer not in self._connections.get(descriptor, ()):
            self._follow_connections()  # An earlier holder of the descriptor goes first.
            if peer in self._gone or descriptor not in self._connections:
                self._gone[peer] = self._received
            else:
                self._connections[descriptor].add(peer)
        return peer, [part.buffer for part in parts]

    def send(self, peer: Peer, parts: Sequence[Buffer]) -> None:
        """Large parts are not copied, so they must not change afterwards."""
        self._follow_connections()  # If the peer has gone, a stranger may have taken its identity.
        outbox = self._outboxes.setdefault(peer, deque())
        waiting = sum(len(part) for message in outbox for part in message)
        if len(outbox) < _OUTBOX and waiting < _OUTBOX_BYTES:
            outbox.append(parts)
        self._empty_outbox(peer)

    def is_gone(self, peer: Peer) -> bool:
        return peer not in self._connections.get(peer.descriptor, ())

    def is_backed_up(self, peer: Peer) -> bool:
        return peer in self._outboxes

    def close(self, linger_seconds: float = 0.0) -> None:
        """Gives what has been sent up to `linger_seconds` to leave."""
        if not self._socket.closed:
            self._socket.linger = round(1000 * linger_seconds)
            self._close_sockets()
            self._alarm.close()
            self._bell.close()

    def _close_sockets(self) -> None:
        self._socket.disable_monitor()
        self._monitor.close(linger=0)
        self._socket.close()
        self._context.term()  # It returns once the port is free.

    def _empty_outbox(self, peer: Peer) -> None:
        outbox = self._outboxes[peer]
        try:
            while outbox and not self.is_gone(peer):
                self._socket.send_multipart([peer.identity, *outbox[0]], zmq.NOBLOCK, copy=False)
                outbox.popleft()
                self._let_go(self._connections[peer.descriptor] - {peer})
        except zmq.Again:
            return
        except zmq.ZMQError as error:
            if error.errno != zmq.EHOSTUNREACH:
                raise
            self._let_go({peer})
        del self._outboxes[peer]

    def _let_go(self, peers: set[Peer]) -> None:
        for peer in peers:
            self._connections[peer.descriptor].remove(peer)
            self._gone[peer] = self._received

    def _follow_connections(self) -> None:
        while int(self._monitor.getsockopt(zmq.EVENTS)) & zmq.POLLIN:
            event = recv_monitor_message(self._monitor)
            descriptor = int(event["value"])
            for peer in self._connections.pop(descriptor, ()):
                self._gone[peer] = self._received
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._connections[descriptor] = set()

    def _forget(self) -> tuple[Peer, None]:
        peer = min(self._gone, key=self._gone.__getitem__)
        del self._gone[peer]
        self._outboxes.pop(peer, None)
        return peer, None


def _why(error: zmq.ZMQError, endpoint: Endpoint) -> str:
    if error.errno in (errno.ENODEV, zmq.EADDRNOTAVAIL):
        return f"{endpoint.host} is not an address of this machine"
    if error.errno != zmq.EADDRINUSE:
        return zmq.strerror(error.errno or 0)
    with contextlib.suppress(psutil.Error):
        for held in psutil.net_connections("tcp"):
            listens = held.status == psutil.CONN_LISTEN
            if listens and held.laddr and held.laddr.port == endpoint.port and held.pid:
                return f"the port is in use by {psutil.Process(held.pid).name()} (pid {held.pid})"
    return "the port is in use by a process that this user cannot see"
