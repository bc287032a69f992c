import numpy as np
import pytest

from statecast import InputError, Proxy

VERTICES = np.eye(3)


def test_the_hierarchy_is_built_once_and_holds_the_triangles():
    proxy = Proxy(VERTICES, [(2, 0, 1)])
    assert proxy.mesh is proxy.mesh
    np.testing.assert_array_equal(proxy.mesh.corners, [VERTICES[[2, 0, 1]]])


def test_a_vertex_just_outside_the_box_is_moved_onto_it():
    np.testing.assert_array_equal(Proxy(1.0001 * VERTICES, [(0, 1, 2)]).vertices, VERTICES)


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        (VERTICES, [(0, 1, 3)], "vertices 0 to 3, but it has 3"),
        (VERTICES, [(-1, 1, 2)], "vertices -1 to 2"),
        (VERTICES, [(0, 1, 1.5)], "cannot be of type float64"),
        (VERTICES, [0, 1, 2], r"shape \(N, 3\)"),
        (VERTICES, [], "no triangles"),
        (VERTICES, np.broadcast_to(0, (10**9, 3)), "limit of 5,000,000"),
        (VERTICES * np.nan, [(0, 1, 2)], "NaN"),
        (VERTICES * -40, [(0, 1, 2)], "one reaches 40"),
    ],
)
def test_a_bad_proxy_is_refused(vertices, triangles, message):
    with pytest.raises(InputError, match=message):
        Proxy(vertices, triangles)
