"""Small light networks that would ask for huge tensors."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from statecast.errors import InputError
from statecast_neural.look.light_network import LightNetwork
from tests.limits import excesses
from tests.limits.test_limits import capped

LIMIT = "numbers a pixel in a light network is past the limit of 512"


def network(*steps, **constants):
    """A step is an operator, its inputs and perhaps attributes. Step k makes `tk`."""
    nodes = [
        helper.make_node(operator, inputs.split(","), [f"t{k}"], **dict(*attributes))
        for k, (operator, inputs, *attributes) in enumerate(steps)
    ]
    weights = [
        each if isinstance(each, TensorProto) else numpy_helper.from_array(np.float32(each), name)
        for name, each in constants.items()
    ]
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)]
        for name in ("guide", nodes[-1].output[0])
    )
    graph = helper.make_graph(nodes, "light", *ends, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


DOT = np.ones((4, 12, 1, 1))
SIZES = numpy_helper.from_array(np.array([1, 12, 9999, 9999]), "sizes")
HOLLOW = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2**20, 12, 99, 99])
GREEDY = {
    "scales": (network(("Resize", "guide,,s"), s=[1, 1, 999, 999]), LIMIT),
    "pads": (network(("Conv", "guide,w", {"pads": [9999] * 4}), w=DOT), LIMIT),
    "kernel": (
        network(("Conv", "guide,w", {"auto_pad": "SAME_UPPER"}), w=np.ones((4, 12, 31, 31))),
        LIMIT,
    ),
    "doubling": (
        network(("Relu", "guide"), *(("Concat", f"t{k},t{k}", {"axis": -3}) for k in range(30))),
        LIMIT,
    ),
    "broadcast": (network(("Add", "a,b"), a=np.ones((40_000, 1)), b=np.ones(40_000)), LIMIT),
    "only on a large guide": (
        network(
            ("Conv", "guide,w"),
            ("Resize", "t0,,s"),
            w=np.ones((4, 12, 16, 1)),
            s=[1, 1, 200, 1],
        ),
        LIMIT,
    ),
    "sizes": (network(("Resize", "guide,,,sizes"), sizes=SIZES), "only a constant scale"),
    "computed scales": (
        network(("Mul", "s,s"), ("Resize", "guide,,t0"), s=[1, 1, 40, 40]),
        "only a constant scale",
    ),
    "computed weights": (network(("Conv", "guide,guide")), "must be constants"),
    "absent weights": (network(("Conv", "guide,w"), w=HOLLOW), "lacks its numbers"),
    "another domain": (
        network(("Conv", "guide,w", {"domain": "com.microsoft.nchwc"}), w=DOT),
        "is not allowed",
    ),
}


@pytest.mark.parametrize("name", GREEDY)
def test_a_network_that_would_fill_the_memory_is_refused_unrun(name, tmp_path):
    graph, cause = GREEDY[name]
    load = excesses.look(1, lambda _, __, files: files.update({"light.onnx": graph}))
    with capped(), pytest.raises(InputError, match=cause):
        load(tmp_path)


def test_a_modest_network_of_other_steps_is_run():
    graph = network(
        ("Conv", "guide,w", {"pads": [2] * 4, "dilations": [2, 2]}),
        ("Clip", "t0,,top"),
        ("Concat", "t1,t1", {"axis": 1}),
        w=np.ones((2, 12, 3, 3)),
        top=0.5,
    )
    assert (LightNetwork(graph).correct(np.ones((12, 16, 32), np.float32)) == 0.5).all()
