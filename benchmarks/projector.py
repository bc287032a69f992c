"""Times the projector against Open3D and OpenGL on the same moving boxes, and compares pixels.

    python benchmarks/projector.py [--boxes 1000 10000 100000] [--device cuda] [--json]

Every box has a new pose in every call. The projector's time is the public call, with all four maps
in new arrays; on a device it includes uploading the boxes and waiting for the maps, which stay
there. The peers do less. Open3D builds its scene and casts; making its triangles and rays, and
turning its hits into maps, are not counted. OpenGL uploads the poses, draws instanced cubes, and
reads back only identity and its raw depth buffer.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any, get_args

import numpy as np

from statecast import Boxes, Camera, Direction, Maps, Projector, StatecastError, limits
from statecast.arrays import F32, F64, U32
from statecast.device import DeviceName, describe, synchronize

FOV_Y_DEGREES = 60
DEPTH_TOLERANCE = 1e-4  # Of the depth.
CALLS_A_ROUND = 9
CORNERS = np.array(list(product((-1, 1), (-1, 1), (-1, 1), (1,))), np.float32)
FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
TRIANGLES = FACES[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)
TICK_SECONDS = 1 / 60
VERTEX_SHADER = """#version 330
uniform mat4 clip_from_world;
in vec3 corner;
in vec4 x, y, z;
in uint id;
flat out uint entity;
void main() {
    // Turning a mirrored cube inside out lets back faces be culled.
    vec4 p = vec4(corner * sign(dot(x.xyz, cross(y.xyz, z.xyz))), 1);
    gl_Position = clip_from_world * vec4(dot(x, p), dot(y, p), dot(z, p), 1);
    entity = id;
}"""
FRAGMENT_SHADER = """#version 330
flat in uint entity;
out uint identity;
void main() { identity = entity; }"""


@dataclass(frozen=True)
class Result:
    boxes: int
    projector_ms: float
    open3d_ms: float
    ratio: float
    agreement: float  # The share of pixels on which all four maps agree with Open3D.
    coverage: float  # The share of pixels that show a box.
    opengl_ms: float | None = None
    opengl_ratio: float | None = None
    opengl_agreement: float | None = None  # Of identity alone.


class Instancer:
    """Draws boxes as OpenGL instances, for a camera at the origin. It needs EGL and no display."""

    def __init__(self, camera: Camera) -> None:
        import moderngl

        self._gl = gl = moderngl.create_context(standalone=True, backend="egl")
        self.renderer: str = gl.info["GL_RENDERER"]
        size = (camera.width, camera.height)
        self._target = gl.framebuffer(
            gl.renderbuffer(size, 1, dtype="u4"), gl.depth_renderbuffer(size)
        )
        self._target.use()
        gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        gl.front_face = "cw"  # The frame is drawn upside down, so that its top row is read first.
        program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
        flipped = np.diag([1, -1, 1, 1]) @ camera.clip_from_camera
        program["clip_from_world"].write(flipped.T.astype(np.float32).tobytes())
        self._poses, self._ids = gl.buffer(reserve=48), gl.buffer(reserve=4)
        inputs = [
            (gl.buffer(CORNERS[:, :3].copy()), "3f", "corner"),
            (self._poses, "4f 4f 4f/i", "x", "y", "z"),
            (self._ids, "u/i", "id"),
        ]
        self._cubes = gl.vertex_array(
            program, inputs, gl.buffer(TRIANGLES.astype(np.uint32, order="C"))
        )
        self._identity = np.empty(size[::-1], np.uint32)
        self._depth = np.empty(size[::-1], np.float32)

    def draw(self, boxes: Boxes) -> U32:
        """The identity map, until the next call."""
        for buffer, values in ((self._poses, boxes.world_from_box), (self._ids, boxes.ids)):
            if buffer.size != values.nbytes:
                buffer.orphan(values.nbytes)
            buffer.write(values)
        self._target.clear()
        self._cubes.render(instances=len(boxes))
        self._target.read_into(self._identity, components=1, dtype="u4")
        self._target.read_into(self._depth, components=1, attachment=-1, dtype="f4")
        return self._identity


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


def at_tick(boxes: Boxes, tick: int) -> Boxes:
    """Every box turns about its own centre, and those with a velocity travel too."""
    seconds = tick * TICK_SECONDS
    cos, sin = np.cos(seconds), np.sin(seconds)
    poses = boxes.world_from_box.copy()
    poses[:, :, :3] = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) @ poses[:, :, :3]
    poses[:, :, 3] += boxes.velocities * seconds
    return boxes.moved(poses)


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


def measure(
    count: int,
    camera: Camera,
    rounds: int,
    opengl: Instancer | None = None,
    device: DeviceName | None = None,
) -> Result:
    import open3d

    first, projector = random_boxes(count, camera), Projector()
    ticks = [at_tick(first, tick) for tick in range(CALLS_A_ROUND)]
    rays = open3d.core.Tensor.from_numpy(pixel_rays(camera))

    def caster(boxes: Boxes) -> Callable[[], Any]:
        arrays = [open3d.core.Tensor.from_numpy(array) for array in box_triangles(boxes)]

        def cast() -> Any:
            scene = open3d.t.geometry.RaycastingScene()
            scene.add_triangles(*arrays)
            return scene.cast_rays(rays)

        return cast

    def project(boxes: Boxes) -> Any:
        if device is None:
            return projector.compile(boxes, camera)
        maps = projector.compile_on(device, boxes, camera)
        synchronize(device)
        return maps

    last = ticks[-1]
    maps, hits = project(last).numpy() if device else project(last), caster(last)()
    same_in_opengl = float((opengl.draw(last) == maps.identity).mean()) if opengl else None
    ours, cast, drawn = [], [], []
    for turn in range(rounds):  # In turns, so that all meet the same load on the machine.
        cast.append(milliseconds(caster(ticks[turn % len(ticks)])))
        if opengl:
            drawn += [milliseconds(partial(opengl.draw, boxes)) for boxes in ticks[::3]]
        ours += [milliseconds(partial(project, boxes)) for boxes in ticks]
    projector_ms, open3d_ms = statistics.median(ours), statistics.median(cast)
    return Result(
        boxes=count,
        projector_ms=projector_ms,
        open3d_ms=open3d_ms,
        ratio=open3d_ms / projector_ms,
        agreement=agreement(maps, last, hits["t_hit"].numpy(), hits["primitive_ids"].numpy()),
        coverage=float((maps.identity != 0).mean()),
        opengl_ms=statistics.median(drawn) if drawn else None,
        opengl_ratio=statistics.median(drawn) / projector_ms if drawn else None,
        opengl_agreement=same_in_opengl,
    )


def find_opengl(camera: Camera) -> Instancer | None:
    try:
        return Instancer(camera)
    except Exception as error:  # Its loader raises nothing narrower.
        print(f"OpenGL is left out: it needs moderngl and EGL ({error})", file=sys.stderr)
        return None


def columns(peer_ms: float | None, ratio: float | None, same: float | None) -> str:
    return "" if peer_ms is None else f"{peer_ms:>9.1f} ms {ratio:>7.1f}x {same:>13.4%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boxes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--device", choices=get_args(DeviceName), help="the default is the CPU")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if min(*arguments.boxes, arguments.rounds) < 1:
        parser.error("--boxes and --rounds must be at least 1")
    try:
        limits.check(max(arguments.boxes), limits.PARTS, "boxes")
        camera = Camera.perspective(
            width=arguments.width, height=arguments.height, fov_y_degrees=FOV_Y_DEGREES
        )
        device = describe(arguments.device) if arguments.device else Projector().instruction_set
    except StatecastError as error:
        parser.error(str(error))
    opengl = find_opengl(camera)
    setup = {
        "width": camera.width,
        "height": camera.height,
        "cores": os.cpu_count(),
        "instruction_set": Projector().instruction_set,
        "device": device,
        "opengl": opengl and opengl.renderer,
    }
    results = (
        measure(count, camera, arguments.rounds, opengl, arguments.device)
        for count in arguments.boxes
    )
    if arguments.json:
        print(json.dumps({**setup, "results": [asdict(result) for result in results]}))
        return
    print("{width}x{height}, {cores} cores, {device}; OpenGL: {opengl}; medians".format(**setup))
    peers = (f"{peer:>12} {'ratio':>8} {'pixels agree':>13}" for peer in ("Open3D", "OpenGL"))
    print(f"{'boxes':>9} {'projector':>12}", *peers)
    for result in results:
        print(
            f"{result.boxes:>9,} {result.projector_ms:>9.2f} ms",
            columns(result.open3d_ms, result.ratio, result.agreement),
            columns(result.opengl_ms, result.opengl_ratio, result.opengl_agreement),
            flush=True,
        )


if __name__ == "__main__":
    main()
