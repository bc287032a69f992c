"""Times the projector against Open3D's ray caster on the same boxes, and compares their pixels.

    python benchmarks/projector.py [--boxes 1000 10000 100000] [--json]

The projector's time is the public call, with all four maps in new arrays. Open3D's is building its
scene and casting; making its triangles and rays, and turning its hits into maps, are not counted.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from statecast import Boxes, Camera, Direction, Maps, Projector, limits
from statecast.arrays import F32, F64, U32

FOV_Y_DEGREES = 60
DEPTH_TOLERANCE = 1e-4  # Of the depth.
CALLS_A_ROUND = 9
CORNERS = np.array(list(product((-1, 1), (-1, 1), (-1, 1), (1,))), np.float32)
FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
TRIANGLES = FACES[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)


@dataclass(frozen=True)
class Result:
    boxes: int
    projector_ms: float
    open3d_ms: float
    ratio: float
    agreement: float  # The share of pixels on which all four maps agree.
    coverage: float  # The share of pixels that show a box.


def random_boxes(count: int, camera: Camera, seed: int = 0) -> Boxes:
    """Turned boxes with half-sizes of 0.3 to 1.5 m, filling the view to 4 + 12 * cbrt(count) m."""
    random = np.random.default_rng(seed)
    depth = np.cbrt(random.uniform(4**3, (4 + 12 * np.cbrt(count)) ** 3, count))
    across = random.uniform(-1, 1, (count, 2)) / np.diag(camera.clip_from_camera)[:2]
    centres = np.column_stack([across, -np.ones(count)]) * depth[:, None]
    turns = np.linalg.qr(random.normal(size=(count, 3, 3))).Q
    axes = turns * random.uniform(0.3, 1.5, (count, 1, 3))
    return Boxes(
        ids=np.arange(1, count + 1),
        world_from_box=np.concatenate([axes, centres[:, :, None]], axis=2),
        categories=[f"category {row % 20}" for row in range(count)],
        velocities=random.normal(size=(count, 3)) * (random.random((count, 1)) < 0.7),
    )


def box_triangles(boxes: Boxes) -> tuple[F32, U32]:
    vertices = (CORNERS @ boxes.world_from_box.transpose(0, 2, 1)).reshape(-1, 3)
    triangles = TRIANGLES + 8 * np.arange(len(boxes))[:, None, None]
    return vertices, triangles.reshape(-1, 3).astype(np.uint32)


def pixel_rays(camera: Camera) -> F32:
    """(H, W, 6) for a pinhole camera at the origin, scaled so that the ray parameter is depth."""
    rays = np.zeros((camera.height, camera.width, 6), np.float32)
    x, y = ((np.arange(side) + 0.5) / side * 2 - 1 for side in (camera.width, camera.height))
    rays[..., 3] = x / camera.clip_from_camera[0, 0]
    rays[..., 4] = -y[:, None] / camera.clip_from_camera[1, 1]
    rays[..., 5] = -1
    return rays


def agreement(maps: Maps, boxes: Boxes, depth: F32, triangle: U32) -> float:
    hit = np.isfinite(depth)
    rows = np.where(hit, triangle // len(TRIANGLES), 0)
    velocities: F64 = boxes.velocities.astype(np.float64)
    positive = np.array([Direction.RIGHT, Direction.UP, Direction.BACKWARD])
    negative = np.array([Direction.LEFT, Direction.DOWN, Direction.FORWARD])
    ways = np.where(velocities > 0, positive, negative)
    directions = ways[np.arange(len(boxes)), np.abs(velocities).argmax(axis=1)]
    directions[np.linalg.norm(velocities, axis=1) < 0.05] = Direction.STILL
    semantic = np.array([maps.categories.index(name) for name in boxes.categories])
    same = np.isclose(maps.depth, depth, rtol=DEPTH_TOLERANCE, atol=0)
    same &= maps.identity == hit * boxes.ids[rows]
    same &= maps.semantic == hit * semantic[rows]
    same &= maps.direction == hit * directions[rows]
    return float(same.mean())


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def measure(count: int, camera: Camera, rounds: int) -> Result:
    import open3d

    boxes = random_boxes(count, camera)
    vertices, triangles = (open3d.core.Tensor.from_numpy(array) for array in box_triangles(boxes))
    rays = open3d.core.Tensor.from_numpy(pixel_rays(camera))

    def cast() -> Any:
        scene = open3d.t.geometry.RaycastingScene()
        scene.add_triangles(vertices, triangles)
        return scene.cast_rays(rays)

    project = partial(Projector().compile, boxes, camera)
    maps, hits = project(), cast()
    ours, theirs = [], []
    for _ in range(rounds):  # In turns, so that both meet the same load on the machine.
        theirs.append(milliseconds(cast))
        ours += [milliseconds(project) for _ in range(CALLS_A_ROUND)]
    projector_ms, open3d_ms = statistics.median(ours), statistics.median(theirs)
    return Result(
        boxes=count,
        projector_ms=projector_ms,
        open3d_ms=open3d_ms,
        ratio=open3d_ms / projector_ms,
        agreement=agreement(maps, boxes, hits["t_hit"].numpy(), hits["primitive_ids"].numpy()),
        coverage=float((maps.identity != 0).mean()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boxes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if min(*arguments.boxes, arguments.rounds) < 1:
        parser.error("--boxes and --rounds must be at least 1")
    try:
        limits.check(max(arguments.boxes), limits.PARTS, "boxes")
        camera = Camera.perspective(
            width=arguments.width, height=arguments.height, fov_y_degrees=FOV_Y_DEGREES
        )
    except ValueError as error:
        parser.error(str(error))
    setup = {
        "width": camera.width,
        "height": camera.height,
        "cores": os.cpu_count(),
        "instruction_set": Projector().instruction_set,
    }
    results = (measure(count, camera, arguments.rounds) for count in arguments.boxes)
    if arguments.json:
        print(json.dumps({**setup, "results": [asdict(result) for result in results]}))
        return
    print("{width}x{height}, {cores} cores, {instruction_set}; medians".format(**setup))
    print(f"{'boxes':>9} {'projector':>12} {'Open3D':>12} {'ratio':>8} {'pixels agree':>13}")
    for result in results:
        print(
            f"{result.boxes:>9,} {result.projector_ms:>9.2f} ms {result.open3d_ms:>9.1f} ms "
            f"{result.ratio:>7.1f}x {result.agreement:>13.4%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
