"""A transformer layer for two kinds of token: separate weights, and one attention over both."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast_neural.joint.file import HEAD, Shape

# The state's logits for the picture start this much lower, since most of its steps see none.
_FIRST_REGARD = -6.0
_FEW = 4  # Tokens, up to which products are quicker element by element.


def normed(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:])


class _Weights(nn.Module):
    """One branch's."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * inner, bias=False)
        self.out = nn.Linear(inner, width, bias=False)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(2 * width, width, bias=False)

    def ask(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values: (B, heads, tokens, HEAD) each."""
        heads = self.qkv(normed(tokens)).unflatten(-1, (3, -1, HEAD))
        return tuple(heads.permute(2, 0, 3, 1, 4).unbind())

    def answer(self, tokens: Tensor, heard: Tensor) -> Tensor:
        tokens = tokens + self.out(heard.transpose(1, 2).flatten(2))
        gate, value = self.up(normed(tokens)).chunk(2, dim=-1)
        result: Tensor = tokens + self.down(functional.silu(gate) * value)
        return result


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        inner = min(shape.width, shape.state_width)
        self.visual = _Weights(shape.width, inner)
        self.state = None if shape.shared else _Weights(shape.state_width, inner)
        self.regard = nn.Parameter(torch.full((inner // HEAD,), _FIRST_REGARD))

    def forward(self, state: Tensor, picture: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Tokens are (B, count, width)."""
        ours = self.state or self.visual
        queries, keys, values = ours.ask(state)
        if picture is None:
            return ours.answer(state, _attend(queries, keys, values)), None
        asked, *theirs = self.visual.ask(picture)
        keys, values = torch.cat([keys, theirs[0]], 2), torch.cat([values, theirs[1]], 2)
        bias = self.regard[:, None, None].expand(-1, 1, picture.shape[1])
        heard = _attend(queries, keys, values, functional.pad(bias, (state.shape[1], 0)))
        return ours.answer(state, heard), self.visual.answer(picture, _attend(asked, keys, values))


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    if keys.shape[2] == 1:
        return values
    if queries.device.type != "cpu" and bias is None:
        return functional.scaled_dot_product_attention(queries, keys, values)
    # On a CPU, torch's fused kernel takes five times as long in bfloat16.
    queries = queries * HEAD**-0.5
    if keys.shape[2] <= _FEW and bias is None:
        shares: Tensor = (queries[:, :, :, None] * keys[:, :, None]).sum(-1).softmax(-1)
        return (shares[..., None] * values[:, :, None]).sum(-2)
    logits: Tensor = queries @ keys.mT
    return (logits if bias is None else logits + bias).softmax(-1) @ values
