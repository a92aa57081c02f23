"""Training and running a recurrent network in the kernel, from Python.

A `Layout` converts between torch's parameters and the kernel's arrays. To train, make a
`TrainState` for each network and pass it to `Workspace.train`. To run a trained network, call
`logits` or `hidden_units`. Weights are given as a `state_dict` of NumPy arrays.

Shapes use n for the number of words and T for their padded length. `conditioning` is an optional
extra input beside each token: (n, width) for a whole word, or (n, T + 1, width) for each prefix.

Example:
    Teach a GRU with 8 units whether a word ends in "b", by 100 updates on one batch.

    >>> layout = Layout(Space("word", "ab", "01"), "gru", hidden=8, conditioning=0)
    >>> rng = np.random.default_rng(0)
    >>> start = {name: rng.normal(0, 0.3, at.shape) for name, at in layout.indices.items()}
    >>> state = TrainState.of(layout, start, None, None, 0.03, 0.0, 1.0)
    >>> words, labels = np.array([[0, 1], [1, 0]]), np.array([1, 0])
    >>> workspace = Workspace(layout, size=2, length=2)
    >>> for done in range(100):
    ...     losses = workspace.train(state, done, words, labels, levels=np.ones(2, int))
    >>> trained = {name: state.weights.all.take(at) for name, at in layout.indices.items()}
    >>> logits(layout, trained, words, None).argmax(axis=1)
    array([1, 0])
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from peanobench.data import PAD, Floats, Ints, Space
from peanobench.training.backends.kernel import cells, recurrent_ops
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_symbols,
    as_torch_weight,
    as_vectors,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.recurrent_ops import (
    CENTER,
    IMPORTANCE,
    SCRATCH,
    BatchBuffers,
    Examples,
    Grads,
    Losses,
    NetworkSpec,
    Optimiser,
    Weights,
)
from peanobench.training.backends.kernel.vectors import LANES, TILE, Panels

StateDict = Mapping[str, Floats]

# A forward pass with this many vector multiplications takes about a millisecond.
QUICK_UPDATE = 2**22
# Enough rows to keep the processor busy, and few enough to stay in its fastest cache.
INFERENCE_BATCH_SIZE = 64
OPTIMIZERS = {"adamw": recurrent_ops.ADAMW, "adam": recurrent_ops.ADAM, "sgd": recurrent_ops.SGD}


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


class Layout:
    """How the kernel stores one architecture's weights, and the buffers that it needs for it.

    Args:
        space: The task's symbols, labels and form.
        cell: "rnn", "gru" or "lstm".
        hidden: The number of hidden units.
        conditioning: The width of the conditioning, or 0 for none.
        spare_tokens: The number of further tokens, between the symbols and the start token.

    Attributes:
        indices: For each of torch's parameters, an array of its shape with the index of each
            entry in the flattened `Weights.all`.
        vectors: The size of `Weights.all`, in vectors.
    """

    def __init__(
        self, space: Space, cell: str, hidden: int, conditioning: int, spare_tokens: int = 0
    ) -> None:
        self.hidden, self.conditioning = hidden, conditioning
        self.symbols, self.tokens = len(space.symbols), len(space.symbols) + spare_tokens + 1
        self._blocks, self.hidden_panels = CELL_BLOCKS[cell], panel_count(hidden)
        outputs = 1 if space.labels is None else len(space.labels)
        ordinal, whole_words = space.labels is None, space.form == "word"
        self.spec = NetworkSpec(self._blocks.cell, outputs, ordinal, whole_words)
        gates = len(self._blocks.input_order) * self.hidden_panels
        # (panels, rows) of each field of `Weights` after `all`.
        self._shapes = [
            *((gates, rows) for rows in (self.hidden_panels * LANES, 1, self.tokens)),
            *((gates, rows) for rows in (panel_count(conditioning) * LANES, 1)),
            *((panel_count(outputs), rows) for rows in (self.hidden_panels * LANES, 1)),
        ]
        self.vectors = sum(map(math.prod, self._shapes))
        self.indices = self._indices()

    def pack(self, state: StateDict) -> Weights:
        """Copy a `state_dict` into the kernel's layout."""
        packed = zeros(1, self.vectors)
        for name, indices in self.indices.items():
            packed.reshape(-1)[indices] = state[name]
        return self._views(packed)

    def examples(self, inputs: Ints, targets: Ints | None, conditioning: Floats | None) -> Examples:
        """Convert data for the kernel. Raises `ValueError` if a shape or an index is wrong."""
        symbols = as_symbols(inputs, self.symbols)
        wanted = as_c_array(self._targets(inputs, targets), np.float32)
        return Examples(symbols, wanted, self._conditioning(inputs, conditioning))

    def batch(self, size: int, length: int, keep_states: bool) -> BatchBuffers:
        """Allocate buffers for `size` words of up to `length` symbols.

        The backward pass needs `keep_states`, which keeps the state of every time step.
        """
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

    def grads(self, size: int) -> Grads:
        """Allocate the backward pass's buffers for `size` words."""
        weights = self._views(zeros(1, self.vectors))
        return Grads(
            weights,
            table=zeros(self._blocks.gates * self.hidden_panels, self.tokens),
            state=zeros(self._blocks.carried * self.hidden_panels, self._rows(size)),
            recurrent_t=zeros(self.hidden_panels, len(weights.recurrent) * LANES),
            readout_t=zeros(self.hidden_panels, len(weights.readout) * LANES),
        )

    def steps(self, length: int) -> int:
        """Count the most tokens that `examples` makes of a word of `length` symbols."""
        return length

    def train_op(self, size: int, length: int) -> Callable[..., None]:
        """Give the compiled function that trains on `size` words of up to `length` tokens."""
        return recurrent_ops.train

    def run_op(self, size: int, length: int) -> Callable[..., None]:
        """Give the one that answers them."""
        return recurrent_ops.run

    def outputs(
        self, state: StateDict, inputs: Ints, conditioning: Floats | None, want_logits: bool
    ) -> Floats:
        """Compute the logits, or else the padded hidden units, as (n, 1 or steps + 1, width)."""
        count, length = len(inputs), self.steps(inputs.shape[1])
        spec = self.spec._replace(whole_words=self.spec.whole_words and want_logits)
        columns = 1 if spec.whole_words else length + 1
        size = max(1, min(INFERENCE_BATCH_SIZE, count))
        shape = (columns, spec.outputs) if want_logits else (columns * self.hidden_panels, LANES)
        out = np.empty((count, *shape), np.float32)
        examples = self.examples(inputs, None, conditioning)
        batch = self.batch(size, length, keep_states=False)
        self.run_op(size, length)(spec, self.pack(state), batch, examples, want_logits, out)
        return out.reshape(count, columns, math.prod(shape) // columns)

    def _targets(self, inputs: Ints, targets: Ints | None) -> Ints:
        if targets is None:
            return inputs[:, :0]
        count, length = inputs.shape
        if targets.shape != ((count,) if self.spec.whole_words else (count, length + 1)):
            raise ValueError(f"targets of shape {targets.shape} for inputs {inputs.shape}")
        last = math.inf if self.spec.ordinal else self.spec.outputs - 1
        if not PAD <= targets.min() <= targets.max() <= last:
            raise ValueError(f"targets must be from {PAD} to {last}")
        return targets.reshape(count, -1)

    def _conditioning(self, inputs: Ints, conditioning: Floats | None) -> Panels:
        count, length = inputs.shape
        if conditioning is None:
            conditioning = np.zeros((count, 0), np.float32)
        width = self.conditioning
        if conditioning.shape not in [(count, width), (count, length + 1, width)]:
            raise ValueError(f"conditioning of shape {conditioning.shape} for {inputs.shape}")
        return as_vectors(conditioning)

    def _rows(self, size: int) -> int:
        """Add spare rows, since a matrix product may begin a tile at the last example."""
        return size + TILE - 1

    def _views(self, whole: Panels) -> Weights:
        return Weights(whole, *split_views(whole, self._shapes))

    def _indices(self) -> dict[str, Ints]:
        """Number the entries of the buffer, and cut the numbers into torch's shapes."""
        parts = map(as_torch_weight, split_views(np.arange(self.vectors * LANES), self._shapes))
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


# --- Training ---


class TrainState(NamedTuple):
    """One network's weights and optimiser state. Training changes both in place."""

    weights: Weights
    optimiser: Optimiser

    @classmethod
    def of(
        cls,
        layout: Layout,
        start: StateDict,
        center: StateDict | None,
        importance: StateDict | None,
        learning_rate: float,
        weight_decay: float,
        clip_norm: float,
        optimizer: str = "adamw",
    ) -> Self:
        """Begin training a network.

        Args:
            layout: The network's layout.
            start: Its initial weights, which are copied.
            center, importance: Arrays like those of `start`, which add the penalty
                sum(importance * (weights - center)^2) / 2 to the loss. None stands for zeros.
            learning_rate, weight_decay: As in torch's optimiser of that name.
            clip_norm: The norm at which the gradient is clipped.
            optimizer: "adamw", "adam" or "sgd".
        """
        state = zeros(SCRATCH + 1, layout.vectors)
        if center is not None:
            state[CENTER] = layout.pack(center).all
        if importance is not None:
            state[IMPORTANCE] = layout.pack(importance).all
        # An int among these would change the type that the kernel is compiled for.
        rate, decay, norm = map(float, (learning_rate, weight_decay, clip_norm))
        return cls(layout.pack(start), Optimiser(state, rate, decay, norm, OPTIMIZERS[optimizer]))


class Workspace:
    """The buffers for training on batches of `size` words of up to `length` symbols.

    Networks with the same layout can share one, since nothing carries over between calls.
    """

    def __init__(self, layout: Layout, size: int, length: int) -> None:
        self._layout, self._size, self._length = layout, size, length
        self._batch = layout.batch(size, layout.steps(length), keep_states=True)
        self._train = layout.train_op(size, layout.steps(length))
        self.grads = layout.grads(size)

    def train(
        self,
        state: TrainState,
        done: int,
        inputs: Ints,
        targets: Ints,
        levels: Ints,
        conditioning: Floats | None = None,
        example_weights: Callable[[Floats, Ints], Floats] | None = None,
        schedule: Floats | None = None,
    ) -> Losses:
        """Make one update of `state` for each consecutive batch of the examples.

        Args:
            state: The network to train.
            done: The number of updates that it has had, for Adam's bias correction.
            inputs: Symbols (n, T), padded with -1. n is a multiple of the batch size.
            targets: Labels (n,) or (n, T + 1), with -1 where nothing is scored.
            levels: (n,), the level of each example. Only `example_weights` reads them.
            conditioning: (n, width) or (n, T + 1, width), if the layout has any.
            example_weights: Called with the losses (size,) and levels (size,) of each batch. It
                returns the weights (size,), and the update follows the gradient of
                mean(weights * losses) with the weights held constant. By default they are 1.
            schedule: For each batch, a factor on the learning rate. By default they are 1.

        Returns:
            The losses of each example, from before the update that it took part in.
        """
        count, size = len(inputs), self._size
        if inputs.shape[1] > self._length:
            raise ValueError(f"there is room for {self._length} symbols, not {inputs.shape[1]}")
        examples = self._layout.examples(inputs, targets, conditioning)
        losses = Losses(*np.zeros((4, count), np.float32))
        losses.example_weights[:] = 1
        spec, (weights, optimiser) = self._layout.spec, state
        factors = np.ones(count // size)
        if schedule is not None:
            factors[:] = schedule
        buffers = self._batch, self.grads
        arguments = spec, weights, *buffers, optimiser, examples, losses, done, factors
        # Compiled code cannot call `example_weights` or notice Ctrl-C. So it returns to Python in
        # every update if there is such a function, or if updates are slow.
        slow = self._layout.vectors * size * (self._length + 1) > QUICK_UPDATE
        half, halves = 0, count // size * 2
        for pause in range(1, halves, 2) if example_weights is not None or slow else ():
            self._train(*arguments, half, pause)
            half, batch = pause, slice(pause // 2 * size, (pause // 2 + 1) * size)
            if example_weights is not None:
                means = losses.mean[batch].astype(float)
                losses.example_weights[batch] = example_weights(means, levels[batch])
        self._train(*arguments, half, halves)
        return losses


# --- Inference ---


def logits(layout: Layout, state: StateDict, inputs: Ints, conditioning: Floats | None) -> Floats:
    """The outputs for `inputs`, (n, T): (n, outputs) for whole words, else (n, T + 1, outputs)."""
    out = layout.outputs(state, inputs, conditioning, want_logits=True)
    return out[:, 0] if layout.spec.whole_words else out


def hidden_units(
    layout: Layout, state: StateDict, inputs: Ints, conditioning: Floats | None
) -> Floats:
    """The hidden units after each prefix of `inputs`, (n, T), as (n, T + 1, hidden)."""
    return layout.outputs(state, inputs, conditioning, want_logits=False)[..., : layout.hidden]
