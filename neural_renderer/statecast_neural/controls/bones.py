"""The pose-control picture of what a look draws, so it has the frame's own outlines and depth."""

import numpy as np

from statecast.arrays import U8
from statecast.projector.pose_control import encode_pose_control
from statecast_neural.controls.sight import Sight


def encode_bones(sight: Sight, datum: float = 0.0) -> U8:
    bones = np.append(sight.shot.scene.boxes.bones, np.uint32(0))  # The last is the sky's.
    return encode_pose_control(sight.shot.camera, sight.depth, bones[sight.part], datum)
