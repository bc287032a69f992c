import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statecast.errors import InputError
from statecast_engine import Act, Key, Mouse, ProgramError, RuleError
from tests.engine.rig import made, run

FIELD = """
    types:
      unit: {body: ghost, attributes: {health: 10, team: red}, relations: {friend: unit}}
      boss: {extends: unit, attributes: {health: 50, team: blue}}
      wall: {size: [1, 3, 1]}
    facts: {bag: {keys: 2}}
    entities:
      grunts: {type: unit, count: 3, at: [10 * index, 0], attributes: {health: 10 + index}}
      king: {type: boss, at: [0, -5], relations: {friend: grunts_3}}
      pillar: {type: wall, at: [15, 0]}
"""


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("1 + 2 * 3 ** 2 - 7 // 2 + -7 % 3", 18),
        ("1 < 2 < 2 or not 0", True),
        ("'a' if bag.keys in (1, 2) else 'b'", "a"),
        ("clamp(9, 0, 5) + lerp(0, 10, 0.25) + hypot(3, 4)", 12.5),
        ("count(unit)", 4),
        ("count(grunts)", 3),
        ("sum(u.health for u in unit if u.team == 'red')", 33),
        ("max(u.health for u in unit)", 50),
        ("all(u.health > 9 for u in unit) and not any(u.health > 50 for u in unit)", True),
        ("king.nearest(unit)", "grunts_1"),
        ("king.count(near(unit, 11.2))", 2),
        ("king.friend.health", 12),
        ("grunts_1.friend.health", 0),
        ("first(u for u in unit if u.health > 99)", None),
        ("distance(king, grunts_1)", 5),
        ("grunts_1.bearing(grunts_2)", -90),
        ("sees(grunts_1, grunts_2) and not sees(grunts_2, grunts_3)", True),
        ("is_a(king, unit) and not is_a(grunts_1, boss)", True),
    ],
)
def test_formulas_have_their_known_values(formula, value):
    assert made(FIELD).ask(formula) == value


@given(st.floats(-1000, 1000), st.floats(-9, 9))
def test_our_own_trigonometry_agrees_with_the_standard_library(a, b):
    world = made("terrain: none")
    assert world.ask(f"sin({a!r})") == pytest.approx(math.sin(math.radians(a)), abs=1e-12)
    assert world.ask(f"cos({a!r})") == pytest.approx(math.cos(math.radians(a)), abs=1e-12)
    if abs(a) + abs(b) > 1e-100 and a:
        assert world.ask(f"atan2({a!r}, {b!r})") == pytest.approx(math.degrees(math.atan2(a, b)))


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os').getcwd()",
        "king.__class__",
        "open('x')",
        "(lambda: 1)()",
        "[1][0]",
        "9**9**9",
    ],
)
def test_the_rest_of_python_is_refused(formula):
    with pytest.raises(ProgramError):
        made(FIELD).ask(formula)


def test_changes_from_many_entities_all_count():
    world = made(FIELD)
    world.do("for g in grunts:\n  king.health -= g.health\n  bag.keys += 1")
    assert (world["king"]["health"], world.facts["bag.keys"]) == (17, 5)


def test_a_relation_follows_its_entity_and_ends_with_it():
    world = made(FIELD)
    world.do("remove(grunts_1)")
    assert world["king"]["friend"] == "grunts_3"
    world.do("remove(grunts_3)\nspawn(unit)")
    assert world["king"]["friend"] is None
    assert world.names("unit") == ["grunts_2", "king", "unit_1"]


DOORS = """
    facts: {keys: 0, opened: 0}
    types: {hero: {body: ghost}, door: {attributes: {open: false}}}
    entities: {hero: {}, door: {at: [5, 0]}}
    actions:
      unlock:
        by: hero
        target: door
        cooldown: 1
        requires: {keys > 0: "you have {keys} keys"}
        do: [keys -= 1, target.open = true]
    rules: {tally: {on: unlock, do: opened += 1}}
    players: {hero: {taps: {e: unlock(door)}, keys: {d: "move(6, 0)"}}}
"""


@pytest.mark.parametrize("order", ["e", "hero unlocks the door", Act("unlock", "hero", "door")])
def test_a_refused_action_says_why_however_it_was_ordered(order):
    world = made(DOORS)
    assert list(map(str, world.step(order).refusals)) == ["hero cannot unlock: you have 0 keys"]
    assert not world["door"]["open"]
    world.do("keys = 2")
    world.step()
    assert list(map(str, world.step(order).events)) == ["hero unlock door"]
    assert world["door"]["open"] and world.facts == {"keys": 1, "opened": 1}
    assert run(world, 1).step(order).refusals[0].reason == "it is ready in 1.0 s"


def test_orders_for_the_wrong_entities_are_refused_and_unknown_ones_are_errors():
    world = made(DOORS)
    for order, reason in [
        ("door unlocks door", "only a hero can"),
        ("hero unlocks hero", "the target is no door"),
        ("hero unlocks dor", "there is no `dor`; did you mean `door`?"),
    ]:
        assert world.step(order).refusals[0].reason == reason
    with pytest.raises(InputError, match="did you mean `unlock`"):
        world.step("hero unlok door")


def test_a_held_key_acts_each_tick_and_a_tap_once():
    world = made(DOORS.replace("cooldown: 1", "").replace("keys: 0", "keys: 9"))
    run(world, 30, "e", Key("d"))
    assert world.facts["keys"] == 8 and world["hero"]["x"] == pytest.approx(3)


def test_the_mouse_turns_and_points():
    world = made("""
        entities: {eye: {}}
        players: {eye: {keys: {always: heading -= mouse_dx / 10, mouse_left: x = pointer_x}}}
    """)
    world.step(Mouse(dx=50, pointer_x=7), "mouse_left")
    assert (world["eye"]["heading"], world["eye"]["x"]) == (-5, 7)


def test_timers_and_schedules_fire_at_their_ticks():
    world = made("""
        facts: {beats: 0, rang: 0, late: 0, firsts: 0}
        timers: {alarm: 0.5}
        types: {bomb: {timers: fuse, attributes: {fuse: 0.25}}}
        entities: {bomb: {count: 2, at: [3 * index, 0]}}
        rules:
          beat: {every: 0.25, do: beats += 1}
          ring: {on: alarm, do: rang = tick + 1}
          wait: {after: 0.75, do: late += tick + 1}
          first: {for: bomb, once: true, do: firsts += 1}
          boom: {on: fuse, do: remove()}
    """)
    assert len(run(world, 14).names()) == 2 and not run(world, 1).names()
    assert run(world, 45).facts == {"beats": 4, "rang": 30, "late": 45, "firsts": 2, "alarm": 0}


def test_chance_is_rolled_for_each_entity_and_follows_the_seed():
    text = """
        entities: {seed: {count: 4000, body: none, attributes: {grown: false}}}
        rules: {grow: {for: seed, chance: 0.25, do: grown = true}}
    """
    first, again, other = (run(made(text, seed=s), 1).column("seed", "grown") for s in (1, 1, 2))
    assert 900 < first.sum() < 1100
    assert (first == again).all() and (first != other).any()


def test_nothing_happens_after_the_end():
    world = run(made(DOORS + "    win: hero.x > 1"), 30, "d")
    assert (world.outcome, world.tick) == ("won", 11)
    assert world.step("hero unlocks door").refusals[0].reason == "the game is over"


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("{go: {do: emit(echo)}, bad: {on: echo, do: emit(echo)}}", "still raises `echo`"),
        ("{bad: {for: cell, do: 'spawn(cell, count=99)'}}", "250,000 entities"),
        ("{bad: {do: 'for i in range(1e12): n += 1'}}", "8,000,000"),
        ("{bad: {do: again()}}", "16 actions deep"),
        ("{bad: {do: n = 1 / (n - n)}}", "makes `n` infinite"),
        ("{bad: {for: cell, do: x = 1000 * (x + 1)}}", "`x` is past the limit"),
    ],
)
def test_a_runaway_rule_is_stopped_and_named_and_loses_nothing(rules, cause):
    world = made(f"""
        facts: {{n: 1}}
        entities: {{cell: {{}}}}
        actions: {{again: {{do: again()}}}}
        rules: {rules}
    """)
    with pytest.raises(RuleError, match=f"rule `bad` .*{cause}"):
        for _ in range(9):
            before = world.digest()
            world.step()
    assert world.digest() == before


def test_entities_that_compete_for_something_are_validated_in_turn():
    world = made("""
        facts: {gold: 25, meals: 0}
        types: {man: {body: ghost}, pie: {body: ghost}}
        entities: {man: {count: 3}, pie: {}}
        actions:
          buy: {by: man, requires: gold >= 10, do: gold -= 10}
          eat: {by: man, target: pie, do: [meals += 1, remove(target)]}
        rules: {all: {for: man, do: [buy(), eat(pie)]}}
    """)
    assert run(world, 1).facts == {"gold": 5, "meals": 1}


def test_a_loop_gives_what_python_would():
    world = made("facts: {a: 0, b: 0, c: 0}")
    world.do("for i in range(5):\n  a = a + 1")
    world.do("for i in range(5):\n  b = 2 * b + i\n  if c < 2: c += 1")
    assert world.facts == {"a": 5, "b": 26, "c": 2}


def test_what_is_spawned_faces_as_its_maker_does():
    world = made("types: {shot: {}}\nentities: {gun: {heading: -90}}")
    world.do("gun.spawn(shot, ahead=2)")
    assert [world["shot_1"][key] for key in ("x", "z", "heading")] == pytest.approx([2, 0, -90])


def test_pointing_does_not_undo_a_move_of_the_mouse_in_the_same_tick():
    world = made("{entities: {eye: {}}, players: {eye: {keys: {always: x += mouse_dx}}}}")
    world.step("mouse 5 0", "pointer 3 4")
    assert (world["eye"]["x"], world.ask("pointer_x")) == (5, 3)


def test_the_pointer_stays_where_it_was_put():
    world = made("terrain: none")
    world.step("pointer 3 -4.5")
    world.step(Mouse(dx=1))
    assert (world.ask("pointer_x"), world.ask("pointer_z")) == (3, -4.5)


def test_no_two_entities_have_one_name():
    with pytest.raises(ProgramError, match="also the name"):
        made("entities: {coin: {count: 3}, coin_1: {type: coin}}")
    world = made("types: {wolf: {}}\nentities: {wolf_1: {type: wolf}}")
    world.do("spawn(wolf)")
    assert world.names() == ["wolf_1", "wolf_2"]
