import numpy as np
import pytest

from statecast import Camera, InputError, Projector, Proxy, limits, look_at
from tests.projector.scenes import CUBE, SQUARE, box, clutter, rectangle, scene, terrain


def draw(proxy, *poses, camera=SQUARE, **rest):
    return Projector().compile(scene(*poses, **rest), camera, proxies={"thing": proxy})


def test_a_cube_of_triangles_looks_like_a_box():
    pose = look_at((0, 0, 14), (0, 0, 0))
    camera = Camera.perspective(width=160, height=90, world_from_camera=pose)
    boxes = clutter(200)
    plain = Projector().compile(boxes, camera)
    meshed = Projector().compile(boxes, camera, proxies=dict.fromkeys(boxes.kind_names, CUBE))
    assert plain.identity.any()
    assert np.isclose(plain.depth, meshed.depth, rtol=1e-4).mean() > 0.999


def test_what_lies_behind_a_proxys_empty_corner_is_seen():
    corner = Proxy([(-1, -1, 1), (1, -1, 1), (-1, 1, 1)], [(0, 1, 2)])
    maps = draw(corner, box((0, 0, -6)), box((0, 0, -20), (9, 9, 1)), kinds=["thing", "wall"])
    assert (maps.identity[57, 42], maps.identity[42, 57]) == (1, 2)


def test_a_room_is_seen_from_inside():
    assert (draw(CUBE, box((0, 0, -1), (8, 8, 4))).depth == 5).all()


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(("corners", "seen"), [((0, 1, 2), True), ((0, 2, 1), False)])
def test_a_one_sided_triangle_shows_its_anticlockwise_side_even_if_mirrored(corners, seen, mirror):
    sheet = Proxy([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], [corners], one_sided=True)
    assert draw(sheet, box((0, 0, -6), (mirror, 1, 1))).identity[50, 50] == seen


@pytest.mark.parametrize("height", [2, -2])
def test_a_proxy_in_a_flat_box_is_seen_from_both_sides(height):
    camera = Camera.perspective(
        width=50, height=50, world_from_camera=look_at((0, height, 0), (0, 0, 0))
    )
    maps = draw(terrain(3), box((0, 0, 0), (5, 0, 5)), camera=camera)
    np.testing.assert_allclose(maps.depth, 2, rtol=1e-5)


@pytest.mark.parametrize("roughness", [0, 1])
@pytest.mark.parametrize("lens", ["perspective", "orthographic"])
def test_rays_through_edges_and_corners_find_no_crack(lens, roughness):
    # Seen from straight above, vertices and edges lie on pixel centres.
    frame = {"width": 257, "height": 257, "world_from_camera": look_at((0, 8, 0), (0, 0, 0))}
    if lens == "perspective":
        camera = Camera.perspective(**frame, fov_y_degrees=2 * np.degrees(np.arctan(257 / 512)))
    else:
        camera = Camera.orthographic(**frame, size_y=257 / 32)
    maps = draw(terrain(128, roughness), box((0, 0, 0), (8, 0.5, 8)), camera=camera)
    assert maps.identity.all()


def test_the_lower_id_wins_between_equal_proxies():
    maps = draw(CUBE, box((0, 0, -6)), box((0, 0, -6)), ids=[9, 4])
    np.testing.assert_array_equal(maps.identity, 4 * rectangle(40, 60, 40, 60))


def test_repeated_and_collapsed_triangles_do_no_harm():
    triangles = [*np.tile(CUBE.triangles, (50, 1)), (0, 0, 0), (1, 7, 7)]
    maps = draw(Proxy(CUBE.vertices, triangles), box((0, 0, -6)))
    np.testing.assert_array_equal(maps.depth, np.where(rectangle(40, 60, 40, 60), 5, np.inf))


def test_triangles_of_every_scale_keep_the_hierarchy_shallow_enough_to_walk():
    scales = 0.8 ** np.arange(400)[:, None, None]
    vertices = (scales * [(0.5, -1, 0), (1, -1, 0), (1, 1, 0)]).reshape(-1, 3)
    maps = draw(Proxy(vertices, np.arange(1200).reshape(-1, 3)), box((0, 0, -1)))
    assert maps.depth[60, 95] == 1 and not maps.identity[:, :50].any()


def test_too_many_triangles_in_a_scene_are_refused(monkeypatch):
    proxies = {"a": terrain(2), "b": terrain(2)}
    monkeypatch.setattr(limits, "PROXY_TRIANGLES", 10)
    boxes = scene(box((0, 0, -6)), box((0, 0, -9)), kinds=["a", "b"])
    with pytest.raises(InputError, match="16 proxy triangles is past the limit of 10"):
        Projector().compile(boxes, SQUARE, proxies=proxies)
