from functools import cache
from pathlib import Path

import numpy as np

from statecast.motion.contract import Cue
from statecast.storage import Location
from statecast_engine.playing.episodes import Episode
from statecast_neural.motion import file
from statecast_neural.motion.driver import MotionDriver
from tests.engine.rig import EXAMPLES

FIXTURES = Path(__file__).parent / "fixtures"
WORM, LESSONS = FIXTURES / "worm.yaml", EXAMPLES / "hunt-lessons.yaml"
MODEL = EXAMPLES / "hunt.safetensors"


def record(world, path, seconds, seed=0):
    text = world if isinstance(world, str) else world.read_text()
    Episode(text, "world", seed, seconds, (64, 36))(Location.of(path))
    return path


@cache
def hunt():
    return MotionDriver(file.read(MODEL))


def cue(driver, characters, places, action=None, **changes):
    count = len(characters)
    wanted = [action] if action else ["idle", "walk", "run"]
    fields = {
        "moves": np.full((count, 3), np.nan),
        "allowed": np.tile(np.isin(driver.actions, wanted), (count, 1)),
        "rolls": np.full(count, 0.5),
        "caps": np.full(count, np.inf),
        "ground": lambda x, z: 0 * x,
        "grounded": np.ones(count, bool),
    }
    return Cue(characters, np.array(places, float), **fields | changes)


def rolled(driver, characters, places, steps, action=None, **changes):
    """The places and memories after each step."""
    memories, places = np.array([driver.start(c) for c in characters]), np.array(places, float)
    for _ in range(steps):
        step = driver.step(memories, cue(driver, characters, places, action, **changes))
        memories, places = step.memories, places + step.moves
        yield places, memories
