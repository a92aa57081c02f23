"""The compiled function that Python calls."""

from peanobench.kernel.compiling import entry
from peanobench.kernel.conv.arrays import TAPS, Grid, Slopes, Weights
from peanobench.kernel.conv.backward import prepare, propagate
from peanobench.kernel.conv.forward import advance, read
from peanobench.kernel.matrices import clear
from peanobench.kernel.room import Indices, Numbers
from peanobench.kernel.vectors import LANES, Panels


@entry
def convolve(
    weights: Weights,
    grid: Grid,
    slopes: Slopes,
    hidden: int,
    inputs: Indices,
    context: Panels,
    scores: Numbers,
    back: bool,
) -> None:
    """Add to `scores`; or, going `back`, take them for their slopes and add to the gradient.

    That goes forward again, which costs less than to keep every grid's states out of the cache.
    """
    columns, labels = inputs.shape[2] // 2, scores.shape[3]
    if back:
        prepare(weights, slopes)
    for example in range(len(inputs)):
        read(grid, inputs, context, example, weights.tables.shape[2])
        advance(weights, grid, hidden)
        if back:
            clear(grid.shares, 0, grid.shares.shape[1])
        for cell in range(len(grid.rows)):
            top, left, row = cell // columns * 2, cell % columns * 2, grid.rows[cell]
            for label in range(labels):
                for tap in range(TAPS):
                    column = label * TAPS + tap
                    share = column // LANES, row, column % LANES
                    score = example, top + tap // 3, left + tap % 3, label
                    if back:
                        grid.shares[share] = scores[score]
                    else:
                        scores[score] += grid.shares[share]
        if back:
            propagate(grid, slopes, hidden)
