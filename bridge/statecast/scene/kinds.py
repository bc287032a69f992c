"""The kinds that a connection has declared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from statecast import limits
from statecast.errors import InputError
from statecast.scene.boxes import DEFAULT_COLOR
from statecast.scene.environment import Vector
from statecast.scene.proxy import Proxy
from statecast.scene.skin import Skin
from statecast.scene.snapshot import Fade, Kind
from statecast.wire import codec, fields, wire_pb2
from statecast.wire.skins import decode_skin


@dataclass(frozen=True)
class KindTable:
    """It never changes. Where two handles share a key, the later declaration describes it."""

    handles: dict[int, tuple[str, Vector]] = field(default_factory=dict)  # Key and colour.
    kinds: dict[str, Kind] = field(default_factory=dict)
    proxies: dict[str, Proxy] = field(default_factory=dict)
    # By the key that declared it: each skin, and its message, which cutting it does not keep.
    declared_skins: dict[str, tuple[Skin, bytes]] = field(default_factory=dict)

    @cached_property
    def skins(self) -> dict[str, Skin]:
        """By the key of each joint's kind."""
        return {key: skin for skin, _ in self.declared_skins.values() for key in skin.kinds}

    @cached_property
    def mesh_bytes(self) -> int:
        """About how much its proxies and skins take on the wire."""
        proxies = sum(12 * (len(p.vertices) + len(p.triangles)) for p in self.proxies.values())
        return proxies + sum(len(data) for _, data in self.declared_skins.values())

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
        declared = _with_skins(self.declared_skins, messages, handles)
        triangles = sum(len(proxy.triangles) for proxy in proxies.values())
        triangles += sum(skin.triangle_count for skin, _ in declared.values())
        limits.check(triangles, limits.PROXY_TRIANGLES, "proxy triangles")
        vertices = sum(len(proxy.vertices) for proxy in proxies.values())
        vertices += sum(len(skin.vertices) for skin, _ in declared.values())
        limits.check(vertices, limits.PROXY_VERTICES, "proxy vertices")
        return KindTable(handles, kinds, proxies, declared)

    def messages(self) -> list[wire_pb2.Kind]:
        skins = {key: data for key, (_, data) in self.declared_skins.items()}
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
                skin=wire_pb2.Skin.FromString(skins[key]) if key in skins else None,
            )
            for handle, (key, color) in self.handles.items()
        ]


def _with_skins(
    declared: Mapping[str, tuple[Skin, bytes]],
    messages: Sequence[wire_pb2.Kind],
    handles: Mapping[int, tuple[str, Vector]],
) -> dict[str, tuple[Skin, bytes]]:
    def key_of(handle: int) -> str:
        if handle not in handles:
            raise InputError(f"a skin uses the undeclared kind {handle}")
        return handles[handle][0]

    skins = dict(declared)
    for message in messages:
        skins.pop(message.key, None)
        if message.HasField("skin"):
            skin = decode_skin(message.skin, key_of)
            skins[message.key] = skin, message.skin.SerializeToString()
    return skins


def _decode_fade(message: wire_pb2.Kind) -> Fade | None:
    if not message.HasField("fade"):
        return None
    unseen, solid = fields.numbers((message.fade.unseen, message.fade.solid), 2, "a kind's fade")
    return Fade(unseen, solid, message.fade.dithered)


def _encode_fade(fade: Fade | None) -> wire_pb2.Fade | None:
    return None if fade is None else wire_pb2.Fade(**vars(fade))
