"""The kernel's layout for a Stack-RNN or a Tape-RNN, which `sequences` then trains and runs."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from peanobench.data import PAD, Floats, Ints, Space
from peanobench.errors import BadInput
from peanobench.models.tape_rnn import steps_of
from peanobench.training.backends.kernel import memory_ops
from peanobench.training.backends.kernel.matrices import (
    as_torch_weight,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.memory_ops import (
    MemoryBuffers,
    MemoryGrads,
    MemorySpec,
    MemoryWeights,
)
from peanobench.training.backends.kernel.recurrent import Layout
from peanobench.training.backends.kernel.recurrent_ops import (
    BatchBuffers,
    Grads,
    Weights,
)
from peanobench.training.backends.kernel.sequence_ops import Examples, NetworkSpec
from peanobench.training.backends.kernel.sequences import StateDict
from peanobench.training.backends.kernel.vectors import LANES, Panels

# Training keeps the memory of every step, which grows with the square of a word's length.
MAX_BYTES = 2**30


class MemoryLayout(Layout):
    """A tanh RNN's layout, with the weights of the memory after its own.

    A step of thinking is a token of its own, which is put into the words on their way in.
    """

    differs_in_training = True
    _own_shapes: Sequence[tuple[int, int]] = ()

    def __init__(
        self, space: Space, hidden: int, conditioning: int, kind: MemorySpec, thinking: int
    ) -> None:
        is_tape = kind.cells_per_symbol > 0
        super().__init__(space, "rnn", hidden, conditioning, spare_tokens=int(is_tape))
        self.kind, self.thinking, self._first = kind, thinking, self.vectors
        panels, inner = self.hidden_panels, self.hidden_panels * is_tape
        # (panels, rows) of each field of `MemoryWeights`.
        self._own_shapes = [
            (panels, LANES),
            *((count, rows) for count in (1, inner, 1) for rows in (panels * LANES, 1)),
        ]
        self.indices = {f"body.{name}": at for name, at in self._own_indices().items()} | {
            name: at for name, at in self.indices.items() if name.startswith("readout.")
        }

    @property
    def vectors(self) -> int:
        return super().vectors + sum(count * rows for count, rows in self._own_shapes)

    def steps(self, length: int) -> int:
        return length * (1 + self.thinking)

    def examples(
        self, inputs: Ints, targets: Ints | None, conditioning: Floats | None, size: int = 0
    ) -> Examples:
        examples: Examples = super().examples(inputs, targets, conditioning)
        if not self.thinking:
            return examples
        (reads, answers), rows = self._steps_of(inputs), np.arange(len(inputs))[:, None]
        count, steps = len(inputs), self.steps(inputs.shape[1])
        tokens = np.where(np.arange(steps) < answers[:, -1:], self.symbols, PAD).astype(np.int32)
        tokens[rows, reads[:, 1:] - 1] = inputs
        wanted, given = examples.targets, examples.conditioning
        if targets is not None and not self.spec.whole_words:
            wanted = np.full((count, steps + 1), PAD, np.float32)
            wanted[rows, answers] = targets
        if self.conditioning:
            panels = panel_count(self.conditioning)
            spread = np.zeros((count, steps + 1, panels, LANES), np.float32)
            spread[rows, reads] = given.reshape(count, -1, panels, LANES)
            given = spread.reshape(count, -1, LANES)
        return Examples(tokens, wanted, given)

    def train_op(self, size: int, length: int) -> Callable[..., None]:
        memory, panels = self._buffers(size, length, length + 2), self.hidden_panels
        cells, inner = np.zeros_like(memory.cells[0]), zeros(panels, self._rows(size) + LANES)
        transposes = [
            zeros(rows // LANES, count * LANES) for count, rows in self._own_shapes if rows > 1
        ]

        def train(
            spec: NetworkSpec, weights: Weights, batch: BatchBuffers, grads: Grads, *rest: Any
        ) -> None:
            own = MemoryGrads(self._own(grads.weights.all), cells, inner, *transposes)
            given = self.kind._replace(argmax=False), self._own(weights.all), memory, own
            memory_ops.train(*given, spec, weights, batch, grads, *rest)

        return train

    def run_op(self, size: int, length: int) -> Callable[..., None]:
        memory = self._buffers(size, length, 2)

        def run(spec: NetworkSpec, weights: Weights, *rest: Any) -> None:
            memory_ops.run(self.kind, self._own(weights.all), memory, spec, weights, *rest)

        return run

    def outputs(
        self, state: StateDict, inputs: Ints, conditioning: Floats | None, want_logits: bool
    ) -> Floats:
        out = super().outputs(state, inputs, conditioning, want_logits)
        if not self.thinking or (want_logits and self.spec.whole_words):
            return out
        return out[np.arange(len(inputs))[:, None], self._steps_of(inputs)[1]]

    def _steps_of(self, inputs: Ints) -> list[Ints]:
        lengths = torch.from_numpy(((inputs != PAD) & (inputs < self.kind.symbols)).sum(axis=1))
        return [each.numpy() for each in steps_of(lengths, inputs.shape[1] + 1, self.thinking)]

    def _buffers(self, size: int, length: int, slots: int) -> MemoryBuffers:
        kind, rows = self.kind, self._rows(size)
        count = kind.cells_per_symbol * length // (1 + self.thinking) or length // 2 + 1
        # Whole vectors are read and written, up to two past the last cell.
        floats = (count + 1) * kind.width + 3 * LANES
        if 4 * slots * size * floats > MAX_BYTES:
            raise BadInput(
                f"the memories of {size} inputs of {length:,} steps would take over 1 GiB; "
                "lower train.batch_size or model.cell_size"
            )
        return MemoryBuffers(
            lengths=np.zeros(size, np.int32),
            scratch=np.zeros(2 * floats + LANES, np.float32),
            cells=np.zeros((slots, size, floats), np.float32),
            reads=zeros(slots, 1, rows),
            actions=zeros(slots, 1, rows),
            inner=zeros(slots, self.hidden_panels * (kind.cells_per_symbol > 0), rows),
            writes=zeros(slots, 1, rows),
        )

    def _own(self, whole: Panels) -> MemoryWeights:
        return MemoryWeights(
            *split_views(whole.reshape(-1, LANES)[self._first :], self._own_shapes)
        )

    def _own_indices(self) -> dict[str, Ints]:
        """Give the places of the module's parameters, under their names in it."""
        numbers: Any = np.arange(self.vectors * LANES)
        own, hidden = MemoryWeights(*map(as_torch_weight, self._own(numbers))), self.hidden
        inputs = self.indices["layer.weight_ih_l0"]
        found: dict[str, Any] = {
            "input.weight": np.delete(inputs, np.s_[self.symbols : self.tokens - 1], axis=1),
            "input.bias": self.indices["layer.bias_ih_l0"],
            "recurrent.weight": self.indices["layer.weight_hh_l0"],
            "recurrent.bias": self.indices["layer.bias_hh_l0"],
            "read.weight": own.read[:hidden, : self.kind.width],
        }
        outputs = {"actions": self.kind.actions, "write": self.kind.width}
        if self.kind.cells_per_symbol:
            found["pause"], outputs["inner"] = inputs[:, self.symbols], hidden
        for name, count in outputs.items():
            found[f"{name}.weight"] = getattr(own, name)[:count, :hidden]
            found[f"{name}.bias"] = getattr(own, f"{name}_bias")[:count, 0]
        return found


layout_of = lru_cache(maxsize=8)(MemoryLayout)
