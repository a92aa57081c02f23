"""The backend that trains networks on sequences in the kernel, and those that answer through it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.config.fingerprint import has_code_of
from peanobench.config.schema import TrainConfig
from peanobench.data import Floats, Space
from peanobench.models.sequence import SequenceNetwork, has_hooks, is_plain, plain_cell
from peanobench.models.stack_rnn import StackRnn
from peanobench.models.tape_rnn import TapeRnn
from peanobench.models.transformer import Transformer
from peanobench.training.backends.base import Backend, ChunkResult, flushing_denormals
from peanobench.training.backends.kernel import memory, recurrent, sequences, transformer
from peanobench.training.backends.kernel.memory_ops import MemorySpec
from peanobench.training.backends.kernel.vectors import LANES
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
        self.workspace = sequences.Workspace(layout, self.size, length)
        self.indices = np.concatenate(
            [layout.indices[name].ravel() for name in replicas[0].trainable]
        )
        rates = config.learning_rate, config.weight_decay, config.clip_norm, config.optimizer
        self.states: list[sequences.TrainState] = []
        for each in replicas:
            penalty, start = each.request.options.penalty, weights_of(each.module)
            center, importance = (penalty.center, penalty.importance) if penalty else (None, None)
            self.states.append(sequences.TrainState.of(layout, start, center, importance, *rates))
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
    """A network on sequences that answers through the kernel wherever no gradient is wanted.

    Its `kernel_layout` is None, and it is an ordinary network, if the kernel lacks its layer.
    """

    def __init__(self, space: Space, body: nn.Module, hidden: int) -> None:
        super().__init__(space, body, hidden)
        self.kernel_layout = self._layout(body)
        self._layers = [body, *list(self.modules())[1:]]
        if self.kernel_layout is not None:
            # The kernel keeps few states, so it can take many examples.
            self.examples_at_once = 10_000

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if not self._uses_kernel(inputs):
            return super().forward(inputs, conditioning)
        return self._run(sequences.logits, inputs, conditioning)

    def features(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if not self._uses_kernel(inputs):
            return super().features(inputs, conditioning)
        return self._run(sequences.hidden_units, inputs, conditioning)

    def _layout(self, body: Any) -> sequences.SequenceLayout | None:
        space, hidden, tokens = self.space, self.feature_size, len(self.space.symbols) + 1
        if cell := plain_cell(self):
            return recurrent.layout_of(space, cell, hidden, body.layer.input_size - tokens)
        if has_code_of(body, Transformer) and is_plain(self):
            return transformer.layout_for(space, body)
        if type(body) not in (StackRnn, TapeRnn) or not is_plain(self):
            return None
        is_tape = isinstance(body, TapeRnn)
        kind = MemorySpec(
            cells_per_symbol=body.cells_per_symbol if is_tape else 0,
            width=body.read.in_features,
            actions=body.actions.out_features,
            sigmoid=not is_tape and body.sigmoid,
            argmax=body.argmax,
            symbols=space.word_symbols,
        )
        given = body.input.in_features - tokens, kind, body.thinking if is_tape else 0
        return memory.layout_of(space, hidden, *given) if kind.width <= LANES else None

    def _uses_kernel(self, inputs: Tensor) -> bool:
        """The kernel answers as in evaluation mode, which may be another thing."""
        if self.kernel_layout is None or torch.is_grad_enabled() or not inputs.is_cpu:
            return False
        # A method may have put hooks on the layers, or changed them for others.
        if [self.body, *list(self.modules())[1:]] != self._layers or has_hooks(self._layers):
            return False
        return not (self.training and self.kernel_layout.differs_in_training)

    def _run(self, run: Callable[..., Floats], inputs: Tensor, extra: Tensor | None) -> Tensor:
        weights = {name: each.detach().numpy() for name, each in self.named_parameters()}
        given = inputs.numpy(), None if extra is None else extra.numpy()
        with flushing_denormals():
            return torch.from_numpy(run(self.kernel_layout, weights, *given))
