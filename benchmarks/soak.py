"""Faults, long use and greedy clients, against real `statecast serve` processes. For Linux.

python benchmarks/soak.py faults --seed 1 --rounds 10
python benchmarks/soak.py wear --frames 100000 --connections 1000
python benchmarks/soak.py fairness --renderer look
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.soak.faults import soak
from tests.soak.wear import fairness, wear


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["faults", "wear", "fairness"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10, help="of twelve faults each")
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--renderer", default="maps", help="for wear and fairness")
    parser.add_argument("--seconds", type=float, default=5, help="of each rate in fairness")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if given.part == "faults":
            result = soak(Path(name), given.seed, given.rounds, partial(print, file=sys.stderr))
        elif given.part == "wear":
            result = wear(Path(name), given.renderer, given.frames, given.connections)
        else:
            result = fairness(Path(name), given.renderer, given.seconds)
    print(json.dumps(result))
    sys.exit(bool(result.get("failures")))


if __name__ == "__main__":
    main()
