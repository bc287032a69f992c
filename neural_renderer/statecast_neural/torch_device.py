"""Where torch computes."""

import torch

from statecast.errors import InputError

CPU = torch.device("cpu")


def choose_device(name: str | None, *, mps: bool = True) -> torch.device:
    """With no name, a GPU if there is one. `mps` is whether Apple's counts."""
    if name is None:
        has_mps = mps and torch.backends.mps.is_available()
        name = "cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"the device {name!r} cannot be used: {reason}") from None
    return device
