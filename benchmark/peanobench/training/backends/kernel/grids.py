"""Training a stack of blocks in the kernel, from Python. `conv` and `messages` have the layouts."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from peanobench.data import PAD, Floats, Ints
from peanobench.training.backends.kernel.grid_ops import GridBatch
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_symbols,
    as_vectors,
    check_targets,
    panel_count,
    zeros,
)
from peanobench.training.backends.kernel.vectors import LANES, Panels

GradientOp = Callable[[GridBatch], None]
"""Fills a batch's losses and, if it has factors, adds to the gradient."""


class GridLayout(ABC):
    """How the kernel stores the weights of one architecture.

    Args:
        symbols, labels: The numbers of input symbols and of logits at a position.
        hidden: The width of the layers.
        conditioning: The width of an extra input at each cell, or 0 for none.
        blocks: The number of blocks.

    Attributes:
        vectors: The size of the flat buffer of weights.
        indices: For the entries of torch's parameters, in order, their indices in that buffer.
    """

    vectors: int
    indices: Ints

    def __init__(
        self, symbols: int, labels: int, hidden: int, conditioning: int, blocks: int
    ) -> None:
        self.symbols, self.labels, self.hidden = symbols, labels, hidden
        self.conditioning, self.blocks, self.panels = conditioning, blocks, panel_count(hidden)

    @abstractmethod
    def gradient_op(
        self, weights: Panels, gradient: Panels, shape: tuple[int, ...]
    ) -> Callable[[float], GradientOp]:
        """Allocate the buffers for batches of `shape`, to work on these two flat buffers.

        The function that is returned draws one batch's noise, given the share of it to use.
        """

    def given(self, inputs: Ints, conditioning: Floats | None) -> tuple[Ints, Panels]:
        """Check and convert symbols (n, 2 * rows + 1, 2 * columns + 1) and their conditioning."""
        cells = len(inputs), inputs.shape[1] // 2, inputs.shape[2] // 2
        if conditioning is None:
            conditioning = np.zeros((*cells, 0), np.float32)
        is_odd = inputs.shape[1] % 2 and inputs.shape[2] % 2 and all(cells[1:])
        if conditioning.shape != (*cells, self.conditioning) or not is_odd:
            raise ValueError(f"a context of shape {conditioning.shape} for inputs {inputs.shape}")
        return as_symbols(inputs, self.symbols), as_vectors(conditioning)


class GridWorkspace:
    """The buffers for the gradients of batches of one `shape`, (n, height, width)."""

    def __init__(self, layout: GridLayout, shape: tuple[int, ...], ordinal: bool) -> None:
        self._layout, self._shape, self._ordinal = layout, shape, ordinal
        self._weights, self._gradient = zeros(1, layout.vectors), zeros(1, layout.vectors)
        self._with_noise = layout.gradient_op(self._weights, self._gradient, shape)
        positions = panel_count(shape[1] * shape[2]) * LANES
        sizes = (layout.labels, positions), positions, 2 * LANES
        self._room = [np.zeros(size, np.float32) for size in sizes]

    def gradient(
        self,
        weights: Floats,
        inputs: Ints,
        targets: Ints,
        conditioning: Floats | None,
        noise: float,
        example_weights: Callable[[Floats], Floats] | None = None,
    ) -> tuple[float, Floats]:
        """Give the mean loss over the scored positions, and its gradient.

        Args:
            weights: Torch's parameters, in order, as one vector. So is the gradient.
            inputs, targets, conditioning: The batch.
            noise: The share of the blocks' noise to use.
            example_weights: From the examples' losses, whose mean is the loss, to factors on them.
        """
        if {inputs.shape, targets.shape} != {self._shape}:
            raise ValueError(f"there is room for {self._shape}, not for targets {targets.shape}")
        check_targets(targets, self._layout.labels, self._ordinal)
        symbols, extra = self._layout.given(inputs, conditioning)
        count, scored = len(inputs), max(1, int(np.count_nonzero(targets != PAD)))
        losses, factors = np.zeros(count), np.ones(count, np.float32)
        given = symbols, as_c_array(targets, np.int32), extra
        batch = GridBatch(*given, factors[:0], losses, self._ordinal, *self._room)
        self._weights.reshape(-1)[self._layout.indices] = weights
        self._gradient[:] = 0
        add_gradient = self._with_noise(noise)
        if example_weights is not None:
            add_gradient(batch)
            factors[:] = example_weights(losses * (count / scored))
        add_gradient(batch._replace(factors=factors / np.float32(scored)))
        return float(losses @ factors) / scored, self._gradient.take(self._layout.indices)
