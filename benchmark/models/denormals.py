"""Vanishing gradients become denormal numbers, over which many processors are very slow."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """They count as zero on this thread, in torch and in the kernel alike."""
    # Torch has no way to ask.
    already = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)
