"""Learns the light network: what a pixel owes to its neighbours, such as contact shadow and glow.

It is a small U-Net at half size, and its answer is bounded, so it can shade the marcher's picture
but cannot redraw it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from statecast.arrays import F32, Bools
from statecast.render.contract import Picture
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.descent import Adam, descend
from statecast_neural.bake.shader import to_array
from statecast_neural.look.marcher import CORRECTION_CHANNELS, GUIDE_CHANNELS, LoadedLook, Marcher
from statecast_neural.look.model import Look
from statecast_neural.torch_device import CPU

_BOUNDS = (0.6, 0.15, 0.15, 0.15)  # Of the gain and the three offsets.
_WIDTHS = (16, 16, 24, 32)  # At a quarter of the frame's size, an eighth, and so on.
_LEAK = 0.1
_CROP = 64  # In the guide's pixels.
_CROPS = 5
_RATE = 0.0015
_OUTLIER = 0.06  # Larger errors lie on outlines, which the network is too coarse to mend.
_DECAY = 0.02  # Small weights stay calm on views unlike any that they learned from.
_WORTH = 0.97  # The share of the error that it must get below, on pictures that it did not see.
_MOST_CHECKS = 24
_MOST_PIXELS = 70_000_000  # Of the drawings kept to learn from.

Example = tuple[Tensor, ...]  # The guide, the marcher's colour and the teacher's.


class LightUNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(itertools.pairwise(_WIDTHS))
        self.first = nn.Conv2d(GUIDE_CHANNELS, _WIDTHS[0], 2, 2)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairs)
        self.up = nn.ModuleList(nn.Conv2d(b, a, 3, 1, 1) for a, b in reversed(pairs))
        self.mix = nn.Conv2d(_WIDTHS[0], _WIDTHS[0], 3, 1, 1)
        self.last = nn.Conv2d(_WIDTHS[0], 4 * CORRECTION_CHANNELS, 1)
        self.register_buffer("bounds", torch.tensor(_BOUNDS).view(-1, 1, 1))
        for layer in (self.first, *self.down, *self.up, self.mix):
            nn.init.kaiming_normal_(layer.get_parameter("weight"), a=0.6)
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, guide: Tensor) -> Tensor:
        levels = [functional.leaky_relu(self.first(guide), _LEAK)]
        for down in self.down:
            levels.append(functional.leaky_relu(down(levels[-1]), _LEAK))
        features = levels.pop()
        for up in self.up:
            features = levels.pop() + _doubled(functional.leaky_relu(up(features), _LEAK))
        features = self.last(functional.leaky_relu(self.mix(features), _LEAK))
        bounds = self.get_buffer("bounds")
        return functional.pixel_shuffle(functional.softsign(features), 2) * bounds

    def to_onnx(self) -> bytes:
        """The same steps as `forward`. Writing them out spares users torch's exporter."""
        nodes: list[onnx.NodeProto] = []
        constants: list[onnx.TensorProto] = []

        def constant(values: Tensor) -> str:
            constants.append(numpy_helper.from_array(to_array(values), f"c{len(constants)}"))
            return str(constants[-1].name)

        def node(operation: str, *inputs: str, **attributes: object) -> str:
            made = helper.make_node(operation, inputs, [f"n{len(nodes)}"])
            made.attribute.extend(helper.make_attribute(k, v) for k, v in attributes.items())
            nodes.append(made)
            return str(made.output[0])

        def conv(layer: nn.Module, source: str) -> str:
            assert isinstance(layer, nn.Conv2d) and layer.bias is not None
            weights = constant(layer.weight), constant(layer.bias)
            return node("Conv", source, *weights, strides=layer.stride, pads=layer.padding * 2)

        def active(layer: nn.Module, source: str) -> str:
            return node("LeakyRelu", conv(layer, source), alpha=_LEAK)

        levels = [active(self.first, "guide")]
        for down in self.down:
            levels.append(active(down, levels[-1]))
        features, scales = levels.pop(), constant(torch.tensor([1.0, 1, 2, 2]))
        for up in self.up:
            doubled = node("Resize", active(up, features), "", scales, mode="linear")
            features = node("Add", levels.pop(), doubled)
        features = node("Softsign", conv(self.last, active(self.mix, features)))
        features = node("DepthToSpace", features, blocksize=2, mode="CRD")
        answer = node("Mul", features, constant(self.get_buffer("bounds")))

        def image(name: str, channels: int) -> list[onnx.ValueInfoProto]:
            shape = (1, channels, f"{name}_height", f"{name}_width")
            return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]

        ends = image("guide", GUIDE_CHANNELS), image(answer, CORRECTION_CHANNELS)
        graph = helper.make_graph(nodes, "light", *ends, constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())


def corrected(color: Tensor, correction: Tensor) -> Tensor:
    """`color` (B, 3, H, W) under a correction of at least half its size."""
    height, width = color.shape[-2:]
    full = _doubled(correction)[..., :height, :width]
    return color * (1 + full[:, :1]) + full[:, 1:]


def fit_light_network(
    look: Look, pictures: Sequence[Picture], stage: Stage, device: torch.device = CPU
) -> bytes | None:
    """None if it would not help, or too few pictures are large enough to learn from."""
    rng = np.random.default_rng(0)
    examples = _examples(look, [pictures[i] for i in rng.permutation(len(pictures))], stage)
    count = min(len(examples) // 8 + 1, _MOST_CHECKS)
    checks, examples = examples[:count], examples[count:]
    if not examples:
        return None
    torch.manual_seed(0)
    network = LightUNet().to(device)
    weights = list(network.parameters())
    adam = Adam(weights, [_RATE] * len(weights))
    crops = [(example, top, left) for example in examples for top, left in _crop_corners(example)]
    # Most of a frame is right already, so crops are drawn by how much there is to mend.
    chances = np.cumsum([_room_to_mend(*crop) for crop in crops])
    errors = np.full(2, 1e-10)  # Lately, without the network and with it.

    def step(rng: np.random.Generator, pace: float) -> None:
        chosen = np.searchsorted(chances, rng.uniform(0, chances[-1], _CROPS))
        batch = zip(*(_crop(*crops[index]) for index in chosen), strict=True)
        guide, color, target = (torch.stack(each).to(device).float() for each in batch)
        target /= 255
        result = corrected(color, network(guide.contiguous(memory_format=torch.channels_last)))
        error = result.detach() - target
        adam.step(torch.autograd.grad(result, weights, error.clamp(-_OUTLIER, _OUTLIER)), pace)
        for weight in weights:
            weight.data.mul_(1 - _DECAY * _RATE * pace)
        now = float(functional.mse_loss(color, target)), float(error.square().mean())
        errors[:] = 0.995 * errors + now
        stage.note = f"{10 * math.log10(errors[0] / errors[1]):+.1f} dB"

    descend(stage, step, device)
    return network.to_onnx() if _helps(network, checks, device) else None


def _helps(network: LightUNet, examples: Sequence[Example], device: torch.device) -> bool:
    """A game with no contact shadow or glow gains nothing, and is drawn faster without it."""
    before = after = 0.0
    with torch.no_grad():
        for example in examples:
            guide, color, target = (each.to(device).float() for each in example)
            before += float((color - target / 255).square().sum())
            result = corrected(color[None], network(guide[None])).clamp(0, 1)
            after += float((result - target / 255).square().sum())
    return after < _WORTH * before


def _examples(look: Look, pictures: Sequence[Picture], stage: Stage) -> list[Example]:
    marcher, kept = Marcher(LoadedLook(look)), 0
    examples: list[Example] = []
    for picture in pictures:
        assert picture.rgb is not None
        if not len(picture.shot.scene.boxes) or min(picture.rgb.shape[:2]) < 2 * _CROP:
            continue
        drawing = marcher.draw(picture.shot)
        ours = (torch.from_numpy(array).half() for array in (drawing.guide, drawing.color))
        target = picture.rgb.transpose(2, 0, 1).copy()
        astray = _other_surface(picture, drawing.depth)
        target[:, astray] = np.rint(255 * drawing.color[:, astray])
        examples.append((*ours, torch.from_numpy(target)))
        kept += drawing.depth.size
        if kept > _MOST_PIXELS or stage.elapsed() > 0.25:
            break
    return examples


def _other_surface(picture: Picture, depth: F32) -> Bools:
    """Patches where the teacher shows something that the marcher does not, as from inside a wall.

    They are not a matter of light, and a network that tries to mend them paints blots elsewhere.
    """
    if picture.depth is None:
        return np.zeros(depth.shape, bool)
    patches = ndimage.minimum_filter(picture.depth < 0.9 * depth, 3)
    return np.asarray(ndimage.maximum_filter(patches, 7))


def _crop_corners(example: Example) -> Iterator[tuple[int, int]]:
    """Even ones, so that the network meets the guide's 2 x 2 pattern the same way round."""
    height, width = (side // 2 - _CROP + 1 for side in example[1].shape[1:])
    return itertools.product(range(0, height, 38), range(0, width, 38))


def _room_to_mend(example: Example, top: int, left: int) -> float:
    _, color, target = _crop(example, top, left)
    error = color[:, ::4, ::4].float() - target[:, ::4, ::4] / 255
    return float(error.clamp(-_OUTLIER, _OUTLIER).square().mean()) + 1e-6


def _crop(example: Example, top: int, left: int) -> Example:
    guide, color, target = example
    full = np.s_[:, 2 * top : 2 * (top + _CROP), 2 * left : 2 * (left + _CROP)]
    return guide[:, top : top + _CROP, left : left + _CROP], color[full], target[full]


def _doubled(images: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(images, scale_factor=2, mode="bilinear")
    return doubled
