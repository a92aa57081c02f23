"""The kernel's layout for an RNN, a GRU or an LSTM, which `sequences` then trains and runs.

Example:
    Teach a GRU with 8 units whether a word ends in "b", by 100 updates on one batch.

    >>> from peanobench.training.backends.kernel import sequences
    >>> layout = Layout(Space("word", "ab", "01"), "gru", hidden=8, conditioning=0)
    >>> rng = np.random.default_rng(0)
    >>> start = {name: rng.normal(0, 0.3, at.shape) for name, at in layout.indices.items()}
    >>> state = sequences.TrainState.of(layout, start, None, None, 0.03, 0.0, 1.0)
    >>> words, labels = np.array([[0, 1], [1, 0]]), np.array([1, 0])
    >>> workspace = sequences.Workspace(layout, size=2, length=2)
    >>> for done in range(100):
    ...     losses = workspace.train(state, done, words, labels, levels=np.ones(2, int))
    >>> trained = {name: state.weights.all.take(at) for name, at in layout.indices.items()}
    >>> sequences.logits(layout, trained, words, None).argmax(axis=1)
    array([1, 0])
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from peanobench.data import Ints, Space
from peanobench.training.backends.kernel import cells, recurrent_ops
from peanobench.training.backends.kernel.matrices import (
    as_torch_weight,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.recurrent_ops import BatchBuffers, Grads, Weights
from peanobench.training.backends.kernel.sequences import SequenceLayout
from peanobench.training.backends.kernel.vectors import LANES, TILE, Panels


class CellBlocks(NamedTuple):
    """A cell's sizes, counted in blocks as wide as the hidden layer. See `cells` for their order.

    Attributes:
        cell: The cell's number in `cells`.
        input_order: For each block of the input weights, the index of that gate in torch.
        gates, state: The blocks of pre-activations, and of state.
        carried: The blocks of state that the next step reads: h, and an LSTM's c.
    """

    cell: int
    input_order: tuple[int, ...]
    gates: int
    state: int
    carried: int


CELL_BLOCKS = {
    "rnn": CellBlocks(cells.RNN, (0,), gates=1, state=1, carried=1),
    "gru": CellBlocks(cells.GRU, (2, 0, 1), gates=4, state=5, carried=1),
    "lstm": CellBlocks(cells.LSTM, (0, 1, 2, 3), gates=4, state=7, carried=2),
}


class Layout(SequenceLayout):
    """One recurrent layer with a linear readout.

    Args:
        space: The task's symbols, labels and form.
        cell: "rnn", "gru" or "lstm".
        hidden: The number of hidden units.
        conditioning: The width of the conditioning, or 0 for none.
        spare_tokens: The number of further tokens, between the symbols and the start token.
    """

    def __init__(
        self, space: Space, cell: str, hidden: int, conditioning: int, spare_tokens: int = 0
    ) -> None:
        super().__init__(space, hidden, conditioning, spare_tokens)
        self._blocks = CELL_BLOCKS[cell]
        self.spec = self.spec._replace(cell=self._blocks.cell)
        self.carried = self._blocks.carried * self.hidden_panels
        gates = len(self._blocks.input_order) * self.hidden_panels
        # (panels, rows) of each field of `Weights` after `all`.
        self.shapes = [
            *((gates, rows) for rows in (self.hidden_panels * LANES, 1, self.tokens)),
            *((gates, rows) for rows in (panel_count(conditioning) * LANES, 1)),
            *((panel_count(self.spec.outputs), rows) for rows in (self.hidden_panels * LANES, 1)),
        ]
        self.indices = self._indices()

    def batch(self, size: int, length: int, keep_states: bool) -> BatchBuffers:
        slots, rows = length + 2 if keep_states else 2, self._rows(size)
        gates = self._blocks.gates * self.hidden_panels
        return BatchBuffers(
            steps=np.zeros(size, np.int32),
            running=np.zeros(length + 3, np.int32),
            order=np.zeros(size, np.int32),
            table=zeros(gates, self.tokens),
            gates=zeros(gates, rows),
            states=zeros(slots, self._blocks.state * self.hidden_panels, rows),
            conditioning=zeros(slots, panel_count(self.conditioning), rows),
            logits=zeros(slots, panel_count(self.spec.outputs), rows),
        )

    def grads(self, size: int, length: int) -> Grads:
        weights = self.views(zeros(1, self.vectors))
        return Grads(
            weights,
            table=zeros(self._blocks.gates * self.hidden_panels, self.tokens),
            state=zeros(self.carried, self._rows(size)),
            recurrent_t=zeros(self.hidden_panels, len(weights.recurrent) * LANES),
            readout_t=zeros(self.hidden_panels, len(weights.readout) * LANES),
        )

    def train_op(self, size: int, length: int) -> Callable[..., None]:
        return recurrent_ops.train

    def run_op(self, size: int, length: int) -> Callable[..., None]:
        return recurrent_ops.run

    def _rows(self, size: int) -> int:
        """Add spare rows, since a matrix product may begin a tile at the last example."""
        return size + TILE - 1

    def views(self, whole: Panels) -> Weights:
        return Weights(whole, *split_views(whole, self.shapes))

    def _indices(self) -> dict[str, Ints]:
        """Number the entries of the buffer, and cut the numbers into torch's shapes."""
        parts = map(as_torch_weight, split_views(np.arange(self.vectors * LANES), self.shapes))
        recurrent, recurrent_bias, tokens, conditioning, input_bias, readout, readout_bias = parts
        input_weights = np.hstack([tokens, conditioning[:, : self.conditioning]])
        order, hidden, outputs = self._blocks.input_order, self.hidden, self.spec.outputs
        by_gate = np.arange(len(order))[:, None] * self.hidden_panels * LANES + np.arange(hidden)
        recurrent_rows, input_rows = by_gate.ravel(), by_gate[np.argsort(order)].ravel()
        return {
            "layer.weight_ih_l0": input_weights[input_rows],
            "layer.weight_hh_l0": recurrent[recurrent_rows, :hidden],
            "layer.bias_ih_l0": input_bias[input_rows, 0],
            "layer.bias_hh_l0": recurrent_bias[recurrent_rows, 0],
            "readout.weight": readout[:outputs, :hidden],
            "readout.bias": readout_bias[:outputs, 0],
        }


layout_of = lru_cache(maxsize=8)(Layout)
