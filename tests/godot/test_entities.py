import pytest

from statecast.recording import read_updates
from statecast.scene.snapshot import Event
from tests.godot import rig

MARKER = "load('res://addons/statecast/statecast_entity.gd').new()"


def parts_by_category(shot):
    scene = shot.scene
    return {e.category: int((scene.boxes.ids == key).sum()) for key, e in scene.entities.items()}


def entity(shot, category):
    (found,) = (pair for pair in shot.scene.entities.items() if pair[1].category == category)
    return found


CART = """
        kept.cart = add(Node3D.new(), {"name": "Cart"})
        var body = StaticBody3D.new()
        body.name = "Wheel"
        kept.cart.add_child(body)
        box(Vector3.ZERO, Vector3.ONE, body)
        box(Vector3.ONE, Vector3.ONE, kept.cart).name = "Seat"
"""


@pytest.mark.parametrize(
    ("mark", "unmark"),
    [
        (f"kept.mark = {MARKER}; kept.cart.add_child(kept.mark)", "kept.mark.free()"),
        (
            "kept.cart.add_to_group('statecast_entity')",
            "kept.cart.remove_from_group('statecast_entity')",
        ),
        ("Statecast.set_category(kept.cart, 'cart')", "Statecast.set_category(kept.cart, '')"),
    ],
    ids=["node", "group", "call"],
)
def test_a_mark_groups_the_meshes_under_it_until_it_is_taken_off(play, mark, unmark):
    assert parts_by_category(play.shot(CART)) == {"wheel": 1, "seat": 1}
    assert parts_by_category(play.shot(mark)) == {"cart": 2}
    assert parts_by_category(play.shot(unmark)) == {"wheel": 1, "seat": 1}


def test_metadata_gives_a_category_attributes_and_relations(play):
    shot = play.shot("""
        add(Node.new(), {"name": "Guild"})
        var node = box(Vector3.ZERO)
        node.set_meta("statecast_category", "old 士兵")
        node.set_meta("statecast_attributes", {"alive": false, "hp": 0, "x": 0.5, &"rank": &"ace"})
        node.set_meta("statecast_relations", {"member of": ^"../Guild"})
    """)
    assert parts_by_category(shot) == {"old 士兵": 1, "guild": 0}
    soldier = entity(shot, "old 士兵")[1]
    assert soldier.attributes == {"alive": False, "hp": 0, "x": 0.5, "rank": "ace"}
    assert [type(value) for value in soldier.attributes.values()] == [bool, int, float, str]
    assert soldier.relations == {"member of": (entity(shot, "guild")[0],)}


def test_edits_to_a_statecast_entity_are_followed_and_leave_what_a_script_set(play):
    first = play.shot(f"""
        kept.node = box(Vector3.ZERO)
        kept.mark = {MARKER}
        kept.mark.category = "door"
        kept.mark.attributes = {{"open": false, "locked": true, "hp": 3}}
        kept.node.add_child(kept.mark)
    """)
    shot = play.shot("""
        Statecast.set_attribute(kept.node, "hp", 2)
        kept.mark.attributes.open = true
        kept.mark.attributes.erase("locked")
        kept.mark.category = "gate"
    """)
    assert entity(shot, "gate")[0] == entity(first, "door")[0]
    assert entity(shot, "gate")[1].attributes == {"open": True, "hp": 2}
    assert not play.shot("kept.mark.fate = kept.mark.Fate.SKIPPED").scene.entities


def test_a_call_on_any_node_of_a_body_reaches_the_bodys_entity_even_before_it_is_added(play):
    own_id = play.run("""
        var body = CharacterBody3D.new()
        body.name = "Knight"
        var health = Node.new()
        body.add_child(health)
        var mesh = box(Vector3.ZERO, Vector3.ONE, body)
        Statecast.set_attribute(health, "hp", 7)
        Statecast.set_attribute(mesh, "shiny", true)
        var id = Statecast.get_entity_id(mesh)
        add(body)
        return id
    """)
    shot = play.shot()
    assert shot.scene.boxes.ids.tolist() == [own_id]
    assert shot.scene.entities[own_id].attributes == {"hp": 7, "shiny": True}
    assert play.run("return Statecast.get_entity_id(add(Node.new()))") == 0


def test_an_attribute_on_the_level_does_not_merge_its_meshes(play):
    shot = play.shot("box(Vector3.ZERO).name = 'Rock'; Statecast.set_attribute(main, 'wave', 3)")
    assert parts_by_category(shot) == {"main": 0, "rock": 1}


def test_a_relation_loses_a_target_that_goes_and_regains_one_that_returns(play):
    def targets(code):
        shot = play.shot(code)
        ids = entity(shot, "quest")[1].relations.get("needs", ())
        return [shot.scene.entities[key].name for key in ids]

    assert targets("""
        kept.quest = add(Node.new(), {"name": "Quest"})
        kept.key = box(Vector3.ZERO)
        kept.key.name = "Key"
        kept.map = add(Node.new(), {"name": "Map"})
        Statecast.set_relation(kept.quest, "needs", [kept.key, kept.map])
    """) == ["Key", "Map"]
    assert targets("main.remove_child(kept.map); kept.key.hide()") == ["Key"]
    assert targets("main.add_child(kept.map); kept.key.free()") == ["Map"]
    assert targets("Statecast.set_relation(kept.quest, 'needs', [])") == []
    assert not play.shot("get_tree().reload_current_scene()").scene.entities


def test_annotations_reach_a_service_that_connects_later_but_old_events_do_not(game):
    game.run("""
        Statecast.set_attribute(add(Node.new(), {"name": "Quest"}), "done", false)
        Statecast.emit_event("long ago")
        await frames(3)
    """)
    with rig.playing(game) as play:
        assert entity(play.shot(), "quest")[1].attributes == {"done": False}
        assert not any(shot.events for shot in play.painter.shots)


def test_events_attributes_and_a_tap_are_recorded_in_the_tick_that_they_happen(game, tmp_path):
    painter = rig.Painter()
    with rig.serving(painter, record=tmp_path / "run.mcap") as service:
        game.connect(service.endpoint)
        play = rig.Play(game, painter)
        play.shot("kept.node = box(Vector3.ZERO); Statecast.set_attribute(kept.node, 'hp', 3)")
        tick, own_id = game.run("""
            await frames(1)
            Input.action_press("jump")
            Input.action_release("jump")
            Statecast.emit_event("hit", kept.node, {"damage": 1})
            Statecast.set_attribute(kept.node, "hp", 2)
            return [Statecast.get_tick() + 1, Statecast.get_entity_id(kept.node)]
        """)
        play.shot()
    assert [e for shot in painter.shots for e in shot.events] == [
        Event("hit", own_id, {"damage": 1})
    ]
    updates = list(read_updates(tmp_path / "run.mcap"))
    assert [u.tick for u in updates if u.events] == [tick]
    assert [u.tick for u in updates if u.input.actions] == [tick]
    assert [(u.tick, len(u.spawns)) for u in updates if u.changes] == [(tick, 0)]


def test_set_fate_moves_a_whole_branch_and_the_nearest_mark_wins(play):
    def state(code):
        count = len(play.shot(code).scene.boxes)
        return count, play.run("return Statecast._reporter.native_nodes().size()")

    assert state(CART) == (2, 0)
    assert state("Statecast.set_fate(kept.cart, 'native')") == (0, 2)
    assert state("Statecast.set_fate(kept.cart.get_node('Seat'), 'skipped')") == (0, 1)
    assert state("Statecast.set_fate(kept.cart, '')") == (1, 0)


def test_bad_annotations_are_refused_by_name_and_lose_nothing(play):
    refused = {
        "set_attribute(node, 'hp', Vector3.ONE)": "'hp' must be a bool, int, float or String",
        "set_attribute(node, '', 1)": "1 to 1024 characters",
        "set_attribute(node, 'hp', 'x'.repeat(70000))": "limit of 65536 characters",
        "set_attribute(node, 'one more', 1)": "limit of 1024",
        "set_attribute(null, 'hp', 1)": "null or has been freed",
        "set_category(node, 'x'.repeat(2000))": "at most 1024",
        "set_relation(node, 'owns', [3])": "'owns' is not a node",
        "set_relation(node, 'sees', [^'Nobody'])": "'sees' is not a node",
        "set_fate(node, 'hidden')": "'hidden' is not one of",
        "emit_event('hit', node, {1: 2})": "must be a String",
    }
    shot = play.shot(
        "var node = box(Vector3.ZERO)\n"
        "for index in 1023: Statecast.set_attribute(node, str(index), index)\n"
        "Statecast.set_attribute(node, 'hp', 3)\n"
        + "\n".join(f"Statecast.{call}" for call in refused)
    )
    (only,) = shot.scene.entities.values()
    assert (len(only.attributes), only.attributes["hp"], len(shot.scene.boxes)) == (1024, 3, 1)
    errors = [line for line in play.game.take_errors() if "ERROR" in line]
    for error, cause in zip(errors, refused.values(), strict=True):
        assert cause in error


def test_a_statecast_entity_warns_of_each_mistake_in_its_set_up(game):
    sound, alone, second, wrong = game.run(f"""
        var marks = [{MARKER}, {MARKER}, {MARKER}]
        var node = box(Vector3.ZERO)
        marks[0].attributes = {{"hp": 1}}
        marks[0].relations = {{"sees": [^"../../Camera"]}}
        node.add_child(marks[0])
        node.add_child(marks[2])
        var warnings = marks.map(func(mark): return mark._get_configuration_warnings())
        marks[0].attributes = {{"where": Vector3.ONE}}
        marks[0].relations = {{"sees": ^"Nobody"}}
        marks[0].add_child(Node3D.new())
        node.set_meta("statecast_fate", "gone")
        warnings.append(marks[0]._get_configuration_warnings())
        marks[1].free()
        node.free()
        return warnings
    """)
    assert sound == []
    assert "child of the thing" in alone[0] and "only the first counts" in second[0]
    for warning, cause in zip(wrong, ["'gone'", "siblings", "'where'", "'sees'"], strict=True):
        assert cause in warning
