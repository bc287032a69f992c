"""The figures of docs/figures.md: exports the duel, trains a joint model and its ablations, and
measures them on the test split. Run again with the same folder, it goes on where it stopped.

    python benchmarks/joint.py FOLDER
"""

import argparse
import subprocess
import sys
from pathlib import Path

DUEL = Path(__file__).parents[1] / "examples/worlds/duel.yaml"
EXPORT = (
    "--episodes 700 --seconds 60 --tick-rate 10 --size 112x56 --frames 51 --split 70,10,20 "
    "--most-clips 120,40,100"
)
CRITICAL = ("won", "lost", "special:by=red", "refused:action=special,by=red,reason=the meter*")
RUNS = {
    "duel": [],
    "shared": ["--shared-weights"],
    "flow": ["--state-loss", "flow"],
    "plain": ["--state-loss", "plain"],
}


def statecast(*arguments: object) -> None:
    command = [sys.executable, "-m", "statecast.cli.main", *map(str, arguments)]
    if code := subprocess.run(command, check=False).returncode:
        sys.exit(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    data = given.folder / "duels"
    if not (data / "dataset.json").exists():
        shares = (word for label in CRITICAL for word in ("--balance", f"{label}=10%"))
        statecast("export", DUEL, "-o", data, *EXPORT.split(), *shares)
    models = [given.folder / f"{name}.safetensors" for name in RUNS]
    for model, flags in zip(models, RUNS.values(), strict=True):
        if not model.exists():
            statecast("train", "joint", data, "-o", model, *flags)
    options = {
        "world": DUEL,
        "sheet": given.folder / "rollouts.png",
        "compare": ",".join(map(str, models[1:])),
    }
    flags = [word for name, value in options.items() for word in ("--option", f"{name}={value}")]
    statecast("eval", data, "--joint", models[0], *flags)


if __name__ == "__main__":
    main()
