"""A clip's bone maps. A data set holds none, but it has every box and camera to draw them from."""

from collections.abc import Iterator

import numpy as np

from statecast import Boxes, Camera, Projector
from statecast.arrays import F32, U8, U32
from statecast.dataset.reader import DataSet, Row
from statecast.projector.pose_control import encode_pose_control

_ROUNDING = 1e-3  # Of a depth. The cameras are stored as 32-bit floats.


def pose_controls(data: DataSet, clip: Row, identity: U32, depth: F32) -> Iterator[U8]:
    """Each frame's pose-control picture. `identity` and `depth` are the clip's, (T, H, W)."""
    table, cameras, projector = data.table(clip, "boxes"), data.arrays(clip), Projector(threads=1)
    table = table.filter(table["bone"].to_numpy() > 0)
    frames, ids, bones = (table[name].to_numpy() for name in ("frame", "entity", "bone"))
    poses = table["world_from_box"].combine_chunks().flatten().to_numpy().reshape(-1, 3, 4)
    for frame, (who, far) in enumerate(zip(identity, depth, strict=True)):
        matrices = (cameras[name][frame] for name in ("world_from_camera", "clip_from_camera"))
        camera, rows = Camera(clip["width"], clip["height"], *matrices), frames == frame
        boxes = Boxes(ids[rows], poses[rows], ["bone"] * int(rows.sum()), bones=bones[rows])
        alone = projector.compile(boxes, camera, extras=["bone"])
        assert alone.bone is not None
        shows = (alone.identity == who) & (alone.depth <= far + _ROUNDING * np.abs(far))
        yield encode_pose_control(camera, far, np.where(shows, alone.bone, 0))
