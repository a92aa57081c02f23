"""What `train.accelerator` comes to on this machine."""

import torch

from peanobench.core.errors import BadInput

CPU = "cpu"


def device_for(accelerator: str) -> str:
    """cpu, cuda or mps. Only `auto` does without a GPU where there is none."""
    if accelerator == CPU:
        return CPU
    present = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    for device, is_present in present.items():
        if accelerator in ("auto", "gpu", device) and is_present():
            return device
    if accelerator == "auto":
        return CPU
    raise BadInput(
        f"train.accelerator={accelerator}: torch finds no such GPU here; use cpu or auto"
    )
