"""Where a convolutional stack's weights lie for the kernel, and calling it."""

import math
from functools import lru_cache

import numpy as np

from peanobench.data import Floats, Ints
from peanobench.kernel.conv.arrays import TAPS, Grid, Slopes, Weights
from peanobench.kernel.conv.entries import convolve
from peanobench.kernel.room import as_symbols, as_vectors, by_column, carved, panels, plain, zeros
from peanobench.kernel.vectors import LANES, TILE


class Layout:
    """Weights come and go as one vector: torch's parameters in order, less the head's last bias."""

    def __init__(self, symbols: int, labels: int, hidden: int, context: int, blocks: int) -> None:
        self._symbols, self._labels, self._hidden, self._context = symbols, labels, hidden, context
        self._blocks, self._units = blocks, (units := panels(hidden))
        self._shapes = [
            (blocks + 1, 2 * units, TAPS * symbols + 2),
            (blocks + 1, 2 * units, panels(context) * LANES),
            (blocks, TAPS, units, units * LANES),
            (blocks + 1, units, units * LANES),
            (blocks, units, 1),
            (panels(TAPS * labels), units * LANES),
        ]
        self._vectors = sum(map(math.prod, self._shapes))
        self._places = np.concatenate([each.ravel() for each in self._parameters()])

    def scores(self, weights: Floats, inputs: Ints, context: Floats | None) -> Floats:
        """Both sides of `inputs` are odd. `context` is (n, rows, columns, width), for each cell."""
        scores = np.zeros((*inputs.shape, self._labels), np.float32)
        self._call(weights, inputs, context, scores, back=False)
        return scores

    def gradient(
        self, weights: Floats, inputs: Ints, context: Floats | None, slopes: Floats
    ) -> Floats:
        """From the slopes of the scores."""
        gradient = self._call(weights, inputs, context, plain(slopes, np.float32), back=True)
        return gradient.all.take(self._places)

    def _call(
        self, weights: Floats, inputs: Ints, context: Floats | None, scores: Floats, back: bool
    ) -> Weights:
        cells = len(inputs), inputs.shape[1] // 2, inputs.shape[2] // 2
        if context is None:
            context = np.zeros((*cells, 0), np.float32)
        if context.shape != (*cells, self._context) or not all(cells[1:]):
            raise ValueError(f"a context of shape {context.shape} for inputs {inputs.shape}")
        packed, grid = self._weights(), self._grid(*cells[1:])
        packed.all.reshape(-1)[self._places] = weights
        units, rows = self._units, grid.shares.shape[1]
        slopes = Slopes(
            self._weights(),
            recalled=zeros(2 * units, rows),
            state=zeros(units, rows),
            spreads_back=zeros(*packed.spreads.shape[:-1]),
            mixes_back=zeros(*packed.mixes.shape[:-1]),
            readout_back=zeros(units, len(packed.readout) * LANES),
        )
        given = as_symbols(inputs, self._symbols), as_vectors(context)
        convolve(packed, grid, slopes, self._hidden, *given, scores, back)
        return slopes.weights

    def _weights(self) -> Weights:
        whole = zeros(1, self._vectors)
        return Weights(whole, *carved(whole, self._shapes))

    def _grid(self, height: int, width: int) -> Grid:
        """One column of the border serves both sides. A product may begin a tile at the end."""
        stride, units = width + 1, self._units
        rows = (height + 2) * stride + TILE
        places = np.arange(1, height + 1)[:, None] * stride + np.arange(1, stride)
        shifts = np.arange(-1, 2)[:, None] * stride + np.arange(-1, 2)
        return Grid(
            rows=places.astype(np.int32).ravel(),
            shifts=shifts.astype(np.int32).ravel(),
            looks=np.zeros((places.size, TAPS + 1), np.int32),
            mask=as_vectors(np.ones((1, self._hidden))).reshape(units, 1, LANES),
            context=zeros(panels(self._context), rows),
            recalled=zeros(self._blocks + 1, 2 * units, rows),
            states=zeros(self._blocks + 1, units, rows),
            scales=zeros(self._blocks, 1, rows),
            shares=zeros(panels(TAPS * self._labels), rows),
        )

    def _parameters(self) -> list[Ints]:
        numbered = carved(np.arange(self._vectors * LANES), self._shapes)
        tables, contexts, spreads, mixes, biases, readout = map(by_column, numbered)
        hidden, found = self._hidden, []
        recalls = np.concatenate([tables[..., :-2], contexts[..., : self._context]], axis=-1)
        halves = np.append(np.arange(hidden), self._units * LANES + np.arange(hidden))
        for block in range(self._blocks):
            found += [recalls[block, halves], tables[block, halves, -1]]
            found += [np.moveaxis(spreads[block, :, :hidden, :hidden], 0, -1)]
            found += [mixes[block, :hidden, :hidden], biases[block, :hidden]]
        mix = np.hstack([recalls[-1, :hidden], mixes[-1, :hidden, :hidden]])
        return [*found, mix, tables[-1, :hidden, -1], readout[: TAPS * self._labels, :hidden].T]


layout_of = lru_cache(maxsize=8)(Layout)
