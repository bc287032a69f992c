"""A short run of each target, and what longer runs have found."""

import random
from contextlib import suppress

import numpy as np
import onnx
import pytest
from hypothesis import given, strategies

from statecast.errors import InputError, StatecastError
from statecast.recording import Recording
from statecast.replay.cameras import read_rig
from statecast.scene.skin import cut_skin
from statecast.wire import census, wire_pb2
from statecast_engine import World
from statecast_engine.running.saves import write_save
from tests.fuzz.targets import TARGETS
from tests.limits import excesses
from tests.limits.test_limits import capped


@pytest.mark.filterwarnings("ignore:entity .* is left out")
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_used_or_refused_in_words(name, tmp_path):
    used = 0
    for seed in range(25):
        with suppress(StatecastError):
            TARGETS[name](random.Random(seed), tmp_path)
            used += 1
    assert used  # Else the damage never gets past the first check.


def in_graph(change):
    def rewrite(_, __, files):
        change((model := onnx.load_from_string(files["light.onnx"])).graph)
        files["light.onnx"] = model.SerializeToString()

    return excesses.look(1, rewrite)


def same_picture_twice(manifest, *_):
    manifest["kit"]["clouds"] = manifest["kit"]["models"]["turf"]["covering"]


def halo_of_nought(manifest, *_):
    manifest["kit"]["models"]["totem"]["forms"][0]["halo"] = 0


def many_squarings(_, arrays, __):
    arrays["lighting.edge_squarings"] = np.array([1e9], np.float32)


@pytest.mark.parametrize(
    ("load", "cause"),
    [
        (in_graph(lambda graph: graph.node.add(op_type="Loop")), "'Loop' is not allowed"),
        (in_graph(lambda graph: graph.initializer[0].external_data.add(key="x")), "other files"),
        (excesses.look(4, same_picture_twice), "is used twice"),
        (excesses.look(4, halo_of_nought), "is damaged"),
        (excesses.look(3, many_squarings), r"x\.look: it is damaged"),
    ],
)
def test_a_look_that_would_loop_read_files_or_fill_memory_is_refused(load, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        load(tmp_path)


def test_a_skin_whose_inverse_overflows_is_refused():
    box = np.array([[[1e-6, 0, 0, 3e38], [0, 1, 0, 0], [0, 0, 1, 0]]], np.float32)
    with pytest.raises(InputError, match="must be finite"):
        cut_skin(["bone"], box, [], one_sided=False)


def test_items_are_counted_at_every_depth():
    relation = wire_pb2.Relation(name="x", targets=[1, 300, 70_000])
    entity = wire_pb2.Entity(category="x", parts=[wire_pb2.Part()] * 2, relations=[relation])
    message = wire_pb2.ClientMessage(update=wire_pb2.Update(tick=9, time=1, spawns=[entity] * 5))
    an_entity = 1 + 2 + 1 + 1 + 3  # Itself, its parts, its relation, the list and its targets.
    assert census.items_in(type(message), message.SerializeToString()) == 1 + 5 * an_entity


@given(strategies.binary())
def test_no_bytes_hold_more_items_than_bytes(data):
    assert census.items_in(wire_pb2.ClientMessage, b"\x1a\x7f" + data) <= len(data) + 2


def test_merges_of_merges_in_a_camera_path_do_not_multiply(tmp_path):
    lines = ["- &w0 {time: 0, at: [0, 2, 6], look_at: [0, 0, 0]}"]
    lines += [f"- &w{n + 1} {{<<: [*w{n}, *w{n}, *w{n}], time: {n + 1}}}" for n in range(40)]
    (tmp_path / "x.yaml").write_text("\n".join(lines))
    recording = Recording(excesses.RECORDING)
    with capped():
        flight = read_rig(str(tmp_path / "x.yaml"), recording, recording.last.shot(), 0)
    assert flight.times == tuple(range(41)) and flight.points[40] == (0, 2, 6, 0, 0, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda state: state.columns.pop("height"), "lacks `height`"),
        (lambda state: state.columns["color"].fill(10**6), "`color` is out of range"),
        (lambda state: state.columns.update(x=np.zeros(9)), "`x` has another type or length"),
        (lambda state: state.columns["id"].fill(3), "ids are out of order"),
        (lambda state: setattr(state, "seed", [1]), "state.seed"),
    ],
)
def test_a_save_with_a_sound_checksum_is_still_checked(change, cause, tmp_path):
    world = World({"entities": {"crate": {"count": 2}}})
    change(world.state)
    write_save(tmp_path / "x.save", world.program, world.state)
    with pytest.raises(InputError, match=cause):
        World.load(tmp_path / "x.save")
