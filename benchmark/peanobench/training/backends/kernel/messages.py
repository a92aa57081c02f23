"""The kernel's layout for message passing, which `grids` then trains."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from peanobench.data import Ints
from peanobench.training.backends.kernel.grids import GradientOp, GridLayout
from peanobench.training.backends.kernel.matrices import (
    as_torch_weight,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.messages_ops import (
    CONDITIONING,
    TOTAL,
    GridBuffers,
    Weights,
    add_gradient,
)
from peanobench.training.backends.kernel.vectors import LANES, Panels


class MessageLayout(GridLayout):
    """`noise` and `persistence` are the model's settings, and `sizes` those of `GridLayout`."""

    def __init__(self, noise: float, persistence: float, *sizes: int) -> None:
        super().__init__(*sizes)
        self._noise, self._persistence = noise, float(persistence)
        self._inputs = panel_count(self.symbols + CONDITIONING + self.conditioning)
        self._outputs = panel_count(2 * self.labels)
        self._shapes = [
            (self.blocks + 1, self.panels, self._inputs * LANES + 1),
            (self.blocks, self.panels, 1),
            (self.blocks, 1),
            (self._outputs, self.panels * LANES + 1),
        ]
        self.vectors = sum(map(math.prod, self._shapes))
        self.indices = np.concatenate([each.ravel() for each in self._parameter_indices()])

    def gradient_op(
        self, weights: Panels, gradient: Panels, shape: tuple[int, ...]
    ) -> Callable[[float], GradientOp]:
        cells, layers = (shape[1] // 2) * (shape[2] // 2), self.blocks + 1
        rows = 4 * cells + LANES
        grid = GridBuffers(
            self.symbols,
            self._persistence,
            edges=np.zeros(rows, np.int32),
            doorways=np.zeros(rows, np.int32),
            cells=zeros(self._inputs, cells),
            bits=np.zeros((layers, rows), np.float32),
            totals=np.zeros(cells, np.float32),
            inputs=zeros(layers, self._inputs, rows),
            hidden=zeros(layers, self.panels, rows),
            outputs=zeros(self._outputs, rows),
            d_bits=np.zeros(rows, np.float32),
            d_inputs=zeros(self._inputs, rows),
            d_hidden=zeros(self.panels, rows),
            transposed=zeros(
                max(self._inputs, self.panels), max(self._outputs, self.panels) * LANES
            ),
        )
        own, d_own = (Weights(*split_views(each, self._shapes)) for each in (weights, gradient))

        def with_noise(share: float) -> GradientOp:
            noise = torch.empty(shape[0], self.blocks, 4 * cells).normal_(0, share * self._noise)
            return partial(add_gradient, own, d_own, grid, self.conditioning, noise.numpy())

        return with_noise

    def _parameter_indices(self) -> list[Ints]:
        first, second, biases, head = split_views(np.arange(self.vectors * LANES), self._shapes)
        first, head = as_torch_weight(first)[:, : self.hidden], as_torch_weight(head)
        columns, found = np.arange(self.symbols + CONDITIONING + self.conditioning), []
        for inner, outer, bias in zip(first, second, biases, strict=False):
            found += [inner[:, columns], inner[:, -1], outer.ravel()[: self.hidden], bias[:, 0]]
        # The head sees no single bit.
        columns = np.delete(columns, np.s_[self.symbols : self.symbols + TOTAL])
        inner, outer = first[-1], head[: 2 * self.labels]
        return [*found, inner[:, columns], inner[:, -1], outer[:, : self.hidden], outer[:, -1]]
