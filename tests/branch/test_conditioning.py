import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from statecast_neural.branch import slots as slots_module
from statecast_neural.branch.cells import cells_of_shot, phrase_of
from statecast_neural.branch.embedding import MapEmbedding
from statecast_neural.branch.file import MAPS
from statecast_neural.branch.slots import Slots
from statecast_neural.branch.vocabulary import Vocabulary
from tests.branch.rig import cells_of, save_encoder
from tests.diffusion.scenes import soldier

KNOWN = ["soldier", "soldier, dead", "crate", "wall"]


def slots_of(slots, *ids):
    guide = slots.guide(cells_of([ids]))
    found = dict(zip(guide.cells.entities.tolist(), guide.slots.tolist(), strict=True))
    return [found[key] for key in ids]


def embed(cells, maps=MAPS, seed=0):
    torch.manual_seed(0)
    return MapEmbedding(8, Vocabulary.of(KNOWN))(Slots(8, seed).guide(cells), maps).detach()


def test_a_phrase_is_the_category_and_its_state():
    assert phrase_of("Soldier_02", {"alive": False, "team": "red"}) == "soldier, dead, red"
    assert phrase_of("PineTree", {"alive": True, "height": 3.5}) == "pine tree"
    assert phrase_of("42", {}) == "thing"


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 6), st.integers(0, 99))
def test_cells_of_any_size_lose_no_entity(height, width, side, seed):
    identity = np.random.default_rng(seed).choice([0, 1, 5, 2**32 - 1], (height, width))
    cells = cells_of(identity, (side, side))
    assert set(cells.entities[cells.marks].tolist()) == set(identity.ravel().tolist())
    assert cells.nearness.shape == (2, side, side)
    assert np.allclose(np.add.reduceat(cells.weights, cells.starts, axis=1), 1)


def test_one_pixel_of_an_entity_stands_out_in_its_cell_and_only_there():
    ground = np.ones((64, 64))
    speck = ground.copy()
    speck[17, 47] = 2
    cells = cells_of(speck, (4, 4))
    (share,), (prominence,) = cells.weights[:, cells.entities[cells.marks] == 2]
    assert share == pytest.approx(1 / 256) and prominence > 0.9
    change = (embed(cells) - embed(cells_of(ground, (4, 4)))).norm(dim=0)
    assert change[1, 2] > 0.5 and (change > 1e-5).sum() == 1


def test_a_shot_gives_each_thing_its_state():
    cells = cells_of_shot(soldier(alive=False), (16, 16), 8)
    assert cells.phrases == ("soldier, dead", "wall") and cells.nearness.shape == (2, 2, 2)


def test_background_embeds_as_zero():
    planes = embed(cells_of([[0, 3]]))
    assert not planes[:, 0, 0].any() and planes[:, 0, 1].all()


@pytest.mark.parametrize(
    ("name", "change", "seed"),
    [
        ("identity", {}, 1),
        ("semantic", {"attributes": {3: {"alive": False}}}, 0),
        ("direction", {"direction": 7}, 0),
        ("depth", {"depth": 2}, 0),
    ],
)
def test_each_map_counts_unless_it_is_left_out(name, change, seed):
    before, after, others = cells_of([[3]]), cells_of([[3]], **change), set(MAPS) - {name}
    assert not torch.equal(embed(before), embed(after, seed=seed))
    assert torch.equal(embed(before, others), embed(after, others, seed))


def test_slots_are_distinct_and_shuffled_by_the_seed():
    deals = {tuple(slots_of(Slots(4, seed), 0, 7, 8, 9, 10)) for seed in range(-3, 6)}
    assert len(deals) > 4 and all(deal[0] == 0 and sorted(deal) == [*range(5)] for deal in deals)


def test_too_many_entities_share_slots_evenly():
    assert np.bincount(slots_of(Slots(4, 0), *range(1, 13))).tolist() == [0, 3, 3, 3, 3]


def test_a_newcomer_takes_the_slot_longest_unseen():
    slots = Slots(3, 0)
    _, _, third = slots_of(slots, 1, 2, 3)
    slots_of(slots, 1, 2)
    assert slots_of(slots, 1, 4)[1] == third


@given(st.lists(st.lists(st.integers(1, 12), min_size=1, max_size=6), max_size=12))
def test_an_entity_keeps_its_slot_whoever_comes_between(frames):
    slots, first = Slots(3, 0), {}
    for ids in frames:
        for key, slot in zip(ids, slots_of(slots, *ids), strict=True):
            assert first.setdefault(key, slot) == slot


def test_endless_newcomers_take_bounded_memory(monkeypatch):
    monkeypatch.setattr(slots_module, "REMEMBERED", 10)
    slots = Slots(4, 0)
    assert len({slots_of(slots, 999, key)[0] for key in range(1, 50)}) == 1
    assert len(slots._places) == 10


def test_an_unseen_name_lands_by_what_it_means():
    vocabulary = Vocabulary.of(KNOWN)
    distances = np.linalg.norm(vocabulary(KNOWN) - vocabulary(["knight, dead"]), axis=1)
    assert KNOWN[distances.argmin()] == "soldier, dead" and distances.min() > 0


@pytest.mark.parametrize("has_another", [False, True])
def test_without_its_encoder_a_branch_matches_words(use_encoder, tmp_path, caplog, has_another):
    vocabulary = Vocabulary.of(KNOWN)
    use_encoder(save_encoder(tmp_path, seed=1) if has_another else "none")
    known = vocabulary(KNOWN)
    assert not caplog.text
    assert np.array_equal(vocabulary(["old crate", "boat"]), [known[2], 0 * known[0]])
    assert caplog.text.count("statecast names --download") == 1


def test_a_phrase_without_words_is_like_none_of_the_known(use_encoder):
    use_encoder("none")
    assert not Vocabulary(["1", "attack"], np.eye(2, dtype=np.float32))(["2 + 2"]).any()
