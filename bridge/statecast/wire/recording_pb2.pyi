# mypy: disable-error-code="type-arg"
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Setup(_message.Message):
    __slots__ = ("adapter", "actions", "renderers", "looks", "options")
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    RENDERERS_FIELD_NUMBER: _ClassVar[int]
    LOOKS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    adapter: str
    actions: _containers.RepeatedScalarFieldContainer[str]
    renderers: _containers.RepeatedScalarFieldContainer[str]
    looks: _containers.RepeatedScalarFieldContainer[str]
    options: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, adapter: _Optional[str] = ..., actions: _Optional[_Iterable[str]] = ..., renderers: _Optional[_Iterable[str]] = ..., looks: _Optional[_Iterable[str]] = ..., options: _Optional[_Iterable[str]] = ...) -> None: ...

class Keyframe(_message.Message):
    __slots__ = ("updates", "highest_tick")
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    HIGHEST_TICK_FIELD_NUMBER: _ClassVar[int]
    updates: int
    highest_tick: int
    def __init__(self, updates: _Optional[int] = ..., highest_tick: _Optional[int] = ...) -> None: ...

class Remainder(_message.Message):
    __slots__ = ("categories", "kinds", "parts", "velocities")
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    VELOCITIES_FIELD_NUMBER: _ClassVar[int]
    categories: _containers.RepeatedScalarFieldContainer[str]
    kinds: _containers.RepeatedScalarFieldContainer[str]
    parts: bytes
    velocities: bytes
    def __init__(self, categories: _Optional[_Iterable[str]] = ..., kinds: _Optional[_Iterable[str]] = ..., parts: _Optional[bytes] = ..., velocities: _Optional[bytes] = ...) -> None: ...

class Gap(_message.Message):
    __slots__ = ("updates", "pictures")
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    PICTURES_FIELD_NUMBER: _ClassVar[int]
    updates: int
    pictures: int
    def __init__(self, updates: _Optional[int] = ..., pictures: _Optional[int] = ...) -> None: ...

class Drawn(_message.Message):
    __slots__ = ("view", "tick", "age")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    view: int
    tick: int
    age: float
    def __init__(self, view: _Optional[int] = ..., tick: _Optional[int] = ..., age: _Optional[float] = ...) -> None: ...
