"""A client's side of one connection: the socket and the greeting."""

import math
import time
from collections.abc import Sequence

import zmq

from statecast import limits
from statecast.errors import StatecastError
from statecast.wire import codec, wire_pb2
from statecast.wire.codec import Buffer
from statecast.wire.endpoint import Endpoint, prove

CONNECT_SECONDS = 5.0  # The longest wait for something to listen.
_ROOM_MILLISECONDS = 100


class ServiceError(StatecastError):
    """A client did not get what it asked the service for."""


class RefusedError(ServiceError):
    """The service answered with an `Error`."""

    tick = 0  # Of the update that was refused or could not be drawn.


class NoServiceError(ServiceError, ConnectionError):
    """Nothing listens, or the service went away."""


class ServiceTimeoutError(ServiceError, TimeoutError):
    """The service is there, but did not answer in time."""


class Connection:
    """Once the service has closed it, `receive` says so, and it is of no more use."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        dealer: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket = dealer
        dealer.linger = 0
        dealer.ipv6 = endpoint.is_ipv6
        dealer.reconnect_ivl = 25
        dealer.maxmsgsize = limits.MESSAGE_BYTES
        self._monitor = dealer.get_monitor_socket(zmq.EVENT_CONNECTED | zmq.EVENT_DISCONNECTED)
        self._poller = zmq.Poller()
        self._poller.register(dealer, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)

    def greet(self, hello: wire_pb2.Hello, token: str | None, timeout: float) -> wire_pb2.Welcome:
        """Connects, and proves the token if the service asks for it."""
        try:
            self._socket.connect(str(self.endpoint))
        except zmq.ZMQError as error:
            raise NoServiceError(f"cannot connect to {self.endpoint}: {error}") from None
        if not self._monitor.poll(math.ceil(1000 * min(timeout, CONNECT_SECONDS))):
            raise NoServiceError(
                f"no service is listening on {self.endpoint}; start one with `statecast serve`"
            )
        self._monitor.recv_multipart()  # The next event can only be the end of this connection.
        deadline = time.monotonic() + timeout
        self.send(wire_pb2.ClientMessage(hello=hello))
        while True:
            message, _ = self.receive(deadline)
            if message.HasField("welcome"):
                if message.welcome.protocol != codec.PROTOCOL:
                    raise ServiceError(
                        f"the service speaks protocol {message.welcome.protocol}, "
                        f"and this client {codec.PROTOCOL}"
                    )
                return message.welcome
            if message.HasField("challenge"):
                if not token:
                    raise ServiceError(
                        f"the service on {self.endpoint} needs a token: "
                        "pass token=, or set STATECAST_TOKEN"
                    )
                proof = wire_pb2.Proof(mac=prove(token, message.challenge.nonce))
                self.send(wire_pb2.ClientMessage(proof=proof))

    def send(self, message: wire_pb2.ClientMessage, parts: Sequence[Buffer] = ()) -> None:
        data = message.SerializeToString()
        limits.check(len(data), limits.MESSAGE_BYTES, "bytes in a message")
        try:
            self._socket.send_multipart([data, *parts], zmq.NOBLOCK, copy=False)
        except zmq.Again:
            raise NoServiceError(f"the service on {self.endpoint} takes no messages") from None

    @property
    def has_news(self) -> bool:
        """Whether `receive` would return or raise at once."""
        return bool(self._poller.poll(0))

    def wait_for_room(self, deadline: float) -> None:
        """Until `send` would be taken, or there is news."""
        while not self._socket.poll(_ROOM_MILLISECONDS, zmq.POLLOUT) and not self.has_news:
            if time.monotonic() > deadline:
                raise ServiceTimeoutError(f"the service on {self.endpoint} did not read in time")

    def receive(self, deadline: float) -> tuple[wire_pb2.ServiceMessage, list[memoryview]]:
        """Waits until `deadline` on the monotonic clock. An `Error` is raised."""
        ready: dict[object, int] = {}
        while not ready:
            if (left := deadline - time.monotonic()) <= 0:
                raise ServiceTimeoutError(f"the service on {self.endpoint} did not answer in time")
            ready = dict(self._poller.poll(math.ceil(1000 * min(left, 0.5))))
        if self._socket not in ready:
            raise NoServiceError(f"the service on {self.endpoint} closed the connection")
        first, *parts = (part.buffer for part in self._socket.recv_multipart(copy=False))
        message = codec.parse(wire_pb2.ServiceMessage, first)
        if message.HasField("error"):
            refusal = RefusedError(message.error.message)
            refusal.tick = message.error.tick
            raise refusal
        return message, parts

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close(linger=0)
            self._socket.close()
