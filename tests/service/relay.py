"""A TCP relay on loopback that a test puts before its own service: it cuts, stalls and listens."""

import base64
import re
import socket
import threading
from contextlib import suppress

from statecast.wire.endpoint import Endpoint, prove


class Relay:
    def __init__(self, endpoint, *, keeps=False):
        """With `keeps`, `heard` has the bytes of each direction of each connection."""
        self.target, self.heard, self._keeps = endpoint, [], keeps
        self.flowing = threading.Event()
        self.flowing.set()
        self._sockets = set()
        self._server = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        _shut(*self._sockets.copy())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.flowing.set()
        _shut(self._server)
        self._server.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._server.accept()[0]
                threading.Thread(target=self._join, args=(near,), daemon=True).start()

    def _join(self, near):
        with near, suppress(OSError):
            if not self.target:  # No service is up, and its old port may be anybody's.
                return
            with socket.create_connection(("127.0.0.1", Endpoint.parse(self.target).port)) as far:
                self._sockets |= {near, far}
                back = threading.Thread(target=self._carry, args=(far, near), daemon=True)
                back.start()
                self._carry(near, far)
                back.join()
                self._sockets -= {near, far}

    def _carry(self, source, sink):
        if self._keeps:
            self.heard.append(heard := bytearray())
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                self.flowing.wait()
                if self._keeps:
                    heard += data
                sink.sendall(data)
        _shut(source, sink)


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def assert_only_proved(token, relay):
    """The relay heard a proof of the token, and not the token, in any plain spelling."""
    heard, plain = b"".join(relay.heard), token.encode()
    nonces = re.findall(rb"\x0a\x22\x0a\x20(.{32})", heard, re.DOTALL)  # A `Challenge`.
    assert any(prove(token, nonce) in heard for nonce in nonces)
    spellings = plain, plain.hex().encode(), base64.b64encode(plain), token.encode("utf-16-le")
    assert not any(spelling[:12] in heard for spelling in spellings)
