"""The way back through one grid: from the slopes of its cells' shares to those of the weights."""

from peanobench.kernel.compiling import compiled
from peanobench.kernel.conv.arrays import TAPS, Grid, Slopes, Weights
from peanobench.kernel.conv.forward import span
from peanobench.kernel.matrices import add_product, add_transposed_product, clear, transpose
from peanobench.kernel.vectors import Panels, fma, lane_sum, load, spread, store, through_relu


@compiled
def prepare(weights: Weights, slopes: Slopes) -> None:
    transpose(slopes.readout_back, weights.readout)
    for block in range(len(weights.mixes)):
        transpose(slopes.mixes_back[block], weights.mixes[block])
    for block in range(len(weights.spreads)):
        for tap in range(TAPS):
            transpose(slopes.spreads_back[block, tap], weights.spreads[block, tap])


@compiled
def propagate(grid: Grid, slopes: Slopes, hidden: int) -> None:
    """Adds to the gradient. On the border, the slopes of the shares must be zero."""
    (start, stop), gradient, d_state = span(grid), slopes.weights, slopes.state
    blocks, units, rows = len(gradient.spreads), len(grid.mask), d_state.shape[1]
    d_sent, d_heard = slopes.recalled[:units], slopes.recalled[units:]
    mixed, d_mixed = grid.recalled[blocks, :units], d_sent
    add_transposed_product(gradient.readout, mixed, grid.shares, start, stop, 0)
    clear(d_mixed, 0, rows)
    add_product(d_mixed, grid.shares, slopes.readout_back, start, stop, 0)
    _through_rectifier(d_mixed, mixed, start, stop)
    _through_recall(d_mixed, gradient.tables[blocks], gradient.contexts[blocks, :units], grid)
    add_transposed_product(gradient.mixes[blocks], grid.states[blocks], d_mixed, start, stop, 0)
    clear(d_state, 0, rows)
    add_product(d_state, d_mixed, slopes.mixes_back[blocks], start, stop, 0)
    for block in range(blocks - 1, -1, -1):
        sent, heard = grid.recalled[block, :units], grid.recalled[block, units:]
        _through_normalising(d_state, grid.states[block + 1], grid.scales[block], grid, hidden)
        add_transposed_product(gradient.mixes[block], heard, d_state, start, stop, 0)
        clear(slopes.recalled, 0, rows)
        add_product(d_heard, d_state, slopes.mixes_back[block], start, stop, 0)
        _through_rectifier(d_heard, heard, start, stop)
        for tap in range(TAPS):
            shift = grid.shifts[tap]
            add_transposed_product(gradient.spreads[block, tap], sent, d_heard, start, stop, shift)
            add_product(d_sent, d_heard, slopes.spreads_back[block, tap], start, stop, -shift)
        _through_rectifier(d_sent, sent, start, stop)
        _through_recall(slopes.recalled, gradient.tables[block], gradient.contexts[block], grid)
        for panel in range(units):
            total = load(gradient.mix_biases[block], panel, 0)
            for row in range(start, stop):
                total = total + load(d_state, panel, row)
                store(d_state, panel, row, load(d_state, panel, row) + load(d_sent, panel, row))
            store(gradient.mix_biases[block], panel, 0, total)


@compiled
def _through_rectifier(slopes: Panels, outputs: Panels, start: int, stop: int) -> None:
    for panel in range(len(slopes)):
        for row in range(start, stop):
            slope = through_relu(load(slopes, panel, row), load(outputs, panel, row))
            store(slopes, panel, row, slope)


@compiled
def _through_recall(slopes: Panels, d_table: Panels, d_context: Panels, grid: Grid) -> None:
    start, stop = span(grid)
    for panel in range(len(slopes)):
        for cell in range(len(grid.rows)):
            slope = load(slopes, panel, grid.rows[cell])
            for tap in range(TAPS + 1):
                look = grid.looks[cell, tap]
                store(d_table, panel, look, load(d_table, panel, look) + slope)
    add_transposed_product(d_context, grid.context, slopes, start, stop, 0)


@compiled
def _through_normalising(
    slopes: Panels, state: Panels, scales: Panels, grid: Grid, hidden: int
) -> None:
    for at in range(len(grid.rows)):
        row, total, along = grid.rows[at], spread(0.0), spread(0.0)
        for panel in range(len(state)):
            total = total + load(slopes, panel, row)
            along = fma(load(slopes, panel, row), load(state, panel, row), along)
        total, along = lane_sum(total) * (1 / hidden), lane_sum(along) * (1 / hidden)
        for panel in range(len(state)):
            slope = load(slopes, panel, row) - fma(along, load(state, panel, row), total)
            store(slopes, panel, row, slope * load(scales, 0, row) * load(grid.mask, panel, 0))
