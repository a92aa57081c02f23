"""The way forward through one grid, as `models.conv` has it."""

from peanobench.data import PAD
from peanobench.kernel.compiling import compiled
from peanobench.kernel.conv.arrays import TAPS, Grid, Weights
from peanobench.kernel.matrices import add_product, clear
from peanobench.kernel.room import Indices
from peanobench.kernel.vectors import Panels, fma, lane_sum, load, relu, root, spread, store

# That of torch's layer normalisation.
EPSILON = 1e-5


@compiled
def read(grid: Grid, inputs: Indices, context: Panels, example: int, table_rows: int) -> None:
    """Find the rows of a table that each cell adds up, and lay out its context."""
    columns, symbols, width = inputs.shape[2] // 2, table_rows // TAPS, len(grid.context)
    for cell in range(len(grid.rows)):
        top, left = cell // columns * 2, cell % columns * 2
        for tap in range(TAPS):
            symbol = inputs[example, top + tap // 3, left + tap % 3]
            grid.looks[cell, tap] = table_rows - 2 if symbol == PAD else tap * symbols + symbol
        grid.looks[cell, TAPS] = table_rows - 1
        for panel in range(width):
            vector = load(context, example, cell * width + panel)
            store(grid.context, panel, grid.rows[cell], vector)


@compiled
def span(grid: Grid) -> tuple[int, int]:
    return grid.rows[0], grid.rows[-1] + 1


@compiled
def advance(weights: Weights, grid: Grid, hidden: int) -> None:
    """Leaves each cell's share of the scores around it."""
    (start, stop), blocks, units = span(grid), len(weights.spreads), len(grid.mask)
    for block in range(blocks):
        recalled, old, state = grid.recalled[block], grid.states[block], grid.states[block + 1]
        sent, heard = recalled[:units], recalled[units:]
        _recall(recalled, weights.tables[block], weights.contexts[block], grid)
        for panel in range(units):
            for at in range(len(grid.rows)):
                row, before = grid.rows[at], load(old, panel, grid.rows[at])
                store(sent, panel, row, relu(load(sent, panel, row) + before))
                store(state, panel, row, before + load(weights.mix_biases[block], panel, 0))
        for tap in range(TAPS):
            add_product(heard, sent, weights.spreads[block, tap], start, stop, grid.shifts[tap])
        _rectify(heard, start, stop)
        add_product(state, heard, weights.mixes[block], start, stop, 0)
        _normalise(state, grid.scales[block], grid, hidden)
    mixed = grid.recalled[blocks, :units]
    _recall(mixed, weights.tables[blocks], weights.contexts[blocks, :units], grid)
    add_product(mixed, grid.states[blocks], weights.mixes[blocks], start, stop, 0)
    _rectify(mixed, start, stop)
    clear(grid.shares, start, stop)
    add_product(grid.shares, mixed, weights.readout, start, stop, 0)


@compiled
def _recall(out: Panels, table: Panels, context: Panels, grid: Grid) -> None:
    start, stop = span(grid)
    clear(out, 0, out.shape[1])
    for panel in range(len(out)):
        for cell in range(len(grid.rows)):
            total = spread(0.0)
            for tap in range(TAPS + 1):
                total = total + load(table, panel, grid.looks[cell, tap])
            store(out, panel, grid.rows[cell], total)
    if len(grid.context):
        add_product(out, grid.context, context, start, stop, 0)


@compiled
def _rectify(matrix: Panels, start: int, stop: int) -> None:
    for panel in range(len(matrix)):
        for row in range(start, stop):
            store(matrix, panel, row, relu(load(matrix, panel, row)))


@compiled
def _normalise(state: Panels, scales: Panels, grid: Grid, hidden: int) -> None:
    for at in range(len(grid.rows)):
        row, total, squares = grid.rows[at], spread(0.0), spread(0.0)
        for panel in range(len(state)):
            total = total + load(state, panel, row)
        mean = lane_sum(total) * (1 / hidden)
        for panel in range(len(state)):
            centred = (load(state, panel, row) - mean) * load(grid.mask, panel, 0)
            store(state, panel, row, centred)
            squares = fma(centred, centred, squares)
        scale = 1.0 / root(fma(lane_sum(squares), 1 / hidden, EPSILON))
        store(scales, 0, row, scale)
        for panel in range(len(state)):
            store(state, panel, row, load(state, panel, row) * scale)
