"""A small data set, a small text encoder, and ways to train on them."""

import zlib

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers
from typer.testing import CliRunner

from statecast.cli.main import app
from statecast.projector import Maps
from statecast_neural.branch.cells import pool
from statecast_neural.branch.recipe import Recipe, check
from statecast_neural.branch.training import Training

WORLD = """
physics: {rate: 10}
terrain: {size: [40, 40]}
types:
  soldier: {size: [1.4, 2, 1], body: ghost, timers: [life], attributes: {alive: true}}
entities:
  first: {type: soldier, at: ["random(-2, 0)", 0], attributes: {life: 0.5}}
  second: {type: soldier, at: ["random(1, 2)", -1]}
  crate: {category: crate, at: [0, -3], size: [1.5, 1.5, 1.5]}
rules:
  march: {for: soldier, when: alive, do: "chase((0, 3), 1)"}
  fall: {on: life, do: alive = false}
cameras:
  fixed: {at: [0, 3, 5], look_at: [0, 1, 0]}
"""
WORDS = ["[PAD]", "[UNK]", "soldier", "dead", "crate", "grass", "wall", "knight", "boat"]
SMALL = {"steps": 4, "batch": 2, "slots": 4, "width": 8, "resolution": 16, "sample_every": 0}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def save_data(folder):
    (folder / "world.yaml").write_text(WORLD)
    shape = "--episodes 3 --seconds 1 --fps 10 --frames 9 --size 32x32 --split 2,1,0 --workers 1"
    run("export", folder / "world.yaml", "-o", folder / "data", *shape.split())
    return folder / "data"


def save_encoder(folder, seed=0):
    """A bag of words, in the files of the real one. To it a knight is much like a soldier."""
    table = np.random.default_rng(seed).standard_normal((len(WORDS), 12)).astype(np.float32)
    table[WORDS.index("knight")] = table[WORDS.index("soldier")] + 0.1 * table[1]
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
        for name in ("input_ids", "attention_mask", "token_type_ids")
    ]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        *("words", inputs, [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)]),
        [numpy_helper.from_array(table, "table")],
    )
    (folder / "onnx").mkdir()
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "onnx/model.onnx")
    words.save(str(folder / "tokenizer.json"))
    return folder


def training_of(data, model, output, **changes):
    video = {"frames": 5, "layers": 2} if model.name == "vace" else {}
    recipe = Recipe(str(data), output, str(model), device="cpu", **{**SMALL, **video, **changes})
    return Training(check(recipe))


def stir(branch):
    """A new branch's last layers are zero, so it does nothing, and the rest has no gradient."""
    dice = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weights in branch.named_parameters():
            if "write" in name:
                weights.normal_(std=0.5, generator=dice)
    return branch


def fix_weights(pipeline):
    """So that a frozen branch fits, whatever becomes of torch's dice and diffusers' defaults."""
    networks = (each for each in pipeline.components.values() if isinstance(each, torch.nn.Module))
    for network in networks:
        for name, weights in network.named_parameters():
            count = weights.numel()
            wave = np.sin(np.arange(count) ** 2 * 0.37 + zlib.crc32(name.encode()) % 1000)
            wave = wave * (2 * len(weights) / count) ** 0.5 if weights.ndim > 1 else wave / 10
            is_scale = "norm" in name and not name.endswith("bias")
            weights.data.copy_(torch.tensor(wave + is_scale).view_as(weights))


def cells_of(identity, size=None, attributes=None, direction=1, depth=8.0):
    """Every entity is a soldier."""
    identity = np.array(identity, np.uint32)
    there = identity > 0
    maps = Maps(
        *(identity, there.astype(np.uint32), (direction * there).astype(np.uint8)),
        *(np.where(there, depth, np.inf).astype(np.float32), ("", "soldier")),
    )
    return pool(maps, size or identity.shape[::-1], attributes or {})
