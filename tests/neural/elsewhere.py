"""A device that is not the CPU, for machines that have no other.

Its tensors say that they are on "meta", and compute on the CPU. Like a GPU's, they have no
`.numpy()` and refuse to meet a tensor of the host.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten


class Far(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        made = cls._make_wrapper_subclass(
            cls,
            values.shape,
            values.stride(),
            values.storage_offset(),
            dtype=values.dtype,
            device=DEVICE,
        )
        made.held = values
        return made

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})


class Elsewhere(TorchDispatchMode):
    """Within it, `.to(DEVICE)` keeps a tensor's values. `ran` is what has been computed there."""

    def __init__(self):
        super().__init__()
        self.ran = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if any(isinstance(each, Far) for each in args):
            self.ran.add(func.overloadpacket.__name__)
        return _run(func, args, kwargs or {})


def _run(func, args, kwargs):
    tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    is_far = any(isinstance(each, Far) for each in tensors)
    is_near = any(each.ndim and not isinstance(each, Far) for each in tensors)
    if is_far and is_near and func is not aten.copy_.default:
        raise RuntimeError(f"{func} was given tensors of two devices")
    if kwargs.get("device"):
        is_far, kwargs = kwargs["device"] == DEVICE, {**kwargs, "device": torch.device("cpu")}
    inner, options = tree_map_only(Far, lambda each: each.held, (args, kwargs))
    result = func(*inner, **options)
    if func._schema.is_mutable and isinstance(result, torch.Tensor) and result is inner[0]:
        return args[0]
    return tree_map_only(torch.Tensor, Far, result) if is_far else result
