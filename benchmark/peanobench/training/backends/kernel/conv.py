"""The logits of a stack of convolutional blocks, and their gradient, computed in the kernel.

`models.conv` wraps the two methods of `Layout` in an autograd function, so torch still computes
the loss and updates the weights. `conv_ops` gives the equations.
"""

import math
from functools import lru_cache

import numpy as np

from peanobench.data import Floats, Ints
from peanobench.training.backends.kernel.conv_ops import TAPS, Grads, GridBuffers, Weights, convolve
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_symbols,
    as_torch_weight,
    as_vectors,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.vectors import LANES, TILE


class Layout:
    """How the kernel stores the weights of one architecture, and the calls that use them.

    Weights and gradients are passed as one flat vector: torch's parameters in order, without the
    head's last bias.

    Args:
        symbols, labels: The numbers of input symbols and of labels.
        hidden: The number of channels in the state.
        conditioning: The width of an extra input at each cell, or 0 for none.
        blocks: The number of blocks.
    """

    def __init__(
        self, symbols: int, labels: int, hidden: int, conditioning: int, blocks: int
    ) -> None:
        self._symbols, self._labels, self._hidden = symbols, labels, hidden
        self._conditioning, self._blocks = conditioning, blocks
        self._panels = panels = panel_count(hidden)
        # The shape of each field of `Weights` after `all`, without the lanes.
        self._shapes = [
            (blocks + 1, 2 * panels, TAPS * symbols + 2),
            (blocks + 1, 2 * panels, panel_count(conditioning) * LANES),
            (blocks, TAPS, panels, panels * LANES),
            (blocks + 1, panels, panels * LANES),
            (blocks, panels, 1),
            (panel_count(TAPS * labels), panels * LANES),
        ]
        self._vectors = sum(map(math.prod, self._shapes))
        self._indices = np.concatenate([each.ravel() for each in self._parameter_indices()])

    def logits(self, weights: Floats, inputs: Ints, conditioning: Floats | None) -> Floats:
        """Run the network.

        Args:
            weights: The flat vector of parameters.
            inputs: Symbols (n, 2 * rows + 1, 2 * columns + 1), padded with -1.
            conditioning: (n, rows, columns, width), or None if the layout has none.

        Returns:
            Logits (*inputs.shape, labels), without the last bias.
        """
        logits = np.zeros((*inputs.shape, self._labels), np.float32)
        self._call(weights, inputs, conditioning, logits, want_grads=False)
        return logits

    def gradient(
        self, weights: Floats, inputs: Ints, conditioning: Floats | None, grads: Floats
    ) -> Floats:
        """Backpropagate `grads`, the gradient of the logits, to the flat `weights`."""
        grads = as_c_array(grads, np.float32)
        gradient = self._call(weights, inputs, conditioning, grads, want_grads=True)
        return gradient.all.take(self._indices)

    def _call(
        self,
        weights: Floats,
        inputs: Ints,
        conditioning: Floats | None,
        logits: Floats,
        want_grads: bool,
    ) -> Weights:
        """Check the arguments, allocate the buffers, run `convolve` and return the gradient."""
        cells = len(inputs), inputs.shape[1] // 2, inputs.shape[2] // 2
        if conditioning is None:
            conditioning = np.zeros((*cells, 0), np.float32)
        if conditioning.shape != (*cells, self._conditioning) or not all(cells[1:]):
            raise ValueError(f"a context of shape {conditioning.shape} for inputs {inputs.shape}")
        packed, grid = self._weights(), self._grid(*cells[1:])
        packed.all.reshape(-1)[self._indices] = weights
        panels, rows = self._panels, grid.patch_logits.shape[1]
        grads = Grads(
            self._weights(),
            activations=zeros(2 * panels, rows),
            state=zeros(panels, rows),
            spreads_t=zeros(*packed.spreads.shape[:-1]),
            mixes_t=zeros(*packed.mixes.shape[:-1]),
            readout_t=zeros(panels, len(packed.readout) * LANES),
        )
        given = as_symbols(inputs, self._symbols), as_vectors(conditioning)
        convolve(packed, grid, grads, self._hidden, *given, logits, want_grads)
        return grads.weights

    def _weights(self) -> Weights:
        whole = zeros(1, self._vectors)
        return Weights(whole, *split_views(whole, self._shapes))

    def _grid(self, height: int, width: int) -> GridBuffers:
        """Allocate the buffers for a grid of `height` by `width` cells.

        One column of border serves as both the left and the right. The last `TILE` rows are spare,
        since a matrix product may begin a tile at the last cell.
        """
        stride, panels = width + 1, self._panels
        rows = (height + 2) * stride + TILE
        cell_rows = np.arange(1, height + 1)[:, None] * stride + np.arange(1, stride)
        shifts = np.arange(-1, 2)[:, None] * stride + np.arange(-1, 2)
        return GridBuffers(
            rows=cell_rows.astype(np.int32).ravel(),
            shifts=shifts.astype(np.int32).ravel(),
            lookups=np.zeros((cell_rows.size, TAPS + 1), np.int32),
            mask=as_vectors(np.ones((1, self._hidden))).reshape(panels, 1, LANES),
            conditioning=zeros(panel_count(self._conditioning), rows),
            activations=zeros(self._blocks + 1, 2 * panels, rows),
            states=zeros(self._blocks + 1, panels, rows),
            inverse_std=zeros(self._blocks, 1, rows),
            patch_logits=zeros(panel_count(TAPS * self._labels), rows),
        )

    def _parameter_indices(self) -> list[Ints]:
        """For each of torch's parameters, the indices of its entries in `Weights.all`."""
        numbered = split_views(np.arange(self._vectors * LANES), self._shapes)
        tables, conditioning, spreads, mixes, biases, readout = map(as_torch_weight, numbered)
        hidden, found = self._hidden, []
        conditioning = conditioning[..., : self._conditioning]
        recalls = np.concatenate([tables[..., :-2], conditioning], axis=-1)
        halves = np.append(np.arange(hidden), self._panels * LANES + np.arange(hidden))
        for block in range(self._blocks):
            found += [recalls[block, halves], tables[block, halves, -1]]
            found += [np.moveaxis(spreads[block, :, :hidden, :hidden], 0, -1)]
            found += [mixes[block, :hidden, :hidden], biases[block, :hidden]]
        mix = np.hstack([recalls[-1, :hidden], mixes[-1, :hidden, :hidden]])
        return [*found, mix, tables[-1, :hidden, -1], readout[: TAPS * self._labels, :hidden].T]


layout_of = lru_cache(maxsize=8)(Layout)
