# mypy: disable-error-code="type-arg"
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DepthEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DEPTH_ENCODING_NONE: _ClassVar[DepthEncoding]
    DEPTH_ENCODING_FLOAT32: _ClassVar[DepthEncoding]
    DEPTH_ENCODING_LOG18: _ClassVar[DepthEncoding]
    DEPTH_ENCODING_ZSTD_FLOAT16: _ClassVar[DepthEncoding]

class ColorEncoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COLOR_ENCODING_RGB8: _ClassVar[ColorEncoding]
    COLOR_ENCODING_JPEG: _ClassVar[ColorEncoding]
DEPTH_ENCODING_NONE: DepthEncoding
DEPTH_ENCODING_FLOAT32: DepthEncoding
DEPTH_ENCODING_LOG18: DepthEncoding
DEPTH_ENCODING_ZSTD_FLOAT16: DepthEncoding
COLOR_ENCODING_RGB8: ColorEncoding
COLOR_ENCODING_JPEG: ColorEncoding

class ClientMessage(_message.Message):
    __slots__ = ("hello", "proof", "update", "captured", "done", "goodbye")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    GOODBYE_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    proof: Proof
    update: Update
    captured: Captured
    done: Done
    goodbye: Goodbye
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., proof: _Optional[_Union[Proof, _Mapping]] = ..., update: _Optional[_Union[Update, _Mapping]] = ..., captured: _Optional[_Union[Captured, _Mapping]] = ..., done: _Optional[_Union[Done, _Mapping]] = ..., goodbye: _Optional[_Union[Goodbye, _Mapping]] = ...) -> None: ...

class ServiceMessage(_message.Message):
    __slots__ = ("challenge", "welcome", "frame", "resync", "command", "error")
    CHALLENGE_FIELD_NUMBER: _ClassVar[int]
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    RESYNC_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    challenge: Challenge
    welcome: Welcome
    frame: Frame
    resync: Resync
    command: Command
    error: Error
    def __init__(self, challenge: _Optional[_Union[Challenge, _Mapping]] = ..., welcome: _Optional[_Union[Welcome, _Mapping]] = ..., frame: _Optional[_Union[Frame, _Mapping]] = ..., resync: _Optional[_Union[Resync, _Mapping]] = ..., command: _Optional[_Union[Command, _Mapping]] = ..., error: _Optional[_Union[Error, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("protocol", "adapter", "features", "actions")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    ADAPTER_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    adapter: str
    features: _containers.RepeatedScalarFieldContainer[str]
    actions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, protocol: _Optional[int] = ..., adapter: _Optional[str] = ..., features: _Optional[_Iterable[str]] = ..., actions: _Optional[_Iterable[str]] = ...) -> None: ...

class Challenge(_message.Message):
    __slots__ = ("nonce",)
    NONCE_FIELD_NUMBER: _ClassVar[int]
    nonce: bytes
    def __init__(self, nonce: _Optional[bytes] = ...) -> None: ...

class Proof(_message.Message):
    __slots__ = ("mac",)
    MAC_FIELD_NUMBER: _ClassVar[int]
    mac: bytes
    def __init__(self, mac: _Optional[bytes] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("protocol", "features", "renderers", "looks", "capture_interval")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    RENDERERS_FIELD_NUMBER: _ClassVar[int]
    LOOKS_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    features: _containers.RepeatedScalarFieldContainer[str]
    renderers: _containers.RepeatedScalarFieldContainer[str]
    looks: _containers.RepeatedScalarFieldContainer[str]
    capture_interval: float
    def __init__(self, protocol: _Optional[int] = ..., features: _Optional[_Iterable[str]] = ..., renderers: _Optional[_Iterable[str]] = ..., looks: _Optional[_Iterable[str]] = ..., capture_interval: _Optional[float] = ...) -> None: ...

class Goodbye(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Resync(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Error(_message.Message):
    __slots__ = ("message", "fatal", "tick", "command", "recording")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    FATAL_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    RECORDING_FIELD_NUMBER: _ClassVar[int]
    message: str
    fatal: bool
    tick: int
    command: int
    recording: bool
    def __init__(self, message: _Optional[str] = ..., fatal: bool = ..., tick: _Optional[int] = ..., command: _Optional[int] = ..., recording: bool = ...) -> None: ...

class Update(_message.Message):
    __slots__ = ("tick", "time", "full", "kinds", "despawns", "spawns", "changes", "poses", "environment", "events", "input", "views", "settings")
    TICK_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    FULL_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    DESPAWNS_FIELD_NUMBER: _ClassVar[int]
    SPAWNS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    POSES_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    VIEWS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    tick: int
    time: float
    full: bool
    kinds: _containers.RepeatedCompositeFieldContainer[Kind]
    despawns: _containers.RepeatedScalarFieldContainer[int]
    spawns: _containers.RepeatedCompositeFieldContainer[Entity]
    changes: _containers.RepeatedCompositeFieldContainer[EntityChange]
    poses: Poses
    environment: Environment
    events: _containers.RepeatedCompositeFieldContainer[Event]
    input: Input
    views: _containers.RepeatedCompositeFieldContainer[View]
    settings: Settings
    def __init__(self, tick: _Optional[int] = ..., time: _Optional[float] = ..., full: bool = ..., kinds: _Optional[_Iterable[_Union[Kind, _Mapping]]] = ..., despawns: _Optional[_Iterable[int]] = ..., spawns: _Optional[_Iterable[_Union[Entity, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[EntityChange, _Mapping]]] = ..., poses: _Optional[_Union[Poses, _Mapping]] = ..., environment: _Optional[_Union[Environment, _Mapping]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., input: _Optional[_Union[Input, _Mapping]] = ..., views: _Optional[_Iterable[_Union[View, _Mapping]]] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ...) -> None: ...

class Kind(_message.Message):
    __slots__ = ("id", "key", "color", "shadowless", "proxy", "label", "fade", "revision", "skin")
    ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    SHADOWLESS_FIELD_NUMBER: _ClassVar[int]
    PROXY_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    FADE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    SKIN_FIELD_NUMBER: _ClassVar[int]
    id: int
    key: str
    color: _containers.RepeatedScalarFieldContainer[float]
    shadowless: bool
    proxy: Proxy
    label: str
    fade: Fade
    revision: str
    skin: Skin
    def __init__(self, id: _Optional[int] = ..., key: _Optional[str] = ..., color: _Optional[_Iterable[float]] = ..., shadowless: bool = ..., proxy: _Optional[_Union[Proxy, _Mapping]] = ..., label: _Optional[str] = ..., fade: _Optional[_Union[Fade, _Mapping]] = ..., revision: _Optional[str] = ..., skin: _Optional[_Union[Skin, _Mapping]] = ...) -> None: ...

class Fade(_message.Message):
    __slots__ = ("unseen", "solid", "dithered")
    UNSEEN_FIELD_NUMBER: _ClassVar[int]
    SOLID_FIELD_NUMBER: _ClassVar[int]
    DITHERED_FIELD_NUMBER: _ClassVar[int]
    unseen: float
    solid: float
    dithered: bool
    def __init__(self, unseen: _Optional[float] = ..., solid: _Optional[float] = ..., dithered: bool = ...) -> None: ...

class Skin(_message.Message):
    __slots__ = ("kinds", "mesh_from_box", "surfaces", "one_sided")
    KINDS_FIELD_NUMBER: _ClassVar[int]
    MESH_FROM_BOX_FIELD_NUMBER: _ClassVar[int]
    SURFACES_FIELD_NUMBER: _ClassVar[int]
    ONE_SIDED_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedScalarFieldContainer[int]
    mesh_from_box: bytes
    surfaces: _containers.RepeatedCompositeFieldContainer[SkinSurface]
    one_sided: bool
    def __init__(self, kinds: _Optional[_Iterable[int]] = ..., mesh_from_box: _Optional[bytes] = ..., surfaces: _Optional[_Iterable[_Union[SkinSurface, _Mapping]]] = ..., one_sided: bool = ...) -> None: ...

class SkinSurface(_message.Message):
    __slots__ = ("vertices", "normals", "triangles", "joints_a_vertex", "joints", "weights")
    VERTICES_FIELD_NUMBER: _ClassVar[int]
    NORMALS_FIELD_NUMBER: _ClassVar[int]
    TRIANGLES_FIELD_NUMBER: _ClassVar[int]
    JOINTS_A_VERTEX_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    vertices: bytes
    normals: bytes
    triangles: bytes
    joints_a_vertex: int
    joints: bytes
    weights: bytes
    def __init__(self, vertices: _Optional[bytes] = ..., normals: _Optional[bytes] = ..., triangles: _Optional[bytes] = ..., joints_a_vertex: _Optional[int] = ..., joints: _Optional[bytes] = ..., weights: _Optional[bytes] = ...) -> None: ...

class Proxy(_message.Message):
    __slots__ = ("vertices", "triangles", "one_sided", "periods")
    VERTICES_FIELD_NUMBER: _ClassVar[int]
    TRIANGLES_FIELD_NUMBER: _ClassVar[int]
    ONE_SIDED_FIELD_NUMBER: _ClassVar[int]
    PERIODS_FIELD_NUMBER: _ClassVar[int]
    vertices: bytes
    triangles: bytes
    one_sided: bool
    periods: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, vertices: _Optional[bytes] = ..., triangles: _Optional[bytes] = ..., one_sided: bool = ..., periods: _Optional[_Iterable[float]] = ...) -> None: ...

class Entity(_message.Message):
    __slots__ = ("id", "category", "name", "parts", "attributes", "relations")
    ID_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_FIELD_NUMBER: _ClassVar[int]
    id: int
    category: str
    name: str
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    attributes: _containers.RepeatedCompositeFieldContainer[Attribute]
    relations: _containers.RepeatedCompositeFieldContainer[Relation]
    def __init__(self, id: _Optional[int] = ..., category: _Optional[str] = ..., name: _Optional[str] = ..., parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ..., attributes: _Optional[_Iterable[_Union[Attribute, _Mapping]]] = ..., relations: _Optional[_Iterable[_Union[Relation, _Mapping]]] = ...) -> None: ...

class Part(_message.Message):
    __slots__ = ("id", "kind", "bone", "color")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BONE_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: int
    bone: int
    color: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[int] = ..., bone: _Optional[int] = ..., color: _Optional[_Iterable[float]] = ...) -> None: ...

class EntityChange(_message.Message):
    __slots__ = ("id", "attributes", "relations")
    ID_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    RELATIONS_FIELD_NUMBER: _ClassVar[int]
    id: int
    attributes: _containers.RepeatedCompositeFieldContainer[Attribute]
    relations: _containers.RepeatedCompositeFieldContainer[Relation]
    def __init__(self, id: _Optional[int] = ..., attributes: _Optional[_Iterable[_Union[Attribute, _Mapping]]] = ..., relations: _Optional[_Iterable[_Union[Relation, _Mapping]]] = ...) -> None: ...

class Attribute(_message.Message):
    __slots__ = ("name", "flag", "integer", "number", "text")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FLAG_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    name: str
    flag: bool
    integer: int
    number: float
    text: str
    def __init__(self, name: _Optional[str] = ..., flag: bool = ..., integer: _Optional[int] = ..., number: _Optional[float] = ..., text: _Optional[str] = ...) -> None: ...

class Relation(_message.Message):
    __slots__ = ("name", "targets")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    name: str
    targets: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., targets: _Optional[_Iterable[int]] = ...) -> None: ...

class Poses(_message.Message):
    __slots__ = ("parts", "world_from_box", "velocities")
    PARTS_FIELD_NUMBER: _ClassVar[int]
    WORLD_FROM_BOX_FIELD_NUMBER: _ClassVar[int]
    VELOCITIES_FIELD_NUMBER: _ClassVar[int]
    parts: bytes
    world_from_box: bytes
    velocities: bytes
    def __init__(self, parts: _Optional[bytes] = ..., world_from_box: _Optional[bytes] = ..., velocities: _Optional[bytes] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("name", "entity", "attributes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ENTITY_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    name: str
    entity: int
    attributes: _containers.RepeatedCompositeFieldContainer[Attribute]
    def __init__(self, name: _Optional[str] = ..., entity: _Optional[int] = ..., attributes: _Optional[_Iterable[_Union[Attribute, _Mapping]]] = ...) -> None: ...

class Input(_message.Message):
    __slots__ = ("actions",)
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[Action]
    def __init__(self, actions: _Optional[_Iterable[_Union[Action, _Mapping]]] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("name", "strength")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    name: str
    strength: float
    def __init__(self, name: _Optional[str] = ..., strength: _Optional[float] = ...) -> None: ...

class Environment(_message.Message):
    __slots__ = ("sun", "ambient", "background", "fog", "lamps", "decals")
    SUN_FIELD_NUMBER: _ClassVar[int]
    AMBIENT_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    FOG_FIELD_NUMBER: _ClassVar[int]
    LAMPS_FIELD_NUMBER: _ClassVar[int]
    DECALS_FIELD_NUMBER: _ClassVar[int]
    sun: Sun
    ambient: _containers.RepeatedScalarFieldContainer[float]
    background: _containers.RepeatedScalarFieldContainer[float]
    fog: Fog
    lamps: _containers.RepeatedCompositeFieldContainer[Lamp]
    decals: _containers.RepeatedCompositeFieldContainer[Decal]
    def __init__(self, sun: _Optional[_Union[Sun, _Mapping]] = ..., ambient: _Optional[_Iterable[float]] = ..., background: _Optional[_Iterable[float]] = ..., fog: _Optional[_Union[Fog, _Mapping]] = ..., lamps: _Optional[_Iterable[_Union[Lamp, _Mapping]]] = ..., decals: _Optional[_Iterable[_Union[Decal, _Mapping]]] = ...) -> None: ...

class Sun(_message.Message):
    __slots__ = ("direction", "color", "shadow", "shadow_fades_from", "shadow_fades_to")
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FADES_FROM_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FADES_TO_FIELD_NUMBER: _ClassVar[int]
    direction: _containers.RepeatedScalarFieldContainer[float]
    color: _containers.RepeatedScalarFieldContainer[float]
    shadow: float
    shadow_fades_from: float
    shadow_fades_to: float
    def __init__(self, direction: _Optional[_Iterable[float]] = ..., color: _Optional[_Iterable[float]] = ..., shadow: _Optional[float] = ..., shadow_fades_from: _Optional[float] = ..., shadow_fades_to: _Optional[float] = ...) -> None: ...

class Fog(_message.Message):
    __slots__ = ("color", "density")
    COLOR_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    color: _containers.RepeatedScalarFieldContainer[float]
    density: float
    def __init__(self, color: _Optional[_Iterable[float]] = ..., density: _Optional[float] = ...) -> None: ...

class Lamp(_message.Message):
    __slots__ = ("position", "color", "range", "decay", "direction", "cone_degrees")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    DECAY_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    CONE_DEGREES_FIELD_NUMBER: _ClassVar[int]
    position: _containers.RepeatedScalarFieldContainer[float]
    color: _containers.RepeatedScalarFieldContainer[float]
    range: float
    decay: float
    direction: _containers.RepeatedScalarFieldContainer[float]
    cone_degrees: float
    def __init__(self, position: _Optional[_Iterable[float]] = ..., color: _Optional[_Iterable[float]] = ..., range: _Optional[float] = ..., decay: _Optional[float] = ..., direction: _Optional[_Iterable[float]] = ..., cone_degrees: _Optional[float] = ...) -> None: ...

class Decal(_message.Message):
    __slots__ = ("kind", "world_from_box")
    KIND_FIELD_NUMBER: _ClassVar[int]
    WORLD_FROM_BOX_FIELD_NUMBER: _ClassVar[int]
    kind: str
    world_from_box: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, kind: _Optional[str] = ..., world_from_box: _Optional[_Iterable[float]] = ...) -> None: ...

class Camera(_message.Message):
    __slots__ = ("width", "height", "world_from_camera", "clip_from_camera")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WORLD_FROM_CAMERA_FIELD_NUMBER: _ClassVar[int]
    CLIP_FROM_CAMERA_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    world_from_camera: _containers.RepeatedScalarFieldContainer[float]
    clip_from_camera: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., world_from_camera: _Optional[_Iterable[float]] = ..., clip_from_camera: _Optional[_Iterable[float]] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("id", "camera", "draw", "cut", "depth", "timed", "jpeg_quality", "any_size")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    DRAW_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    TIMED_FIELD_NUMBER: _ClassVar[int]
    JPEG_QUALITY_FIELD_NUMBER: _ClassVar[int]
    ANY_SIZE_FIELD_NUMBER: _ClassVar[int]
    id: int
    camera: Camera
    draw: bool
    cut: bool
    depth: bool
    timed: bool
    jpeg_quality: int
    any_size: bool
    def __init__(self, id: _Optional[int] = ..., camera: _Optional[_Union[Camera, _Mapping]] = ..., draw: bool = ..., cut: bool = ..., depth: bool = ..., timed: bool = ..., jpeg_quality: _Optional[int] = ..., any_size: bool = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ("renderer", "look", "lockstep", "options", "record")
    RENDERER_FIELD_NUMBER: _ClassVar[int]
    LOOK_FIELD_NUMBER: _ClassVar[int]
    LOCKSTEP_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    renderer: str
    look: str
    lockstep: bool
    options: _containers.RepeatedCompositeFieldContainer[Attribute]
    record: bool
    def __init__(self, renderer: _Optional[str] = ..., look: _Optional[str] = ..., lockstep: bool = ..., options: _Optional[_Iterable[_Union[Attribute, _Mapping]]] = ..., record: bool = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("view", "tick", "camera", "depth", "color", "stages")
    VIEW_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    view: int
    tick: int
    camera: Camera
    depth: DepthEncoding
    color: ColorEncoding
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, view: _Optional[int] = ..., tick: _Optional[int] = ..., camera: _Optional[_Union[Camera, _Mapping]] = ..., depth: _Optional[_Union[DepthEncoding, str]] = ..., color: _Optional[_Union[ColorEncoding, str]] = ..., stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("name", "milliseconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    milliseconds: float
    def __init__(self, name: _Optional[str] = ..., milliseconds: _Optional[float] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("id", "step", "capture", "quit", "include")
    ID_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    QUIT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    id: int
    step: Step
    capture: Capture
    quit: Quit
    include: Include
    def __init__(self, id: _Optional[int] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., capture: _Optional[_Union[Capture, _Mapping]] = ..., quit: _Optional[_Union[Quit, _Mapping]] = ..., include: _Optional[_Union[Include, _Mapping]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("ticks", "input")
    TICKS_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    ticks: int
    input: Input
    def __init__(self, ticks: _Optional[int] = ..., input: _Optional[_Union[Input, _Mapping]] = ...) -> None: ...

class Capture(_message.Message):
    __slots__ = ("camera", "color", "depth", "isolate", "parts", "staged_from_world", "effects", "solid", "view", "underlay")
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    COLOR_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    ISOLATE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    STAGED_FROM_WORLD_FIELD_NUMBER: _ClassVar[int]
    EFFECTS_FIELD_NUMBER: _ClassVar[int]
    SOLID_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    UNDERLAY_FIELD_NUMBER: _ClassVar[int]
    camera: Camera
    color: bool
    depth: bool
    isolate: bool
    parts: _containers.RepeatedScalarFieldContainer[int]
    staged_from_world: _containers.RepeatedScalarFieldContainer[float]
    effects: bool
    solid: bool
    view: int
    underlay: Underlay
    def __init__(self, camera: _Optional[_Union[Camera, _Mapping]] = ..., color: bool = ..., depth: bool = ..., isolate: bool = ..., parts: _Optional[_Iterable[int]] = ..., staged_from_world: _Optional[_Iterable[float]] = ..., effects: bool = ..., solid: bool = ..., view: _Optional[int] = ..., underlay: _Optional[_Union[Underlay, _Mapping]] = ...) -> None: ...

class Underlay(_message.Message):
    __slots__ = ("color", "depth")
    COLOR_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    color: bytes
    depth: bytes
    def __init__(self, color: _Optional[bytes] = ..., depth: _Optional[bytes] = ...) -> None: ...

class Include(_message.Message):
    __slots__ = ("scenes",)
    SCENES_FIELD_NUMBER: _ClassVar[int]
    scenes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, scenes: _Optional[_Iterable[str]] = ...) -> None: ...

class Quit(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Captured(_message.Message):
    __slots__ = ("command", "tick", "capture", "depth")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    CAPTURE_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    command: int
    tick: int
    capture: Capture
    depth: DepthEncoding
    def __init__(self, command: _Optional[int] = ..., tick: _Optional[int] = ..., capture: _Optional[_Union[Capture, _Mapping]] = ..., depth: _Optional[_Union[DepthEncoding, str]] = ...) -> None: ...

class Done(_message.Message):
    __slots__ = ("command", "error")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    command: int
    error: str
    def __init__(self, command: _Optional[int] = ..., error: _Optional[str] = ...) -> None: ...
