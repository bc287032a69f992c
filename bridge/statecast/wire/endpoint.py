"""Addresses, and the proof that lets a client in from one that is not loopback."""

import hmac
import ipaddress
import re
from dataclasses import dataclass
from typing import Self

from statecast.errors import InputError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5757"

_FORM = re.compile(r"(?:tcp://)?(\[[0-9a-f:.]+\]|[\w.-]+|\*):([0-9]{1,5}|\*)/?", re.I | re.A)


@dataclass(frozen=True)
class Endpoint:
    host: str  # An IPv6 address keeps its brackets.
    port: int  # 0 lets a listener take any free one.

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _FORM.fullmatch(text.strip())
        if not match or (port := 0 if match[2] == "*" else int(match[2])) > 65535:
            raise InputError(f"{text!r} is not an address such as {DEFAULT_ENDPOINT}")
        return cls("127.0.0.1" if match[1].lower() == "localhost" else match[1], port)

    @property
    def is_ipv6(self) -> bool:
        return self.host.startswith("[")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"tcp://{self.host}:{self.port or '*'}"


def prove(token: str, nonce: bytes) -> bytes:
    return hmac.digest(token.encode("utf-8", "surrogateescape"), nonce, "sha256")
