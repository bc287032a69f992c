"""A clip's input and state, as Parquet tables."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from statecast.render.contract import Shot

_EVENT = pa.struct({"name": pa.string(), "entity": pa.uint32(), "attributes": pa.string()})
_ENTITIES = pa.schema(
    {"entity": pa.uint32()}
    | dict.fromkeys(("category", "name", "attributes", "relations"), pa.string())
)


@dataclass(frozen=True, eq=False)
class Step:
    """One frame's state, with the input that led to it since the frame before."""

    shot: Shot
    seconds: float  # Into the recording.
    input: Mapping[str, float]


def write_tables(folder: Path, steps: Sequence[Step], actions: Sequence[str]) -> None:
    tables = {
        "frames": _frames(steps, actions),
        "entities": _entities(steps),
        "boxes": _boxes(steps),
    }
    for name, table in tables.items():
        write_table(table, folder / f"{name}.parquet")


def write_table(table: Any, path: Path) -> None:
    with path.open("wb") as file:
        pq.write_table(table, file, compression="zstd")


def _frames(steps: Sequence[Step], actions: Sequence[str]) -> Any:
    shots = [step.shot for step in steps]
    held = [[step.input.get(action, 0.0) for action in actions] for step in steps]
    events = [
        [{**vars(event), "attributes": _json(event.attributes)} for event in shot.events]
        for shot in shots
    ]
    return pa.table(
        {
            "frame": pa.array(range(len(steps)), pa.int32()),
            "tick": pa.array([shot.tick for shot in shots], pa.uint64()),
            "seconds": pa.array([step.seconds for step in steps], pa.float64()),
            "input": pa.array(held, pa.list_(pa.float32())),
            "events": pa.array(events, pa.list_(_EVENT)),
            "world_from_camera": _rows(np.array([s.camera.world_from_camera for s in shots])),
            "clip_from_camera": _rows(np.array([s.camera.clip_from_camera for s in shots])),
            "environment": [_json(asdict(shot.scene.environment)) for shot in shots],
        }
    )


def _entities(steps: Sequence[Step]) -> Any:
    pieces, seen, table = [], None, _ENTITIES.empty_table()
    described: dict[int, dict[str, object]] = {}  # By `id`, which `steps` keeps in use.
    for frame, step in enumerate(steps):
        if (entities := step.shot.scene.entities) is not seen:
            for key, each in entities.items():
                if id(each) not in described:
                    texts = {
                        "attributes": _json(each.attributes),
                        "relations": _json(each.relations),
                    }
                    described[id(each)] = {"entity": key, **vars(each), **texts}
            rows = [described[id(entities[key])] for key in sorted(entities)]
            seen, table = entities, pa.Table.from_pylist(rows, _ENTITIES)
        pieces.append(table.add_column(0, "frame", pa.array(np.full(len(table), frame, np.int32))))
    return pa.concat_tables(pieces).combine_chunks()


def _boxes(steps: Sequence[Step]) -> Any:
    pieces = []
    for frame, step in enumerate(steps):
        boxes = step.shot.scene.boxes
        columns = {
            "frame": np.full(len(boxes), frame, np.int32),
            "entity": boxes.ids,
            "part": step.shot.scene.parts,
            "bone": boxes.bones,
            "kind": pa.array(boxes.kinds, pa.string()),
            "world_from_box": _rows(boxes.world_from_box),
            "velocity": _rows(boxes.velocities),
            "color": _rows(boxes.colors),
        }
        pieces.append(pa.table(columns))
    return pa.concat_tables(pieces).combine_chunks()


def _rows(values: NDArray[Any]) -> Any:
    flat = pa.array(values.astype(np.float32).ravel())
    return pa.FixedSizeListArray.from_arrays(flat, int(np.prod(values.shape[1:])))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
