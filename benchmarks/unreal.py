"""Times the game thread's work for many moving parts: the C++ adapter's against the Godot add-on's.

    python benchmarks/unreal.py [--moving 10000] [--json]

Each time runs from reading the poses to handing the update over. The C++ programs are the tests'
own, and play against a real service at 60 ticks a second, so their time includes taking its frames.
`core` reads poses from an array. `layer` is the Unreal layer with an actor for each part, in the
tests' small engine, whose objects are cheaper to read than Unreal's. Godot's time is that of
adapter.py, which sends nothing. The C++ programs run before and after Godot, and medians are
compared.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from adapter import measure, positive

from statecast.errors import StatecastError
from statecast.render.registry import Catalog
from statecast.service import Service
from tests.unreal import rig

PROGRAMS = {"core": "stand_in", "layer": "editor"}
TICKS = 240


def tick_ms(program: Path, moving: int) -> list[float]:
    service = Service("tcp://127.0.0.1:*", Catalog.load(["maps"]))
    with service, rig.running(program) as game:
        game("crowd", moving)
        game.show(service.start().endpoint)
        ticks = game.ticks(TICKS, 1 / 60)
        if game.failures or "disconnected" in game.notices:
            raise StatecastError(f"{program.name} lost the service: {game.failures}")
    return [1000 * tick.seconds for tick in ticks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moving", type=positive, default=10_000)
    parser.add_argument("--build", type=Path, help="a folder that keeps the programs between runs")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    plan = {"moving": arguments.moving, "still": 1, "rounds": 24, "interpolation": False}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.build or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        print("compiling", file=sys.stderr)
        built = {way: rig.build(name, folder, "-O2") for way, name in PROGRAMS.items()}
        print("timing", file=sys.stderr)
        try:
            before = {way: tick_ms(built[way], arguments.moving) for way in built}
            godot = measure(plan).adapter_ms
            ms = {way: median(before[way] + tick_ms(built[way], arguments.moving)) for way in built}
        except StatecastError as error:
            sys.exit(f"unreal: {error}")
    if arguments.json:
        print(json.dumps({"godot_ms": godot} | {f"{way}_ms": ms[way] for way in ms}))
        return
    print(f"{arguments.moving:,} moving: the Godot add-on {godot:.3f} ms")
    for way in ms:
        print(f"the C++ {way} {ms[way]:.3f} ms, ratio {ms[way] / godot:.3f}")


if __name__ == "__main__":
    main()
