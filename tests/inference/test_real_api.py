"""The stand-in against the real module's own signatures. It needs the extra, but no GPU."""

import inspect
import re

import pytest

from statecast_neural.inference import engines
from tests.inference import stand_in

CLASSES = [each for _, each in inspect.getmembers(stand_in, inspect.isclass)]
OURS = ("builds", "runs", "faults")


@pytest.mark.parametrize("ours", [c for c in CLASSES if c.__module__ == stand_in.__name__])
def test_tensorrt_has_each_name_with_the_same_arguments(ours):
    tensorrt = pytest.importorskip("tensorrt", reason="needs the extra `tensorrt`")
    assert int(tensorrt.__version__.split(".")[0]) == engines.MAJOR_VERSION
    real = getattr(tensorrt, ours.__name__)
    for name, member in vars(ours).items():
        is_made_by_us = name == "__init__" and not re.match("I[A-Z]", ours.__name__)
        if (name.startswith("_") and not is_made_by_us) or name in OURS:
            continue
        theirs = getattr(real, name)
        if inspect.isfunction(member):
            wanted = list(inspect.signature(member).parameters)
            overloads = re.findall(rf"{name}\((self: .*)\) -> ", theirs.__doc__)
            assert any(accepts(overload, wanted) for overload in overloads), theirs.__doc__


def accepts(overload, wanted):
    arguments = re.split(r", (?=\w+: )", overload)
    names = [argument.split(":")[0] for argument in arguments]
    return names[: len(wanted)] == wanted and all(" = " in a for a in arguments[len(wanted) :])
