"""What `train.accelerator` comes to on this machine."""

import torch

from peanobench.core.errors import BadInput

CPU = "cpu"


def device_for(accelerator: str) -> str:
    """cpu, cuda or mps. Only `auto` does without a GPU where there is none."""
    if accelerator == CPU:
        return CPU
    for device, backend in ("cuda", torch.cuda), ("mps", torch.backends.mps):
        if accelerator in ("auto", "gpu", device) and backend.is_available():
            return device
    if accelerator == "auto":
        return CPU
    raise BadInput(
        f"train.accelerator={accelerator}: torch finds no such GPU here; use cpu or auto"
    )
