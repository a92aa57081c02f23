"""The backend that trains in the kernel, and the networks that answer through it."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from peanobench.config.schema import TrainConfig
from peanobench.data import Floats, Space
from peanobench.models.blocks import BlockStack, as_cells, cropped
from peanobench.models.sequence import Recurrent, SequenceNetwork, plain_cell
from peanobench.training.backends.base import Backend, ChunkResult
from peanobench.training.backends.kernel import conv, recurrent
from peanobench.training.network import weights_of
from peanobench.training.optimizers import schedule_factors
from peanobench.training.replica import Replica


class KernelBackend(Backend):
    """Trains `KernelNetwork`s. It takes one replica at a time, so none can affect another."""

    def __init__(self, replicas: Sequence[Replica], config: TrainConfig) -> None:
        super().__init__()
        first = replicas[0].module
        assert isinstance(first, KernelNetwork)
        layout = first.kernel_layout
        assert layout is not None
        self.size, self.config = config.batch_size, config
        length = max(each.sampler.data.inputs.shape[1] for each in replicas)
        self.workspace = recurrent.Workspace(layout, self.size, length)
        self.indices = np.concatenate(
            [layout.indices[name].ravel() for name in replicas[0].trainable]
        )
        rates = config.learning_rate, config.weight_decay, config.clip_norm, config.optimizer
        self.states: list[recurrent.TrainState] = []
        for each in replicas:
            penalty, start = each.request.options.penalty, weights_of(each.module)
            center, importance = (penalty.center, penalty.importance) if penalty else (None, None)
            self.states.append(recurrent.TrainState.of(layout, start, center, importance, *rates))
        for row, state in enumerate(self.states):
            self.register_buffer(f"weights_{row}", torch.from_numpy(state.weights.all))
            self.register_buffer(f"optimiser_{row}", torch.from_numpy(state.optimiser.state))

    def optimizer(self) -> None:
        return None

    def update(self, active: Mapping[int, Replica], done: int, updates: int) -> list[ChunkResult]:
        schedule = schedule_factors(self.config, self.config.max_steps, done, updates)
        with flushing_denormals():
            return [self._update(row, each, done, schedule) for row, each in active.items()]

    def _update(self, row: int, replica: Replica, done: int, schedule: Floats) -> ChunkResult:
        drawn, state = replica.draw(len(schedule) * self.size), self.states[row]
        losses = self.workspace.train(state, done, *drawn, replica.objective, schedule)
        weights = torch.from_numpy(state.weights.all.take(self.indices))
        return ChunkResult(float(losses.mean.mean(dtype=float)), float(losses.worst.max()), weights)


class KernelNetwork(SequenceNetwork):
    """A recurrent network that answers through the kernel wherever no gradient is wanted.

    Its `kernel_layout` is None, and it is an ordinary network, if the kernel lacks its layer.
    """

    def __init__(self, space: Space, body: Recurrent, hidden: int) -> None:
        super().__init__(space, body, hidden)
        self.kernel_layout = None
        if cell := plain_cell(self):
            extra = body.layer.input_size - len(space.symbols) - 1
            self.kernel_layout = recurrent.layout_of(space, cell, hidden, extra)
            # The kernel keeps few states, so it can take many examples.
            self.examples_at_once = 10_000

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if self.kernel_layout is None or torch.is_grad_enabled():
            return super().forward(inputs, conditioning)
        return self._run(recurrent.logits, inputs, conditioning)

    def features(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if self.kernel_layout is None or torch.is_grad_enabled():
            return super().features(inputs, conditioning)
        return self._run(recurrent.hidden_units, inputs, conditioning)

    def _run(self, run: Callable[..., Floats], inputs: Tensor, extra: Tensor | None) -> Tensor:
        weights = {name: each.detach().numpy() for name, each in self.named_parameters()}
        given = inputs.numpy(), None if extra is None else extra.numpy()
        with flushing_denormals():
            return torch.from_numpy(run(self.kernel_layout, weights, *given))


class KernelStack(BlockStack):
    """A stack of `Conv`'s blocks, whose logits and their gradient the kernel computes."""

    @property
    def kernel_layout(self) -> conv.Layout:
        symbols, labels = len(self.space.symbols), len(self.head.get_parameter("spread.bias"))
        extra = self.model.inputs - symbols
        return conv.layout_of(symbols, labels, self.model.hidden, extra, len(self.blocks))

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        grids, extra = as_cells(inputs, conditioning)
        *parameters, bias = self.parameters()
        weights = torch.cat([each.flatten() for each in parameters])
        given = grids.numpy(), None if extra is None else extra.numpy()
        logits: Tensor = _Convolve.apply(weights, self.kernel_layout, *given)  # type: ignore[no-untyped-call]
        return cropped(logits + bias, inputs)

    def training_logits(self, inputs: Tensor, conditioning: Tensor | None, noise: float) -> Tensor:
        return self.forward(inputs, conditioning)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, layout: conv.Layout, *given: Any) -> Tensor:
        ctx.layout, ctx.arguments = layout, (weights.detach().numpy(), *given)
        with flushing_denormals():
            return torch.from_numpy(layout.logits(*ctx.arguments))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None, None]:
        with flushing_denormals():
            gradient = ctx.layout.gradient(*ctx.arguments, grads[0].numpy())
        return torch.from_numpy(gradient), None, None, None


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Count denormal numbers as zero on this thread, in torch and in the kernel alike.

    Vanishing gradients become such numbers, and many processors are very slow with them.
    """
    # Torch has no way to ask.
    already = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)
