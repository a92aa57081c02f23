"""Where a recurrent network's weights lie for the kernel, and the room that it works in."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from peanobench.data import PAD, Floats, Ints, Space
from peanobench.kernel.recurrent import cells
from peanobench.kernel.recurrent.arrays import Batch, Design, Examples, Slopes, Weights
from peanobench.kernel.room import as_symbols, as_vectors, by_column, carved, panels, plain, zeros
from peanobench.kernel.vectors import LANES, TILE, Panels


class Blocks(NamedTuple):
    """A cell in blocks of hidden units. `input_order` has torch's number for each input gate."""

    cell: int
    input_order: tuple[int, ...]
    gates: int
    state: int
    carried: int


BLOCKS = {
    "rnn": Blocks(cells.RNN, (0,), gates=1, state=1, carried=1),
    "gru": Blocks(cells.GRU, (2, 0, 1), gates=4, state=5, carried=1),
    "lstm": Blocks(cells.LSTM, (0, 1, 2, 3), gates=4, state=7, carried=2),
}


class Layout:
    """`places` has, for each of torch's parameters and in its shape, where its numbers lie."""

    def __init__(self, space: Space, cell: str, hidden: int, context: int) -> None:
        self.hidden, self.context, self.tokens = hidden, context, len(space.symbols) + 1
        self._blocks, self.units = BLOCKS[cell], panels(hidden)
        outputs = 1 if space.labels is None else len(space.labels)
        self.design = Design(self._blocks.cell, outputs, space.labels is None, space.form == "word")
        gates, scores = len(self._blocks.input_order) * self.units, panels(outputs)
        self._shapes = [
            *((gates, rows) for rows in (self.units * LANES, 1, self.tokens)),
            *((gates, rows) for rows in (panels(context) * LANES, 1)),
            *((scores, rows) for rows in (self.units * LANES, 1)),
        ]
        self.vectors = sum(map(math.prod, self._shapes))
        self.places = self._places()

    def pack(self, state: Mapping[str, Floats]) -> Weights:
        packed = zeros(1, self.vectors)
        for name, places in self.places.items():
            packed.reshape(-1)[places] = state[name]
        return self._parts(packed)

    def examples(self, inputs: Ints, targets: Ints | None, context: Floats | None) -> Examples:
        symbols, wanted = as_symbols(inputs, self.tokens - 1), self._targets(inputs, targets)
        return Examples(symbols, plain(wanted, np.float32), self._context(inputs, context))

    def batch(self, size: int, length: int, remembered: bool) -> Batch:
        """For words of up to `length` symbols. To learn, all their steps must be `remembered`."""
        slots, rows = length + 2 if remembered else 2, self._rows(size)
        gates = self._blocks.gates * self.units
        return Batch(
            steps=np.zeros(size, np.int32),
            running=np.zeros(length + 3, np.int32),
            order=np.zeros(size, np.int32),
            table=zeros(gates, self.tokens),
            gates=zeros(gates, rows),
            states=zeros(slots, self._blocks.state * self.units, rows),
            contexts=zeros(slots, panels(self.context), rows),
            scores=zeros(slots, panels(self.design.outputs), rows),
        )

    def slopes(self, size: int) -> Slopes:
        weights = self._parts(zeros(1, self.vectors))
        return Slopes(
            weights,
            table=zeros(self._blocks.gates * self.units, self.tokens),
            state=zeros(self._blocks.carried * self.units, self._rows(size)),
            loop_back=zeros(self.units, len(weights.loop) * LANES),
            readout_back=zeros(self.units, len(weights.readout) * LANES),
        )

    def _targets(self, inputs: Ints, targets: Ints | None) -> Ints:
        if targets is None:
            return inputs[:, :0]
        count, length = inputs.shape
        if targets.shape != ((count,) if self.design.whole_words else (count, length + 1)):
            raise ValueError(f"targets of shape {targets.shape} for inputs {inputs.shape}")
        last = math.inf if self.design.ordinal else self.design.outputs - 1
        if not PAD <= targets.min() <= targets.max() <= last:
            raise ValueError(f"targets must be from {PAD} to {last}")
        return targets.reshape(count, -1)

    def _context(self, inputs: Ints, context: Floats | None) -> Panels:
        count, length = inputs.shape
        if context is None:
            context = np.zeros((count, 0), np.float32)
        if context.shape not in [(count, self.context), (count, length + 1, self.context)]:
            raise ValueError(f"a context of shape {context.shape} for inputs {inputs.shape}")
        return as_vectors(context)

    def _rows(self, size: int) -> int:
        """A product may begin a tile at the last example."""
        return size + TILE - 1

    def _parts(self, whole: Panels) -> Weights:
        return Weights(whole, *carved(whole, self._shapes))

    def _places(self) -> dict[str, Ints]:
        numbered = map(by_column, carved(np.arange(self.vectors * LANES), self._shapes))
        loop, loop_bias, tokens, context, input_bias, readout, readout_bias = numbered
        order, hidden, outputs = self._blocks.input_order, self.hidden, self.design.outputs
        by_gate = np.arange(len(order))[:, None] * self.units * LANES + np.arange(hidden)
        looped, driven = by_gate.ravel(), by_gate[np.argsort(order)].ravel()
        return {
            "layer.weight_ih_l0": np.hstack([tokens, context[:, : self.context]])[driven],
            "layer.weight_hh_l0": loop[looped, :hidden],
            "layer.bias_ih_l0": input_bias[driven, 0],
            "layer.bias_hh_l0": loop_bias[looped, 0],
            "readout.weight": readout[:outputs, :hidden],
            "readout.bias": readout_bias[:outputs, 0],
        }


layout_of = lru_cache(maxsize=8)(Layout)
