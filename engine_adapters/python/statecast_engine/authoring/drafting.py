"""The full grammar: the model writes the whole program, held to the language's own schema."""

import json
from collections.abc import Sequence
from importlib import resources
from typing import Any

from statecast.chat.contract import Chat, Message, Schema
from statecast.chat.replies import payload
from statecast_engine.authoring import staging
from statecast_engine.authoring.asking import Rejected, complaint, lesson
from statecast_engine.authoring.lifting import Setting
from statecast_engine.document.findings import Finding, Mistake
from statecast_engine.document.reading import Node, parse
from statecast_engine.document.schema import json_schema
from statecast_engine.document.values import FLAGS, NOTHING

LANGUAGE = resources.files(__package__).joinpath("language.txt").read_text("utf-8")
NOT_THE_MODELS = ("$schema", "version", "description", "reference", "seed")

_ASKED = "A knight has 30 seconds to gather 6 coins. A wolf hunts him, and three bites are the end."
_WRITTEN = {
    "name": "Coins",
    "facts": {"score": 0},
    "timers": {"clock": 30},
    "types": {
        "knight": {"size": [0.7, 1.8, 0.5], "body": "dynamic", "attributes": {"health": 3}},
        "coin": {"size": [0.5, 0.5, 0.1], "color": "gold", "body": "ghost"},
        "wolf": {"size": [0.5, 0.9, 1.4], "body": "dynamic"},
    },
    "entities": {
        "hero": {"type": "knight", "at": [0, 0]},
        "coins": {"type": "coin", "at": ["random(-9, 9)", "random(-9, 9)"], "count": 6},
        "wolf": {"at": [0, -12]},
    },
    "rules": {
        "gather": {
            "on": "collide",
            "for": "coin",
            "with": "knight",
            "do": ["score += 1", "remove()"],
        },
        "hunt": {"for": "wolf", "do": "chase(hero, 3)"},
        "bite": {"on": "collide", "for": "knight", "with": "wolf", "do": "health -= 1"},
    },
    "win": "count(coin) == 0",
    "lose": "hero.health <= 0 or clock == 0",
    "cameras": {"behind": {"follow": "hero", "at": [0, 7, 9]}},
    "players": {
        "hero": {
            "keys": {"w": "walk(0, -5)", "s": "walk(0, 5)", "a": "walk(-5, 0)", "d": "walk(5, 0)"}
        }
    },
    "hud": ["Coins {score}   Time {ceil(clock)}", {"bar": "health", "max": 3}],
}
_LESSON = lesson(
    f"Write the world program of the game that is described, as one JSON object.\n\n{LANGUAGE}",
    [(_ASKED, _WRITTEN)],
)


class Drafter:
    """Remembers its last draft, so that the model can mend it."""

    def __init__(self, chat: Chat, description: str, setting: Setting | None) -> None:
        self._chat, self._setting, self._last = chat, setting, ""
        if setting:
            description += (
                "\n\nThe game is set in a picture. These entities are found in it, and are added "
                f"for you, with a camera named {staging.CAMERA}. Declare their types to give them "
                f"a body or attributes.\n{json.dumps(staging.entries(setting))}"
            )
        self._request = Message("user", description, [setting.rgb] if setting else [])

    def __call__(self, problems: Sequence[str], temperature: float) -> dict[str, Any]:
        messages = [*_LESSON, self._request]
        if problems:
            again = f"{complaint(problems)}\nWrite the whole program again, without them."
            messages += [Message("assistant", self._last), Message("user", again)]
        self._last = self._chat(messages, _schema(), temperature)
        program = _read(self._last)
        program = staging.staged(program, self._setting) if self._setting else program
        if not program.get("entities"):
            raise Rejected("the world is empty; put what the game needs under `entities`")
        return program


def _schema() -> Schema:
    schema = json_schema()
    kept = {k: v for k, v in schema["properties"].items() if k not in NOT_THE_MODELS}
    # llama.cpp makes required keys come first, so effects would precede what they are for.
    for section in ("Action", "Rule"):
        del schema["$defs"][section]["required"]
    # The model is not told of jointed characters.
    for section in ("Skeleton", "Bone", "Motion"):
        del schema["$defs"][section]
    for key in ("skeleton", "motion"):
        del schema["$defs"]["Type"]["properties"][key]
    return schema | {"properties": kept, "required": ["name"]}


def _read(reply: str) -> dict[str, Any]:
    """By the engine's reader, which takes YAML too, and knows the limits and duplicate keys."""
    findings: list[Finding] = []
    try:
        tree = parse(payload(reply), findings)
    except Mistake as mistake:
        raise Rejected(f"the answer is cut short or malformed: {mistake.finding.cause}") from None
    if findings or not isinstance(tree, dict):
        raise Rejected(*[*map(str, findings)] or ["the answer is not a JSON object"])
    return {k: v for k, v in _plain(tree).items() if k.lower() not in NOT_THE_MODELS}


def _plain(node: Node) -> Any:
    if isinstance(node, dict):
        return {str(key): _plain(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if node.quoted or node.lower() == "none":
        return str(node)
    if node.lower() in (*NOTHING, *FLAGS):
        return FLAGS.get(node.lower())
    try:
        return json.loads(node, parse_constant=str) if node[-1].isdigit() else str(node)
    except ValueError:
        return str(node)
