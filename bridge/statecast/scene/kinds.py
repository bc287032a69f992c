"""The kinds that a connection has declared."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from statecast import limits
from statecast.errors import InputError
from statecast.scene.boxes import DEFAULT_COLOR
from statecast.scene.environment import Vector
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Fade, Kind
from statecast.wire import codec, fields, wire_pb2


@dataclass(frozen=True)
class KindTable:
    """It never changes. Where two handles share a key, the later declaration describes it."""

    handles: dict[int, tuple[str, Vector]] = field(default_factory=dict)  # Key and colour.
    kinds: dict[str, Kind] = field(default_factory=dict)
    proxies: dict[str, Proxy] = field(default_factory=dict)

    def declaring(self, messages: Sequence[wire_pb2.Kind]) -> "KindTable":
        if not messages:
            return self
        limits.check(len(messages), limits.KINDS, "kinds")
        handles, kinds, proxies = dict(self.handles), dict(self.kinds), dict(self.proxies)
        for message in messages:
            key = fields.name(message.key, "a kind's key")
            if not message.id:
                raise InputError(f"kind {key!r} has the id 0; ids start at 1")
            if message.id in handles and handles[message.id][0] != key:
                raise InputError(
                    f"kind {message.id} is {handles[message.id][0]!r} and cannot become {key!r}"
                )
            handles[message.id] = (
                key,
                fields.vector(message.color, "a kind's colour", DEFAULT_COLOR),
            )
            label = fields.name(message.label, "a kind's label")
            revision = fields.name(message.revision, "a kind's revision")
            kinds[key] = Kind(label, not message.shadowless, _decode_fade(message), revision)
            if message.HasField("proxy"):
                proxies[key] = codec.decode_proxy(message.proxy)
            else:
                proxies.pop(key, None)
        limits.check(len(handles), limits.KINDS, "kinds")
        triangles = sum(len(proxy.triangles) for proxy in proxies.values())
        limits.check(triangles, limits.PROXY_TRIANGLES, "proxy triangles")
        vertices = sum(len(proxy.vertices) for proxy in proxies.values())
        limits.check(vertices, limits.PROXY_VERTICES, "proxy vertices")
        return KindTable(handles, kinds, proxies)

    def messages(self) -> list[wire_pb2.Kind]:
        return [
            wire_pb2.Kind(
                id=handle,
                key=key,
                color=color,
                shadowless=not self.kinds[key].casts_shadow,
                label=self.kinds[key].label,
                revision=self.kinds[key].revision,
                fade=_encode_fade(self.kinds[key].fade),
                proxy=codec.encode_proxy(self.proxies[key]) if key in self.proxies else None,
            )
            for handle, (key, color) in self.handles.items()
        ]


def _decode_fade(message: wire_pb2.Kind) -> Fade | None:
    if not message.HasField("fade"):
        return None
    return Fade(*fields.numbers((message.fade.unseen, message.fade.solid), 2, "a kind's fade"))


def _encode_fade(fade: Fade | None) -> wire_pb2.Fade | None:
    return None if fade is None else wire_pb2.Fade(unseen=fade.unseen, solid=fade.solid)
