"""The kernel's layout for a stack of convolutional blocks. `conv_ops` gives the equations.

`grids` trains it. It also gives logits and their gradient, for an autograd function.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from peanobench.data import Floats, Ints
from peanobench.training.backends.kernel.conv_ops import (
    TAPS,
    Grads,
    GridBuffers,
    Weights,
    add_gradient,
    convolve,
)
from peanobench.training.backends.kernel.grids import GradientOp, GridLayout
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_torch_weight,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.vectors import LANES, TILE, Panels


class ConvLayout(GridLayout):
    def __init__(self, *sizes: int) -> None:
        super().__init__(*sizes)
        blocks, panels = self.blocks, self.panels
        # The shape of each field of `Weights` after `all`, without the lanes.
        self._shapes = [
            (blocks + 1, 2 * panels, TAPS * self.symbols + 2),
            (blocks + 1, 2 * panels, panel_count(self.conditioning) * LANES),
            (blocks, TAPS, panels, panels * LANES),
            (blocks + 1, panels, panels * LANES),
            (blocks, panels, 1),
            (panel_count(TAPS * self.labels), panels * LANES),
            (panel_count(self.labels), 1),
        ]
        self.vectors = sum(map(math.prod, self._shapes))
        self.indices = np.concatenate([each.ravel() for each in self._parameter_indices()])

    def logits(self, weights: Floats, inputs: Ints, conditioning: Floats | None) -> Floats:
        """Give (n, labels, height, width). `weights` are torch's parameters, as one vector."""
        logits = np.empty((len(inputs), self.labels, *inputs.shape[1:]), np.float32)
        self._call(weights, inputs, conditioning, logits, want_grads=False)
        return logits

    def gradient(
        self, weights: Floats, inputs: Ints, conditioning: Floats | None, grads: Floats
    ) -> Floats:
        """Backpropagate `grads`, the gradient of the logits, to the flat `weights`."""
        grads = as_c_array(grads, np.float32)
        return self._call(weights, inputs, conditioning, grads, want_grads=True).take(self.indices)

    def gradient_op(
        self, weights: Panels, gradient: Panels, shape: tuple[int, ...]
    ) -> Callable[[float], GradientOp]:
        buffers = self._buffers(weights, gradient, shape)
        return lambda _: partial(add_gradient, *buffers, self.hidden)

    def _call(
        self,
        weights: Floats,
        inputs: Ints,
        conditioning: Floats | None,
        logits: Floats,
        want_grads: bool,
    ) -> Panels:
        """Run `convolve`, and return the gradient's flat buffer."""
        given = self.given(inputs, conditioning)
        packed, gradient = zeros(1, self.vectors), zeros(1, self.vectors)
        packed.reshape(-1)[self.indices] = weights
        planes = logits.reshape(len(inputs), self.labels, math.prod(inputs.shape[1:]))
        convolve(
            *self._buffers(packed, gradient, inputs.shape), self.hidden, *given, planes, want_grads
        )
        return gradient

    def _buffers(
        self, weights: Panels, gradient: Panels, shape: tuple[int, ...]
    ) -> tuple[Weights, GridBuffers, Grads]:
        own, d_own = (
            Weights(each, *split_views(each, self._shapes)) for each in (weights, gradient)
        )
        grid = self._grid(shape[1] // 2, shape[2] // 2)
        panels, rows = self.panels, grid.patch_logits.shape[1]
        grads = Grads(
            d_own,
            activations=zeros(2 * panels, rows),
            state=zeros(panels, rows),
            spreads_t=zeros(*own.spreads.shape[:-1]),
            mixes_t=zeros(*own.mixes.shape[:-1]),
            readout_t=zeros(panels, len(own.readout) * LANES),
        )
        return own, grid, grads

    def _grid(self, height: int, width: int) -> GridBuffers:
        """Allocate the buffers for a grid of `height` by `width` cells.

        One column of border serves as both the left and the right. The last `TILE` rows are spare,
        since a matrix product may begin a tile at the last cell.
        """
        stride, panels = width + 1, self.panels
        rows = (height + 2) * stride + TILE
        cell_rows = np.arange(1, height + 1)[:, None] * stride + np.arange(1, stride)
        shifts = np.arange(-1, 2)[:, None] * stride + np.arange(-1, 2)
        corners = 2 * (np.arange(height)[:, None] * (2 * width + 1) + np.arange(width))
        return GridBuffers(
            rows=cell_rows.astype(np.int32).ravel(),
            shifts=shifts.astype(np.int32).ravel(),
            corners=corners.astype(np.int32).ravel(),
            lookups=np.zeros((cell_rows.size, TAPS + 1), np.int32),
            conditioning=zeros(panel_count(self.conditioning), rows),
            activations=zeros(self.blocks + 1, 2 * panels, rows),
            states=zeros(self.blocks + 1, panels, rows),
            inverse_std=zeros(self.blocks, 1, rows),
            patch_logits=zeros(panel_count(TAPS * self.labels), rows),
        )

    def _parameter_indices(self) -> list[Ints]:
        """For each of torch's parameters, the indices of its entries in `Weights.all`."""
        numbered = split_views(np.arange(self.vectors * LANES), self._shapes)
        tables, conditioning, spreads, mixes, biases, readout, bias = map(as_torch_weight, numbered)
        hidden, found = self.hidden, []
        conditioning = conditioning[..., : self.conditioning]
        recalls = np.concatenate([tables[..., :-2], conditioning], axis=-1)
        halves = np.append(np.arange(hidden), self.panels * LANES + np.arange(hidden))
        for block in range(self.blocks):
            found += [recalls[block, halves], tables[block, halves, -1]]
            found += [np.moveaxis(spreads[block, :, :hidden, :hidden], 0, -1)]
            found += [mixes[block, :hidden, :hidden], biases[block, :hidden]]
        mix = np.hstack([recalls[-1, :hidden], mixes[-1, :hidden, :hidden]])
        last = readout[: TAPS * self.labels, :hidden].T, bias[: self.labels]
        return [*found, mix, tables[-1, :hidden, -1], *last]
