"""The kernel for the recurrent layers of a module that has a training loop of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from peanobench.models.sequence import standard_cell

Module = TypeVar("Module", bound=nn.Module)

_ALLOWED = ContextVar("kernel", default=True)


def with_kernel(module: Module) -> Module:
    """Make the gradients of a module's recurrent layers several times quicker, and return it.

    This changes `module`. The kernel then computes each `nn.RNN` with tanh, `nn.GRU` and `nn.LSTM`
    in it that has one layer, one direction, biases and `batch_first=True`. It does so for float32
    batches on the CPU that start from no state and need a gradient, and leaves the rest to torch.
    It rounds differently, and has no second derivatives and no rule for `vmap`. In a run with
    `train.kernel=false`, this function does nothing.

    Example:
        >>> layer = with_kernel(nn.GRU(3, 8, batch_first=True))
        >>> features, _ = layer(torch.ones(2, 5, 3))
        >>> features.sum().backward()
        >>> layer.weight_hh_l0.grad.shape
        torch.Size([24, 8])
    """
    for layer in module.modules() if _ALLOWED.get() else ():
        if isinstance(layer, nn.RNNBase) and (cell := standard_cell(layer)):
            vars(layer)["forward"] = partial(_forward, layer, cell)
    return module


@contextmanager
def allowing_kernel(allowed: bool) -> Iterator[None]:
    token = _ALLOWED.set(allowed)
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def _forward(layer: nn.RNNBase, cell: str, input: Any, hx: Any = None) -> Any:
    is_batch = isinstance(input, Tensor) and input.ndim == 3 and input.numel()
    is_plain = is_batch and input.is_cpu and input.dtype == torch.float32
    if not (is_plain and hx is None and torch.is_grad_enabled()):
        return type(layer).forward(layer, input, hx)
    # Numba is slow to import.
    from peanobench.training.backends.kernel.autograd import run_layer

    return run_layer(layer, cell, input)
