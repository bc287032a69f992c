"""A game that is not the duel, small enough to be learned in seconds."""

from pathlib import Path

from tests.cli.running import run

FROZEN = Path(__file__).with_name("format-1.safetensors")
DUEL = Path(__file__).parents[2] / "examples/worlds/duel.yaml"

# The strategies are words that the tests' text encoder knows.
WORLD = """
name: Siege
physics: {rate: 10}
terrain: {size: [40, 40]}
facts: {strategy: knight}
types:
  hero: {size: [1.5, 2, 1], body: ghost, color: red, attributes: {charge: 0}}
  tower: {body: none, attributes: {health: 6, stock: 0}}
entities:
  hero: {at: [0, 0]}
  tower: {}
actions:
  walk: {by: hero, params: {way: 0}, requires: [abs(x + way) < 3.5], do: x += way}
  blast:
    by: hero
    requires: {charge >= 3: "the charge is {charge}"}
    do: [charge = 0, "tower.health = max(tower.health - 2, 0)"]
rules:
  begin: {on: start, do: 'strategy = choice("knight", "boat")'}
  recharge: {for: hero, do: "charge = min(charge + 1, 3)"}
  hoard: {when: strategy == "boat", do: tower.stock += 1}
win: tower.health == 0
cameras:
  fixed: {at: [0, 1, 6], look_at: [0, 1, 0]}
players:
  hero:
    keys: {a: walk(-1), d: walk(1), g: blast()}
    autoplay: {a: chance(0.3), d: chance(0.3), g: chance(0.2)}
hud:
  - {bar: tower.health, max: 6, color: lime}
  - {bar: hero.charge, max: 3, at: top right}
  - {text: "Stock {tower.stock}", at: bottom}
"""
EXPORT = "--episodes 16 --seconds 2.5 --frames 5 --size 16x8 --split 3,0,1 --most-clips 12"
TINY = "--width 32 --state-width 32 --state-tokens 1 --layers 1 --patch 4 --batch 4 --device cpu"


def save_data(folder):
    (folder / "siege.yaml").write_text(WORLD)
    shares = ("won=25%", "blast:by=hero=25%", "refused:action=blast,reason=the charge*=25%")
    balance = [word for share in shares for word in ("--balance", share)]
    fast = ("--renderer", "maps", "--workers", 1)
    run("export", folder / "siege.yaml", "-o", folder / "data", *EXPORT.split(), *balance, *fast)
    return folder / "data"


def train(data, output, *flags, steps=4):
    return run("train", "joint", data, "-o", output, *TINY.split(), "--steps", steps, *flags)
