import numpy as np
import pytest

from statecast import Boxes, InputError

POSES = np.arange(36.0).reshape(3, 3, 4)
THREE = {"ids": [7, 7, 2], "world_from_box": POSES, "categories": ["tree", "tree", "岩"]}


def test_a_parts_kind_is_its_category_unless_given():
    assert Boxes(**THREE).kinds == ("tree", "tree", "岩")
    assert Boxes(**THREE, kinds=np.array(["b", "a", "b"])).kinds == ("b", "a", "b")


@pytest.mark.parametrize(
    "poses", [POSES.astype(np.float16), POSES.astype(">f4"), np.asfortranarray(POSES), list(POSES)]
)
def test_any_float_array_is_taken(poses):
    stored = Boxes(**(THREE | {"world_from_box": poses})).world_from_box
    np.testing.assert_array_equal(stored, POSES.astype(np.float32), strict=True)
    assert stored.flags.c_contiguous


def test_boxes_do_not_follow_the_arrays_they_were_made_from():
    poses = POSES.astype(np.float32)
    boxes = Boxes(**(THREE | {"world_from_box": poses}))
    poses[:] = 0
    assert boxes.world_from_box.any() and not boxes.world_from_box.flags.writeable


@pytest.mark.parametrize(
    ("rows", "ids"), [([2, 0], [2, 7]), ([False, False, True], [2]), (slice(2), [7, 7]), ([], [])]
)
def test_take_picks_rows_and_keeps_the_names(rows, ids):
    taken = Boxes(**THREE).take(rows)
    assert (taken.ids.tolist(), taken.category_names) == (ids, ("tree", "岩"))
    np.testing.assert_array_equal(taken.world_from_box, POSES[rows])


def test_moving_leaves_the_original_where_it_was():
    boxes = Boxes(**THREE)
    np.testing.assert_array_equal(boxes.moved(POSES + 1).world_from_box, boxes.world_from_box + 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ids": [1, 0, 2]}, r"ids\[1\] is 0"),
        ({"ids": [1, 2, -3]}, r"ids\[2\] is -3"),
        ({"ids": [2**32, 1, 2]}, r"ids\[0\] is 4294967296"),
        ({"ids": [2**70, 1, 2]}, "ids must be whole numbers"),
        ({"ids": [1, 1.5, np.nan]}, r"ids\[1\] is 1.5"),
        ({"ids": np.broadcast_to(1, 10**10)}, "limit of 1,000,000"),
        ({"world_from_box": np.zeros((3, 4, 4))}, r"world_from_box must have shape \(3, 3, 4\)"),
        ({"world_from_box": [[1], [2, 3]]}, "same length"),
        ({"categories": "abc"}, "not one string"),
        ({"categories": ["a", None, "c"]}, "sequence of strings"),
        ({"categories": ["a"]}, "3 ids but 1 categories"),
        ({"velocities": np.zeros(3)}, "velocities must have shape"),
        ({"bones": [1]}, "3 ids but 1 bones"),
    ],
)
def test_a_bad_argument_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Boxes(**(THREE | change))
