"""What a control branch learns of the squad fight, on a real backbone.

    python benchmarks/control_branch.py FOLDER [--steps 1200] [--json]

It exports the fight, trains one branch on the maps and one on zeroes, and measures both. FOLDER
keeps the work, so the same command goes on from where it stopped, and gets `edits.png`.
"""

import argparse
import hashlib
import json
import logging
import math
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from statecast import Camera, Projector, look_at
from statecast.arrays import U8
from statecast.render.contract import ModelChoice, Renderer, RendererConfig, Shot
from statecast.render.registry import load_renderer
from statecast_engine.playing.scenery import Scenery
from statecast_engine.running.world import World
from statecast_neural.branch.measures import LEVELS, enlarged, held_out
from statecast_neural.branch.network import Branch
from statecast_neural.branch.recipe import Recipe, check
from statecast_neural.branch.training import Training
from statecast_neural.diffusion.canvas import resized

MODEL, SIDE = "google/ddpm-cifar10-32", 32
SQUAD = Path(__file__).parents[1] / "examples/worlds/squad.yaml"
EXPORT = "--episodes 10 --seconds 20 --fps 6 --frames 20 --size 128x128 --split 80,20,0 --workers 1"
MAPS = ("identity", "semantic", "direction")
SHOWN = {"all": MAPS} | {f"no {name}": tuple(set(MAPS) - {name}) for name in MAPS}

_LYING = {"size": [0.7, 0.35, 1.8]}
# The one thing in the street, and the side of the view on which it stands.
EDITS: dict[str, tuple[dict[str, Any], int]] = {
    "nobody": ({"type": "ally", "at": [70, 70]}, 1),
    "blue": ({"type": "ally"}, -1),
    "moved": ({"type": "ally"}, 1),
    "crate": ({"type": "crate", "size": [0.7, 1.8, 0.5]}, 1),
    "red": ({"type": "raider"}, 1),
    "killed": ({"type": "raider", **_LYING, "attributes": {"alive": False, "health": 0}}, 1),
}
CHANGES = {"category": ("moved", "crate"), "team": ("moved", "red"), "death": ("red", "killed")}


def squad() -> dict[str, Any]:
    # To PyYAML a bare `on` is true.
    return dict(yaml.safe_load(SQUAD.read_text().replace(" on:", ' "on":')))


def export(folder: Path) -> None:
    """The game's own camera leaves a soldier two pixels wide, so this one circles them in turn."""
    world = squad()
    world["types"]["leader"]["relations"] = {"watched": "soldier"}
    choice = "watched = nearest(s for s in soldier if chance(0.25))"
    world["rules"]["watch"] = {"for": "leader", "every": 2, "do": choice}
    world["cameras"] = {
        "close": {
            "follow": "captain.watched if captain.watched else captain",
            "fov": 50,
            "at": ["3 * sin(100 * time)", "2.4 + 0.6 * sin(170 * time)", "3 * cos(100 * time)"],
            "look_at": ["0.9 * sin(230 * time)", 0.6, "0.9 * cos(310 * time)"],
        }
    }
    (folder / "close.yaml").write_text(yaml.safe_dump(world, sort_keys=False))
    command = [sys.executable, "-m", "statecast.cli.main", "export", "close.yaml", "-o", "data"]
    subprocess.run([*command, *EXPORT.split()], cwd=folder, check=True, stdout=sys.stderr)


def train(folder: Path, name: str, maps: tuple[str, ...], steps: int) -> tuple[Training, bool]:
    """Also whether the backbone's every byte is as it was."""
    output, data = folder / f"{name}.safetensors", str(folder / "data")
    pace = {"steps": steps, "batch": 4, "save_every": 20, "sample_every": 0}
    training = Training(check(Recipe(data, output, MODEL, maps=maps, **pace)))

    def digest() -> bytes:
        tensors = training.backbone.denoiser.state_dict().values()
        return hashlib.sha256(b"".join(t.float().cpu().numpy().tobytes() for t in tensors)).digest()

    before = digest()
    if not training.run():
        sys.exit("interrupted; the same command goes on")
    return training, digest() == before


def losses(training: Training, zeroed: Branch, frames: int) -> dict[str, Any]:
    examples, found = training.held_out.spread(frames), {}
    rows = {name: (training.branch, maps) for name, maps in SHOWN.items()}
    for name, (branch, maps) in (rows | {"trained on zeroes": (zeroed, ())}).items():
        shown = [replace(example, maps=maps) for example in examples]
        found[name] = asdict(held_out(training.backbone, branch, shown))
        print(name, found[name], file=sys.stderr)
    return found


def staged(scene: int, edit: str) -> Shot:
    """A spot in the village's street, which is seen from a random side."""
    world, dice, (subject, side) = squad(), np.random.default_rng(scene), EDITS[edit]
    spot, angle = np.array([0, 0, dice.uniform(-20, 12)]), dice.uniform(0, 2 * math.pi)
    back, right = np.array([[math.sin(a), 0, math.cos(a)] for a in (angle, angle + math.pi / 2)])
    at = spot + side * dice.uniform(0.5, 0.9) * right
    entities = {k: v for k, v in world["entities"].items() if k not in ("captain", "allies")}
    entities["soldier"] = {"at": at[::2].tolist(), "heading": dice.uniform(0, 360), **subject}
    program = {key: world[key] for key in ("seed", "terrain", "sky", "types")}
    pose = look_at(spot + 3.2 * back + (0, 2.4, 0), spot + np.array([0, 0.7, 0]))
    camera = Camera.perspective(width=SIDE, height=SIDE, fov_y_degrees=50, world_from_camera=pose)
    return Shot(Scenery().snapshot(World(program | {"entities": entities})), camera)


def box_of(shot: Shot) -> Any:
    """(H, W) whether a pixel shows the staged thing's box."""
    (key,) = (key for key, each in shot.scene.entities.items() if each.name == "soldier")
    return Projector().compile(shot.scene.boxes, shot.camera).identity == key


def draw(renderer: Renderer, shot: Shot, scale: int = 1, **options: Any) -> U8:
    larger = Shot(shot.scene, shot.camera.resized(scale * SIDE, scale * SIDE))
    return resized(renderer.open_stream(options).push(larger)[0].rgb, (SIDE, SIDE))


def judge(painted: dict[str, U8], true: dict[str, U8], boxes: dict[str, Any]) -> dict[str, float]:
    def apart(first: U8, second: U8) -> Any:
        return np.square((first.astype(float) - second) / 255).mean(axis=2)

    places, anywhere = np.indices((SIDE, SIDE)), np.any(list(boxes.values()), axis=0)
    misses = []
    for edit in ("blue", "moved"):
        change = apart(painted[edit], painted["nobody"])
        middle = (places * change).sum(axis=(1, 2)) / max(change.sum(), 1e-12)
        misses.append(np.linalg.norm(middle - places[:, boxes[edit]].mean(axis=1)))
    nearest = [min(true, key=lambda e: apart(p, true[e])[anywhere].sum()) for p in painted.values()]
    figures = {
        "recognised": np.mean([found == edit for found, edit in zip(nearest, EDITS, strict=True)]),
        "miss in pixels": np.mean(misses),
        "move in pixels": math.dist(*(places[:, boxes[e]].mean(axis=1) for e in ("blue", "moved"))),
    }
    for name, (old, new) in CHANGES.items():
        change, inside = apart(painted[old], painted[new]), boxes[old] | boxes[new]
        figures[f"{name}, in the box"] = change[inside].mean() ** 0.5
        figures[f"{name}, elsewhere"] = change[~inside].mean() ** 0.5
    return {name: float(value) for name, value in figures.items()}


def edits(folder: Path, scenes: int) -> dict[str, Any]:
    """Through the `diffusion` renderer, from pure noise, which a scene's edits all share."""
    choice = ModelChoice(controlnets=(str(folder / "maps.safetensors"),))
    renderer = load_renderer("diffusion", RendererConfig(model=choice))
    look, branch = load_renderer("look", RendererConfig()), renderer.prepare().painter.branch
    found: dict[str, list[dict[str, float]]] = {name: [] for name in SHOWN}
    rows = []
    for scene in range(scenes):
        shots = {edit: staged(scene, edit) for edit in EDITS}
        true = {edit: draw(look, shot, scale=4) for edit, shot in shots.items()}
        boxes, row = {edit: box_of(shot) for edit, shot in shots.items()}, [*true.values()]
        for name, branch.maps in SHOWN.items():
            options = {"memory": 0, "steps": 8, "seed": scene}
            painted = {edit: draw(renderer, shot, **options) for edit, shot in shots.items()}
            found[name].append(judge(painted, true, boxes))
            row += painted.values() if name in ("all", "no semantic") else ()
        rows.append(np.hstack(row))
        Image.fromarray(enlarged(np.vstack(rows), 3)).save(folder / "edits.png")
        print(f"painted scene {scene + 1} of {scenes}", file=sys.stderr)
    return {
        name: {key: float(np.mean([each[key] for each in scores])) for key in scores[0]}
        for name, scores in found.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--frames", type=int, default=40, help="held out, for the loss")
    parser.add_argument("--scenes", type=int, default=6, help="staged, for the samples")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("statecast.train").setLevel(logging.INFO)
    (folder := arguments.folder).mkdir(exist_ok=True)
    if not (folder / "data/dataset.json").exists():
        export(folder)
    training, frozen = train(folder, "maps", MAPS, arguments.steps)
    zeroed, also_frozen = train(folder, "zeroes", ("none",), arguments.steps)
    figures = {
        "backbone unchanged": frozen and also_frozen,
        "losses": losses(training, zeroed.branch, arguments.frames),
        "samples": edits(folder, arguments.scenes),
    }
    if arguments.json:
        print(json.dumps(figures))
        return
    print("backbone unchanged:", figures["backbone unchanged"])
    print(f"{'':18}", *(f"{f't={1000 * t:.0f}':>9}" for t in LEVELS), "     mean  weighted")
    for name, found in figures["losses"].items():
        values = *found["errors"], np.mean(found["errors"]), found["loss"]
        print(f"{name:18}", *(f"{value:9.6f}" for value in values))
    print(f"{'':22}", *(f"{name:>12}" for name in SHOWN))
    for key in figures["samples"]["all"]:
        print(f"{key:22}", *(f"{each[key]:12.3f}" for each in figures["samples"].values()))


if __name__ == "__main__":
    main()
