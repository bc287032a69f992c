"""The service's side of the greeting. What gets past it is parsed messages from known clients."""

import hmac
import logging
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from statecast import limits
from statecast.errors import InputError
from statecast.service.router import Peer, Router
from statecast.wire import codec, fields, wire_pb2
from statecast.wire.codec import Buffer
from statecast.wire.endpoint import Endpoint, prove

log = logging.getLogger(__name__)

_QUIET_SECONDS = 60.0


@dataclass(frozen=True)
class Joined:
    """A client was welcomed. One that greets again joins again, without leaving."""

    peer: Peer
    hello: wire_pb2.Hello


@dataclass(frozen=True)
class Received:
    peer: Peer
    message: wire_pb2.ClientMessage
    parts: list[memoryview]  # Those after the message.
    decode_seconds: float = 0.0
    size: int = 0  # Bytes, of all its parts.


@dataclass(frozen=True)
class Left:
    """A client said goodbye, or its connection closed."""

    peer: Peer


class Listener:
    def __init__(self, endpoint: str, welcome: wire_pb2.Welcome, token: str | None = None) -> None:
        address = Endpoint.parse(endpoint)
        if not token and not address.is_loopback:
            raise InputError(
                f"{endpoint} is not a loopback address, so it needs a token: "
                "give --token, or set STATECAST_TOKEN"
            )
        self.router = Router(address)
        self._token = token
        self._welcome = wire_pb2.ServiceMessage(welcome=welcome)
        self._welcome.welcome.protocol = codec.PROTOCOL
        self._challenged: dict[Peer, tuple[bytes, wire_pb2.Hello]] = {}
        self._clients: set[Peer] = set()
        self._quiet_until = 0.0

    def receive(self, most: int = 64) -> Joined | Received | Left | None:
        """The next thing that happened, without waiting. It reads at most `most` messages."""
        for _ in range(most):
            if (received := self.router.receive()) is None:
                break
            peer, parts = received
            try:
                if event := self._leave(peer) if parts is None else self._read(peer, parts):
                    return event
            except InputError as error:
                self.refuse(peer, str(error))
        return None

    def send(
        self, peer: Peer, message: wire_pb2.ServiceMessage, parts: Sequence[Buffer] = ()
    ) -> None:
        self.router.send(peer, [message.SerializeToString(), *parts])

    def refuse(
        self, peer: Peer, reason: str, *, fatal: bool = False, recording: bool = False
    ) -> None:
        text = reason.encode(errors="replace").decode()  # A path in it need not be UTF-8.
        error = wire_pb2.Error(message=text, fatal=fatal, recording=recording)
        self.send(peer, wire_pb2.ServiceMessage(error=error))

    def _read(self, peer: Peer, parts: list[memoryview]) -> Joined | Received | Left | None:
        known, data, started = peer in self._clients, parts[0], time.perf_counter()
        message = codec.parse(wire_pb2.ClientMessage, data) if known else codec.parse_greeting(data)
        if message is not None:
            match message.WhichOneof("body"):
                case None:
                    raise InputError("malformed message: it has no body that this service knows")
                case "hello":
                    return self._greet(peer, message.hello)
                case "proof":
                    return self._check(peer, message.proof)
                case "goodbye":
                    return self._leave(peer)
                case _ if known:
                    seconds, size = time.perf_counter() - started, sum(map(len, parts))
                    return Received(peer, message, parts[1:], seconds, size)
        self.send(peer, wire_pb2.ServiceMessage(resync=wire_pb2.Resync()))
        return None

    def _greet(self, peer: Peer, hello: wire_pb2.Hello) -> Joined | None:
        fields.name(hello.adapter, "an adapter's name")
        limits.check(len(hello.actions), limits.ACTIONS, "actions")
        if not hello.protocol:
            self.refuse(peer, f"protocol 0 does not exist; use {codec.PROTOCOL}", fatal=True)
        elif not self._token or peer in self._clients:
            return self._admit(peer, hello)
        else:
            # A repeated greeting gets the same nonce, so a proof that is on its way still holds.
            nonce, _ = self._challenged.setdefault(peer, (secrets.token_bytes(32), hello))
            self.send(peer, wire_pb2.ServiceMessage(challenge=wire_pb2.Challenge(nonce=nonce)))
        return None

    def _check(self, peer: Peer, proof: wire_pb2.Proof) -> Joined | None:
        if peer in self._clients:
            return None
        if not self._token or peer not in self._challenged:
            raise InputError("a proof came without a challenge")
        nonce, hello = self._challenged.pop(peer)
        if hmac.compare_digest(proof.mac, prove(self._token, nonce)):
            return self._admit(peer, hello)
        if (now := time.monotonic()) >= self._quiet_until:  # Or a stranger could fill the log.
            self._quiet_until = now + _QUIET_SECONDS
            log.warning("a client was refused, as its token is wrong")
        self.refuse(peer, "the token is wrong", fatal=True)
        return None

    def _admit(self, peer: Peer, hello: wire_pb2.Hello) -> Joined:
        others = [client for client in self._clients - {peer} if not self.router.is_gone(client)]
        limits.check(len(others) + 1, limits.CLIENTS, "clients")
        self._clients.add(peer)
        self.send(peer, self._welcome)
        return Joined(peer, hello)

    def _leave(self, peer: Peer) -> Left | None:
        self._challenged.pop(peer, None)
        if peer not in self._clients:
            return None
        self._clients.remove(peer)
        return Left(peer)
