"""The two transformers in NumPy. `modules` has the same in torch, for training.

Each frame of the history is a token. Only the newest passes through the layers, and in each it
attends to all of them, so a step costs one token and what is remembered is plain frames.
"""

from collections.abc import Mapping

import numpy as np

from statecast.arrays import F32, F64, I64
from statecast_neural.motion.file import HEAD_WIDTH


def _normal(x: F32) -> F32:
    x = x - x.sum(-1, keepdims=True) / x.shape[-1]
    return np.asarray(x / np.sqrt((x * x).sum(-1, keepdims=True) / x.shape[-1] + 1e-6))


class Network:
    def __init__(self, weights: Mapping[str, F32]) -> None:
        self._weights = weights

    def _own(self, name: str, x: F32, kinds: I64) -> F32:
        """Through each character's own matrix."""
        matrices = self._weights[name]
        result = np.empty((*x.shape[:-1], matrices.shape[2]), np.float32)
        for kind in set(kinds.tolist()):
            mine = kinds == kind
            result[mine] = x[mine] @ matrices[kind]
        return result

    def __call__(
        self, kinds: I64, frames: F64, done: I64, senses: F64, action: I64, age: I64, other: I64
    ) -> F32:
        """`frames` is (N, history + 1, numbers), and `done` the actions of all but the oldest."""
        w, count = self._weights, len(kinds)
        past = frames.astype(np.float32)
        now, change = past[:, 1:], past[:, 1:] - past[:, :-1]
        tokens = self._own("token", np.concatenate([now, 2 * change], axis=2), kinds)
        tokens += w["token_action"][kinds[:, None], done]
        recalled = _normal(tokens) @ w["recall"] + w["lag"]
        keys, values = recalled.reshape(*done.shape, 2, -1, HEAD_WIDTH).transpose(2, 0, 3, 1, 4)
        x = tokens[:, -1] + self._own("senses", senses.astype(np.float32), kinds)
        x += w["action"][kinds, action] + w["age"][age] + w["other"][other]
        for query, mix, up, bias, down in zip(
            w["query"], w["mix"], w["up"], w["up_bias"], w["down"], strict=True
        ):
            scores = keys @ (_normal(x) @ query).reshape(count, -1, HEAD_WIDTH, 1) / HEAD_WIDTH**0.5
            shares = np.exp(scores - scores.max(axis=2, keepdims=True))
            x += (shares.mT @ values / shares.sum(axis=2, keepdims=True)).reshape(count, -1) @ mix
            half = (_normal(x) @ up + bias) / 2
            x += (half + half * np.tanh(half)) @ down  # SiLU, in a form that cannot overflow.
        result = self._own("head", _normal(x), kinds) + w["head_bias"][kinds]
        if "carry" in w:
            result += w["carry"][kinds, 0] * now[:, -1] + w["carry"][kinds, 1] * change[:, -1]
        return np.asarray(result)
