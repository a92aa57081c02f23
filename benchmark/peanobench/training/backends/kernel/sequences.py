"""Training and running a network on sequences in the kernel, from Python.

A layout converts between torch's parameters and the kernel's arrays. To train, make a
`TrainState` for each network and pass it to `Workspace.train`. To run a trained network, call
`logits` or `hidden_units`. Weights are given as a `state_dict` of NumPy arrays.

Shapes use n for the number of words and T for their padded length. `conditioning` is an optional
extra input beside each token: (n, width) for a whole word, or (n, T + 1, width) for each prefix.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from peanobench.data import Floats, Ints, Space
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_symbols,
    as_vectors,
    check_targets,
    panel_count,
    zeros,
)
from peanobench.training.backends.kernel.optimiser import (
    CENTER,
    IMPORTANCE,
    Optimiser,
    new_optimiser,
)
from peanobench.training.backends.kernel.sequence_ops import Examples, Losses, NetworkSpec
from peanobench.training.backends.kernel.vectors import LANES, Panels

StateDict = Mapping[str, Floats]

# A forward pass with this many vector multiplications takes about a millisecond.
QUICK_UPDATE = 2**22
# Enough rows to keep the processor busy, and few enough to stay in its fastest cache.
INFERENCE_BATCH_SIZE = 64


class SequenceLayout(ABC):
    """How the kernel stores one architecture's weights, and the buffers that it needs for it.

    Attributes:
        shapes: That of each part of the flat buffer of weights, without the lanes.
        indices: For each of torch's parameters, an array of its shape with the index of each
            entry in that buffer.
        trains_alone: Whether its training draws from torch's random generator.
        differs_in_training: Whether the network computes something else in training mode.
    """

    shapes: list[tuple[int, ...]]
    indices: dict[str, Ints]
    trains_alone = differs_in_training = False

    def __init__(self, space: Space, hidden: int, conditioning: int, spare_tokens: int = 0) -> None:
        self.hidden, self.conditioning = hidden, conditioning
        self.hidden_panels = panel_count(hidden)
        self.symbols, self.tokens = len(space.symbols), len(space.symbols) + spare_tokens + 1
        outputs = 1 if space.labels is None else len(space.labels)
        self.spec = NetworkSpec(0, outputs, space.labels is None, space.form == "word")

    @property
    def vectors(self) -> int:
        """The size of the buffer of weights."""
        return sum(map(math.prod, self.shapes))

    @abstractmethod
    def views(self, whole: Panels) -> Any:
        """Cut the buffer into a named tuple of its parts, whose field `all` is the whole."""

    @abstractmethod
    def batch(self, size: int, length: int, keep_states: bool) -> Any:
        """Allocate buffers for `size` words of up to `length` symbols.

        The backward pass needs `keep_states`, which keeps every step's or layer's activations.
        """

    @abstractmethod
    def grads(self, size: int, length: int) -> Any:
        """Allocate the backward pass's buffers for the same."""

    def pack(self, state: StateDict) -> Any:
        """Copy a `state_dict` into the kernel's layout."""
        packed = zeros(1, self.vectors)
        for name, indices in self.indices.items():
            packed.reshape(-1)[indices] = state[name]
        return self.views(packed)

    def examples(
        self, inputs: Ints, targets: Ints | None, conditioning: Floats | None, size: int = 0
    ) -> Any:
        """Convert data for the kernel. In training, they come in batches of `size`.

        Raises `ValueError` if a shape or an index is wrong.
        """
        symbols = as_symbols(inputs, self.symbols)
        wanted = as_c_array(self._targets(inputs, targets), np.float32)
        return Examples(symbols, wanted, self._conditioning(inputs, conditioning))

    def steps(self, length: int) -> int:
        """Count the most tokens that `examples` makes of a word of `length` symbols."""
        return length

    @abstractmethod
    def train_op(self, size: int, length: int) -> Callable[..., None]:
        """Give the compiled function that trains on `size` words of up to `length` tokens."""

    @abstractmethod
    def run_op(self, size: int, length: int) -> Callable[..., None]:
        """Give the one that answers them."""

    def outputs(
        self, state: StateDict, inputs: Ints, conditioning: Floats | None, want_logits: bool
    ) -> Floats:
        """Compute the logits, or else the padded hidden units, as (n, 1 or steps + 1, width)."""
        count, length = len(inputs), self.steps(inputs.shape[1])
        spec = self.spec._replace(whole_words=self.spec.whole_words and want_logits)
        columns = 1 if spec.whole_words else length + 1
        size = max(1, min(INFERENCE_BATCH_SIZE, count))
        shape = (columns, spec.outputs) if want_logits else (columns * self.hidden_panels, LANES)
        out = np.zeros((count, *shape), np.float32)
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
        check_targets(targets, self.spec.outputs, self.spec.ordinal)
        return targets.reshape(count, -1)

    def _conditioning(self, inputs: Ints, conditioning: Floats | None) -> Panels:
        count, length = inputs.shape
        if conditioning is None:
            conditioning = np.zeros((count, 0), np.float32)
        width = self.conditioning
        if conditioning.shape not in [(count, width), (count, length + 1, width)]:
            raise ValueError(f"conditioning of shape {conditioning.shape} for {inputs.shape}")
        return as_vectors(conditioning)


# --- Training ---


class TrainState(NamedTuple):
    """One network's weights and optimiser state. Training changes both in place."""

    weights: Any
    optimiser: Optimiser

    @classmethod
    def of(
        cls,
        layout: SequenceLayout,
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
        optimiser = new_optimiser(layout.vectors, learning_rate, weight_decay, clip_norm, optimizer)
        if center is not None:
            optimiser.state[CENTER] = layout.pack(center).all
        if importance is not None:
            optimiser.state[IMPORTANCE] = layout.pack(importance).all
        return cls(layout.pack(start), optimiser)


class Workspace:
    """The buffers for training on batches of `size` words of up to `length` symbols.

    Networks with the same layout can share one, since nothing carries over between calls.
    """

    def __init__(self, layout: SequenceLayout, size: int, length: int) -> None:
        self._layout, self._size, self._length = layout, size, length
        self._batch = layout.batch(size, layout.steps(length), keep_states=True)
        self._train = layout.train_op(size, layout.steps(length))
        self.grads = layout.grads(size, length)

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
        examples = self._layout.examples(inputs, targets, conditioning, size)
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


def logits(
    layout: SequenceLayout, state: StateDict, inputs: Ints, conditioning: Floats | None
) -> Floats:
    """The outputs for `inputs`, (n, T): (n, outputs) for whole words, else (n, T + 1, outputs)."""
    out = layout.outputs(state, inputs, conditioning, want_logits=True)
    return out[:, 0] if layout.spec.whole_words else out


def hidden_units(
    layout: SequenceLayout, state: StateDict, inputs: Ints, conditioning: Floats | None
) -> Floats:
    """The hidden units after each prefix of `inputs`, (n, T), as (n, T + 1, hidden)."""
    return layout.outputs(state, inputs, conditioning, want_logits=False)[..., : layout.hidden]
