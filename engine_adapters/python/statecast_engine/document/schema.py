"""The shape of a world program. The published JSON Schema is made from these classes."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from statecast_engine import limits
from statecast_engine.document.reading import Scalar
from statecast_engine.document.values import (
    AS_NUMBER,
    AS_WHOLE,
    Conditions,
    Effects,
    Fact,
    Flag,
    Formula,
    Name,
    Names,
    Number,
    Text,
    Value,
    is_nothing,
    listed,
)

VERSION = 1

Positive = Annotated[float, Field(gt=0, le=1e6), AS_NUMBER]
Unsigned = Annotated[float, Field(ge=0, le=1e6), AS_NUMBER]
Triple = Annotated[list[Formula], Field(min_length=3, max_length=3)]
Place = Annotated[list[Formula], Field(min_length=2, max_length=3)]
Point = Annotated[list[Number], Field(min_length=3, max_length=3)]
Size = Annotated[list[Positive], Field(min_length=3, max_length=3)]
Body = Annotated[
    Literal["fixed", "dynamic", "ghost", "none"],
    BeforeValidator(lambda node: node.lower() if isinstance(node, str) else node),
]

_TIMERS = {
    "type": ["string", "array", "object"],
    "items": {"type": "string"},
    "additionalProperties": {"type": "number"},
}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, node: object) -> object:
        if is_nothing(node):
            return {}
        if not isinstance(node, dict):
            return node
        folded: dict[str, object] = {}
        for key, value in node.items():
            name = key.lower().replace("-", "_").replace(" ", "_").replace("colour", "color")
            if name in folded:
                raise ValueError(f"has the duplicate key `{key}`; remove one of them")
            folded[name] = value
        # `body: none` and `terrain: none` say something; elsewhere nothing means the default.
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {
            name: value
            for name, value in folded.items()
            if name not in known
            or not is_nothing(value)
            or (name in ("body", "terrain") and value != "")
        }


class Physics(Section):
    gravity: Annotated[float, Field(ge=-1e3, le=1e3), AS_NUMBER] = 9.8
    """Metres a second, each second."""
    rate: Annotated[int, Field(ge=1, le=1000), AS_WHOLE] = 60
    """Ticks a second."""


class Terrain(Section):
    size: Annotated[list[Positive], Field(min_length=2, max_length=2)] = [100, 100]
    """Metres along x and z, centred on the origin."""
    category: Text = "grass"
    color: Text | None = None
    height: Formula | None = None
    """A formula of x and z. Without it the ground is flat, at y = 0."""
    fenced: Flag = True
    """Whether dynamic bodies are kept from leaving it."""


class Sky(Section):
    hour: Formula = "10"
    """From 0 to 24. It places the sun, and may change."""
    color: Text | None = None
    fog: Unsigned = 0
    """Density, for each metre."""


class Part(Section):
    """A box that is drawn, in the entity's own axes: x right, y up from its foot, -z ahead."""

    size: Triple
    at: Triple = ["0", "0", "0"]
    """The middle of its underside."""
    heading: Formula = "0"
    pitch: Formula = "0"
    roll: Formula = "0"
    category: Text | None = None
    color: Text | None = None
    when: Formula | None = None
    """It is drawn only while this holds."""


class Bone(Section):
    """At rest, in the entity's own axes. For a plan's bone, only what is to change."""

    parent: Name | None = None
    from_: Point | None = Field(default=None, alias="from")
    """Its joint. The default is where its parent ends."""
    to: Point | None = None
    """Where it ends."""
    thickness: Annotated[list[Positive], Field(min_length=2, max_length=2)] | None = None
    """Across it: the two of width, height and depth that it does not lie along."""
    color: Text | None = None
    pitch: Formula | None = None
    """Degrees about its joint, added to the plan's animation."""
    heading: Formula | None = None
    roll: Formula | None = None


class Skeleton(Section):
    plan: Literal["biped", "quadruped"] | None = None
    """Built-in bones, scaled to the type's height, with their animation."""
    bones: dict[Name, Bone] = Field(default={}, max_length=limits.BONES)


class Motion(Section):
    model: Text
    """A file from `statecast train motion`, relative to this one."""
    character: Text | None = None
    """Which of the model's. The default is the type's name, or its category."""
    chooses: Annotated[
        list[Text], BeforeValidator(listed, json_schema_input_type=list[str] | str)
    ] = []
    """The actions that it may begin by itself. The default is all that it has seen end."""
    separation: Positive | None = None
    """The most metres from the nearest other entity that a model drives."""


def _named_by(key: str) -> Callable[[object], object]:
    """A word may stand for a section that has only this key."""
    return lambda node: {Scalar(key, node.line): node} if isinstance(node, Scalar) else node


class Type(Section):
    extends: Name | None = None
    category: Text | None = None
    """What renderers draw it as. The default is the type's name."""
    size: Size | None = None
    """Width, height and depth in metres. The default is a one-metre cube."""
    color: Text | None = None
    body: Body | None = None
    """fixed (the default): solid, and nothing pushes it. dynamic: falls and is pushed. ghost:
    touches but blocks nothing. none: has no box."""
    mass: Positive | None = None
    bounce: Annotated[float, Field(ge=0, le=1), AS_NUMBER] | None = None
    friction: Unsigned | None = None
    gravity: Number | None = None
    """How much of the world's gravity it feels. The default is 1."""
    attributes: dict[Name, Value] = {}
    """Each attribute with its first value: a number, true or false, or text."""
    relations: dict[Name, Name] = {}
    """Each relation with the type of entity that it points to."""
    timers: Annotated[Names, WithJsonSchema(_TIMERS)] = []
    """Attributes that count down in seconds, and raise the event of their name at zero."""
    parts: dict[Name, Part] = Field(default={}, max_length=limits.PARTS)
    skeleton: Annotated[
        Skeleton | None,
        BeforeValidator(
            _named_by("plan"),
            json_schema_input_type=Skeleton | Literal["biped", "quadruped"] | None,
        ),
    ] = None
    """Bones that are drawn in place of its own box."""
    motion: Annotated[
        Motion | None,
        BeforeValidator(_named_by("model"), json_schema_input_type=Motion | str | None),
    ] = None
    """A learned model that moves it. The model brings its own bones."""

    @model_validator(mode="before")
    @classmethod
    def _timers_with_values(cls, node: object) -> object:
        if isinstance(node, dict) and isinstance(timers := node.get("timers"), dict):
            attributes = node.get("attributes") or {}
            if isinstance(attributes, dict):
                return node | {"timers": list(timers), "attributes": timers | attributes}
        return node


class Entity(Section):
    type: Name | None = None
    """The default is the type of the same name, or else a new one."""
    at: Place | None = None
    """Its foot: [x, z] on the ground, or [x, y, z]."""
    count: Annotated[int, Field(ge=0, le=limits.ENTITIES), AS_WHOLE] | None = None
    """Makes several, named NAME_1, NAME_2 and so on. Formulas can use `index`, from 0."""
    places: list[Place] | None = None
    """Makes one at each place."""
    heading: Formula | None = None
    """Degrees, turning left from -z."""
    pitch: Formula | None = None
    roll: Formula | None = None
    velocity: Triple | None = None
    size: Triple | None = None
    category: Text | None = None
    color: Text | None = None
    body: Body | None = None
    attributes: dict[Name, Value] = {}
    relations: dict[Name, Formula] = {}


class Action(Section):
    by: Names = []
    """The types that may do it, as `self`. The default is any."""
    target: Name | None = None
    """The type that it is done to, as `target`."""
    params: dict[Name, Value] = {}
    """Each parameter with its default."""
    let: dict[Name, Formula] = {}
    requires: Conditions = []
    """Each precondition, with the reason to give when it fails."""
    cooldown: Unsigned = 0
    do: Effects


class Rule(Section):
    on: Name = "tick"
    """tick, start, spawn, collide, touch, or the name of an event, timer or action."""
    for_: Names = Field(default=[], alias="for")
    """The types that it runs for, as `self`."""
    with_: Names = Field(default=[], alias="with")
    """The types that `other` must have; `ground` for the terrain."""
    every: Positive | None = None
    """Seconds between runs."""
    after: Unsigned | None = None
    """Seconds before the first run. Without `every` or `on`, that is the only run."""
    let: dict[Name, Formula] = {}
    when: Formula | None = None
    chance: Formula | None = None
    """From 0 to 1, for each run."""
    once: Flag = False
    do: Effects


class Waypoint(Section):
    time: Unsigned
    at: Point
    look_at: Point


class Camera(Section):
    follow: Formula | None = None
    """An entity. `at` and `look_at` are then measured from its foot."""
    at: Triple | None = None
    look_at: Triple | None = None
    turn: Flag = False
    """Whether it turns with the entity that it follows."""
    lag: Unsigned = 0
    """Seconds that it takes to catch up."""
    fov: Annotated[float, Field(ge=1, le=170), AS_NUMBER] = 50
    """Degrees from top to bottom."""
    orthographic: Positive | None = None
    """Metres from top to bottom, for a view without perspective."""
    path: list[Waypoint] = []
    loop: Flag = False


class Player(Section):
    controls: Formula | None = None
    """The entity that is `self` for these keys."""
    camera: Name | None = None
    keys: dict[Text, Effects] = {}
    """Effects for each tick that a key is held."""
    taps: dict[Text, Effects] = {}
    """Effects for the tick at which a key goes down."""
    autoplay: dict[Text, Formula] = {}
    """The built-in policy: each key, with the condition under which it is held."""
    score: Formula | None = None
    """Its change is the reward in reinforcement learning."""


class Display(Section):
    text: Text | None = None
    """With formulas in braces: `Score {score}`."""
    bar: Formula | None = None
    """From 0 to `max`."""
    max: Formula = "100"
    at: Annotated[
        Literal["top left", "top", "top right", "center", "bottom left", "bottom", "bottom right"],
        BeforeValidator(
            lambda node: (
                node.lower().replace("_", " ").replace("-", " ").replace("centre", "center")
                if isinstance(node, str)
                else node
            )
        ),
    ] = "top left"
    color: Text = "white"
    when: Formula | None = None
    player: Name | None = None
    """Shows it in one player's view only."""


def _displays(node: object) -> object:
    items = [node] if isinstance(node, Scalar | dict) else node
    if not isinstance(items, list):
        return node
    return [{Scalar("text", i.line): i} if isinstance(i, Scalar) else i for i in items]


def _events(node: object) -> object:
    names = [node] if isinstance(node, Scalar) else node
    if isinstance(names, list) and all(isinstance(name, Scalar) for name in names):
        return {name: {} for name in names}
    if isinstance(node, dict):
        return {name: {} if is_nothing(values) else values for name, values in node.items()}
    return node


def _rules(node: object) -> object:
    """Rules in a list are named by their `name`, or else numbered."""
    if not isinstance(node, list) or not all(isinstance(rule, dict) and rule for rule in node):
        return node
    named = {}
    for number, rule in enumerate(node, 1):
        name = rule.get("name")
        if not isinstance(name, Scalar):
            name = Scalar(f"rule_{number}", next(iter(rule)).line)
        if name in named:
            raise ValueError(f"has two rules named `{name}`; rename one of them")
        named[name] = {key: value for key, value in rule.items() if key != "name"}
    return named


_NAMED_VALUES = {
    "type": ["object", "null"],
    "additionalProperties": {"type": ["number", "boolean", "string"]},
}
_EVENTS = {
    "type": ["array", "object"],
    "items": {"type": "string"},
    "additionalProperties": _NAMED_VALUES,
}


class Document(Section):
    """A Statecast world program."""

    model_config = ConfigDict(title="World")

    schema_: Text | None = Field(default=None, alias="$schema")
    version: Annotated[int, Field(ge=1), AS_WHOLE] = VERSION
    """Of the language."""
    name: Text = "World"
    description: Text = ""
    reference: Text | None = None
    """A picture, relative to this file, that diffusion renderers take as their reference."""
    seed: Annotated[int, Field(ge=0, lt=2**63), AS_WHOLE] = 0
    physics: Physics = Physics()
    terrain: Annotated[
        Terrain | None,
        BeforeValidator(
            lambda node: None if is_nothing(node) or node == "none" else node,
            json_schema_input_type=Terrain | Literal["none"] | None,
        ),
    ] = Terrain()
    sky: Sky = Sky()
    facts: dict[Name, Fact] = {}
    """State that no camera sees, with its first value. Facts can be put in groups."""
    timers: dict[Name, Unsigned] = {}
    """Facts that count down in seconds, and raise the event of their name at zero."""
    events: Annotated[
        dict[Name, dict[Name, Value]], BeforeValidator(_events), WithJsonSchema(_EVENTS)
    ] = {}
    """Events that rules emit, each with the values that it carries and their defaults."""
    types: dict[Name, Type] = Field(default={}, max_length=limits.TYPES)
    entities: dict[Name, Entity] = {}
    actions: dict[Name, Action] = {}
    rules: Annotated[dict[Text, Rule], BeforeValidator(_rules)] = {}
    win: Formula | None = None
    lose: Formula | None = None
    cameras: dict[Name, Camera] = {}
    players: dict[Name, Player] = Field(default={}, max_length=16)
    hud: Annotated[
        list[Display], BeforeValidator(_displays, json_schema_input_type=list[Display | str])
    ] = Field(default=[], max_length=64)


def json_schema() -> dict[str, Any]:
    """The JSON Schema of world programs."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | (
        Document.model_json_schema()
    )
