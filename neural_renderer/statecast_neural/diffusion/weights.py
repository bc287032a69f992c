"""Loads networks, one named class at a time, so that nothing in a checkpoint chooses what runs."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import diffusers
import psutil
import torch
import transformers

from statecast.errors import StatecastError
from statecast_neural.diffusion.faults import ModelError, is_out_of_memory, within_memory
from statecast_neural.diffusion.plan import Plan
from statecast_neural.diffusion.source import Source, first_line
from statecast_neural.torch_device import choose_device as choose_device

_log = logging.getLogger("statecast.diffusion")
_PICKLES = "Pickled ones can run code, and need --allow-pickle"
_SMALLER = "choose a smaller --model, fewer controls or another --device"


@dataclass(frozen=True)
class Network:
    cls: Any  # Of diffusers or transformers.
    source: Source
    dtype: torch.dtype

    @property
    def is_text(self) -> bool:
        return issubclass(self.cls, transformers.PreTrainedModel)


def precision(device: torch.device, half: torch.dtype = torch.float16) -> torch.dtype:
    return torch.float32 if device.type == "cpu" else half


def precision_for(plan: Plan, device: torch.device) -> torch.dtype:
    """Gradients would vanish in float16."""
    return precision(device, torch.bfloat16 if plan.trains else torch.float16)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return int(psutil.virtual_memory().available)


def weight_bytes(networks: Mapping[str, Network]) -> int:
    """From their configurations, so before a download of gigabytes."""
    total = 0
    for network in networks.values():
        config = network.source.read()
        with loading(network.source), torch.device("meta"):
            if network.is_text:
                config = {
                    key: value for key, value in config.items() if "implementation" not in key
                }
                empty = network.cls(network.cls.config_class(**config))
            else:
                empty = network.cls.from_config(config)
        total += sum(each.numel() for each in empty.parameters()) * network.dtype.itemsize
    return total


def load_networks(
    networks: Mapping[str, Network], device: torch.device, *, allow_pickle: bool
) -> dict[str, Any]:
    needed, free = weight_bytes(networks), free_bytes(device)
    if needed > free:
        raise ModelError(
            f"there is too little memory: the weights take {needed / 1e9:,.1f} GB, and {device} "
            f"has {free / 1e9:,.1f} GB free; {_SMALLER}"
        )
    loaded = {}
    for name, network in networks.items():
        _log.info("loading %s", network.source)
        guard = nullcontext() if allow_pickle else without_pickles(network.source)
        with guard, within_memory(f"load {network.source}", _SMALLER), loading(network.source):
            loaded[name] = _load(network, allow_pickle).to(device).eval().requires_grad_(False)
    return loaded


def load_tokenizer(cls: Any, source: Source) -> Any:
    with loading(source):
        tokenizer = cls.from_pretrained(
            source.name, subfolder=source.subfolder, trust_remote_code=False
        )
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # transformers makes do without files.
        raise ModelError(f"{source} has no vocabulary")
    return tokenizer


def _load(network: Network, allow_pickle: bool) -> Any:
    source = network.source
    arguments: dict[str, Any] = {"subfolder": source.subfolder, "output_loading_info": True}
    if network.is_text:  # A configuration may name an attention kernel to fetch and run.
        arguments |= {"dtype": network.dtype, "attn_implementation": "eager"}
    else:
        arguments |= {"torch_dtype": network.dtype}
    variants = ("fp16", None) if network.dtype == torch.float16 else (None, "fp16")
    errors = []
    for safe in (True, False) if allow_pickle else (True,):
        for variant in variants:
            try:
                model, report = network.cls.from_pretrained(
                    source.name, variant=variant, use_safetensors=safe, **arguments
                )
            except OSError as error:
                if is_out_of_memory(error):
                    raise
                errors.append(first_line(error).rstrip("."))
                continue
            if missing := sorted(report["missing_keys"]):
                raise ModelError(f"{source} lacks {len(missing)} tensors, such as {missing[0]}")
            return model
    reason = errors[variants.index(None)]
    if not allow_pickle and not reason.startswith("Unable to load"):  # Then the file is there.
        folder = Path(source.name, source.subfolder)
        if not folder.is_dir():  # What the hub has is not known.
            reason += f". {_PICKLES}"
        elif any(folder.glob("*.bin")) and not any(folder.glob("*.safetensors")):
            raise ModelError(f"{source} has only pickled weights. {_PICKLES}")
    raise ModelError(f"{source} has no sound weights: {reason}")


@contextmanager
def without_pickles(source: Source) -> Iterator[None]:
    """Asking for safetensors is not enough: an index of shards can name any file."""
    asked = []

    def refuse(file: object, *_: Any, **__: Any) -> None:
        asked.append(file)
        raise ModelError(_PICKLES)

    try:
        with mock.patch.object(torch, "load", refuse):
            yield
    finally:
        if asked:  # Whatever the libraries have made of that error.
            raise ModelError(f"{source} has pickled weights. {_PICKLES}")


@contextmanager
def loading(source: Source) -> Iterator[None]:
    """The libraries log each attempt that fails, and raise errors of every class."""
    logs = diffusers.utils.logging, transformers.utils.logging
    levels = [log.get_verbosity() for log in logs]
    for log in logs:
        log.set_verbosity(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if isinstance(error, StatecastError) or is_out_of_memory(error):
            raise
        raise ModelError(f"cannot load {source}: {first_line(error)}") from error
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.set_verbosity(level)
