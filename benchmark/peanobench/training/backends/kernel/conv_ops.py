"""Compiled forward and backward passes for the stack of blocks in `models.conv`.

The input is a grid of symbols with odd sides. A cell sits at each odd row and column, and sees the
3 x 3 patch around it; a tap is one of the nine places in a patch. With x for a cell's one-hot
patch and its conditioning, and with the names of the torch layers, a block computes

    a, b = recall(x)                        # linear, cut into two halves
    conv_in = relu(state + a)
    conv_out = relu(spread(conv_in) + b)    # a 3 x 3 convolution over cells
    state = layer_norm(state + mix(conv_out))

The head computes relu(mix(x, state)), and from that the logits of the cell's patch. Where patches
overlap, their logits add up.

Python calls only `convolve`. Nothing here allocates memory or checks an index: `conv` does both
first. A variable named `panels` counts the panels (see `vectors`) of the hidden layer.
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.data import PAD
from peanobench.training.backends.kernel.matrices import (
    Float32s,
    Indices,
    add_product,
    add_transposed_product,
    clear,
    transpose,
)
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    broadcast,
    fma,
    lane_sum,
    load,
    relu,
    relu_backward,
    sqrt,
    store,
)

TAPS = 9
# The default of torch's layer normalisation.
EPSILON = 1e-5


class Weights(NamedTuple):
    """The parameters, or their gradients. The other fields are views of the flat buffer `all`.

    The first axis counts blocks. In `tables`, `conditioning` and `mixes`, the head follows them.

    Attributes:
        tables: The weights on the one-hot patch, whose product with it is a sum of rows. There is
            a row for each tap and symbol, then one of zeros for padding, then the bias.
        conditioning: The weights on the conditioning.
        spreads: The convolution, as a matrix for each tap.
        mixes, mix_biases: The `mix` layers.
        readout: The head's last layer, with a column for each label and tap.
    """

    all: Panels
    tables: Panels
    conditioning: Panels
    spreads: Panels
    mixes: Panels
    mix_biases: Panels
    readout: Panels


class GridBuffers(NamedTuple):
    """Working memory for one grid at a time.

    A matrix has a row for each cell, and zero rows for a border around the grid. So one tap of the
    convolution is a matrix product with the rows shifted.

    Attributes:
        rows: The row of each cell.
        shifts: For each tap, the offset from a cell's row to its neighbour's.
        lookups: For each cell, the ten rows of a table that it sums: nine taps and the bias.
        mask: 1 for the hidden units, and 0 for the lanes that pad them.
        conditioning: The conditioning of each cell.
        activations: For each block, `conv_in` and then `conv_out`. Last, the head's hidden layer.
        states: The state before each block, and after the last.
        inverse_std: The scale that each block's layer normalisation applied.
        patch_logits: The logits that each cell gives its patch, or their gradients.
    """

    rows: Indices
    shifts: Indices
    lookups: Indices
    mask: Panels
    conditioning: Panels
    activations: Panels
    states: Panels
    inverse_std: Panels
    patch_logits: Panels


class Grads(NamedTuple):
    """Working memory for the backward pass: three gradients, and three transposed weights."""

    weights: Weights
    activations: Panels
    state: Panels
    spreads_t: Panels
    mixes_t: Panels
    readout_t: Panels


# --- Forward pass ---


@compiled
def load_example(
    grid: GridBuffers, inputs: Indices, conditioning: Panels, example: int, table_rows: int
) -> None:
    """Fill `grid.lookups` and `grid.conditioning` for one example."""
    columns, symbols, width = inputs.shape[2] // 2, table_rows // TAPS, len(grid.conditioning)
    for cell in range(len(grid.rows)):
        top, left = cell // columns * 2, cell % columns * 2
        for tap in range(TAPS):
            symbol = inputs[example, top + tap // 3, left + tap % 3]
            grid.lookups[cell, tap] = table_rows - 2 if symbol == PAD else tap * symbols + symbol
        grid.lookups[cell, TAPS] = table_rows - 1
        for panel in range(width):
            vector = load(conditioning, example, cell * width + panel)
            store(grid.conditioning, panel, grid.rows[cell], vector)


@compiled
def span(grid: GridBuffers) -> tuple[int, int]:
    """The start and stop of the rows that hold cells. Some rows between them are border."""
    return grid.rows[0], grid.rows[-1] + 1


@compiled
def forward(weights: Weights, grid: GridBuffers, hidden: int) -> None:
    """Run the blocks and the head on the loaded example, and fill `grid.patch_logits`."""
    (start, stop), blocks, panels = span(grid), len(weights.spreads), len(grid.mask)
    for block in range(blocks):
        activations = grid.activations[block]
        old, state = grid.states[block], grid.states[block + 1]
        conv_in, conv_out = activations[:panels], activations[panels:]
        _project_input(activations, weights.tables[block], weights.conditioning[block], grid)
        for panel in range(panels):
            for at in range(len(grid.rows)):
                row, before = grid.rows[at], load(old, panel, grid.rows[at])
                store(conv_in, panel, row, relu(load(conv_in, panel, row) + before))
                store(state, panel, row, before + load(weights.mix_biases[block], panel, 0))
        for tap in range(TAPS):
            add_product(
                conv_out, conv_in, weights.spreads[block, tap], start, stop, grid.shifts[tap]
            )
        _relu_in_place(conv_out, start, stop)
        add_product(state, conv_out, weights.mixes[block], start, stop, 0)
        _layer_norm(state, grid.inverse_std[block], grid, hidden)
    mixed = grid.activations[blocks, :panels]
    _project_input(mixed, weights.tables[blocks], weights.conditioning[blocks, :panels], grid)
    add_product(mixed, grid.states[blocks], weights.mixes[blocks], start, stop, 0)
    _relu_in_place(mixed, start, stop)
    clear(grid.patch_logits, start, stop)
    add_product(grid.patch_logits, mixed, weights.readout, start, stop, 0)


@compiled
def _project_input(out: Panels, table: Panels, weights: Panels, grid: GridBuffers) -> None:
    """Set `out` to a linear function of each cell's patch and conditioning."""
    start, stop = span(grid)
    clear(out, 0, out.shape[1])
    for panel in range(len(out)):
        for cell in range(len(grid.rows)):
            total = broadcast(0.0)
            for tap in range(TAPS + 1):
                total = total + load(table, panel, grid.lookups[cell, tap])
            store(out, panel, grid.rows[cell], total)
    if len(grid.conditioning):
        add_product(out, grid.conditioning, weights, start, stop, 0)


@compiled
def _relu_in_place(matrix: Panels, start: int, stop: int) -> None:
    for panel in range(len(matrix)):
        for row in range(start, stop):
            store(matrix, panel, row, relu(load(matrix, panel, row)))


@compiled
def _layer_norm(state: Panels, inverse_std: Panels, grid: GridBuffers, hidden: int) -> None:
    """Normalise each cell's state in place, and save the scale for the backward pass."""
    for at in range(len(grid.rows)):
        row, total, squares = grid.rows[at], broadcast(0.0), broadcast(0.0)
        for panel in range(len(state)):
            total = total + load(state, panel, row)
        mean = lane_sum(total) * (1 / hidden)
        for panel in range(len(state)):
            centered = (load(state, panel, row) - mean) * load(grid.mask, panel, 0)
            store(state, panel, row, centered)
            squares = fma(centered, centered, squares)
        scale = 1.0 / sqrt(fma(lane_sum(squares), 1 / hidden, EPSILON))
        store(inverse_std, 0, row, scale)
        for panel in range(len(state)):
            store(state, panel, row, load(state, panel, row) * scale)


# --- Backward pass ---


@compiled
def transpose_weights(weights: Weights, grads: Grads) -> None:
    transpose(grads.readout_t, weights.readout)
    for block in range(len(weights.mixes)):
        transpose(grads.mixes_t[block], weights.mixes[block])
    for block in range(len(weights.spreads)):
        for tap in range(TAPS):
            transpose(grads.spreads_t[block, tap], weights.spreads[block, tap])


@compiled
def backward(grid: GridBuffers, grads: Grads, hidden: int) -> None:
    """Add one example's gradient to `grads.weights`.

    `grid.patch_logits` must hold the gradients of the logits, with zeros on the border.
    """
    (start, stop), gradient, d_state = span(grid), grads.weights, grads.state
    blocks, panels, rows = len(gradient.spreads), len(grid.mask), d_state.shape[1]
    d_conv_in, d_conv_out = grads.activations[:panels], grads.activations[panels:]
    mixed, d_mixed = grid.activations[blocks, :panels], d_conv_in
    add_transposed_product(gradient.readout, mixed, grid.patch_logits, start, stop, 0)
    clear(d_mixed, 0, rows)
    add_product(d_mixed, grid.patch_logits, grads.readout_t, start, stop, 0)
    _relu_backward_in_place(d_mixed, mixed, start, stop)
    _project_input_backward(
        d_mixed, gradient.tables[blocks], gradient.conditioning[blocks, :panels], grid
    )
    add_transposed_product(gradient.mixes[blocks], grid.states[blocks], d_mixed, start, stop, 0)
    clear(d_state, 0, rows)
    add_product(d_state, d_mixed, grads.mixes_t[blocks], start, stop, 0)
    for block in range(blocks - 1, -1, -1):
        conv_in, conv_out = grid.activations[block, :panels], grid.activations[block, panels:]
        _layer_norm_backward(d_state, grid.states[block + 1], grid.inverse_std[block], grid, hidden)
        add_transposed_product(gradient.mixes[block], conv_out, d_state, start, stop, 0)
        clear(grads.activations, 0, rows)
        add_product(d_conv_out, d_state, grads.mixes_t[block], start, stop, 0)
        _relu_backward_in_place(d_conv_out, conv_out, start, stop)
        for tap in range(TAPS):
            shift = grid.shifts[tap]
            add_transposed_product(
                gradient.spreads[block, tap], conv_in, d_conv_out, start, stop, shift
            )
            add_product(d_conv_in, d_conv_out, grads.spreads_t[block, tap], start, stop, -shift)
        _relu_backward_in_place(d_conv_in, conv_in, start, stop)
        _project_input_backward(
            grads.activations, gradient.tables[block], gradient.conditioning[block], grid
        )
        for panel in range(panels):
            total = load(gradient.mix_biases[block], panel, 0)
            for row in range(start, stop):
                total = total + load(d_state, panel, row)
                store(d_state, panel, row, load(d_state, panel, row) + load(d_conv_in, panel, row))
            store(gradient.mix_biases[block], panel, 0, total)


@compiled
def _relu_backward_in_place(grads: Panels, outputs: Panels, start: int, stop: int) -> None:
    for panel in range(len(grads)):
        for row in range(start, stop):
            grad = relu_backward(load(grads, panel, row), load(outputs, panel, row))
            store(grads, panel, row, grad)


@compiled
def _project_input_backward(
    grads: Panels, d_table: Panels, d_weights: Panels, grid: GridBuffers
) -> None:
    """Add to the gradients of the table and of the weights on the conditioning."""
    start, stop = span(grid)
    for panel in range(len(grads)):
        for cell in range(len(grid.rows)):
            grad = load(grads, panel, grid.rows[cell])
            for tap in range(TAPS + 1):
                lookup = grid.lookups[cell, tap]
                store(d_table, panel, lookup, load(d_table, panel, lookup) + grad)
    add_transposed_product(d_weights, grid.conditioning, grads, start, stop, 0)


@compiled
def _layer_norm_backward(
    grads: Panels, state: Panels, inverse_std: Panels, grid: GridBuffers, hidden: int
) -> None:
    """In place: grads = (grads - mean(grads) - state * mean(grads * state)) * inverse_std."""
    for at in range(len(grid.rows)):
        row, total, projection = grid.rows[at], broadcast(0.0), broadcast(0.0)
        for panel in range(len(state)):
            total = total + load(grads, panel, row)
            projection = fma(load(grads, panel, row), load(state, panel, row), projection)
        total, projection = lane_sum(total) * (1 / hidden), lane_sum(projection) * (1 / hidden)
        for panel in range(len(state)):
            grad = load(grads, panel, row) - fma(projection, load(state, panel, row), total)
            store(grads, panel, row, grad * load(inverse_std, 0, row) * load(grid.mask, panel, 0))


# --- Entry point ---


@entry
def convolve(
    weights: Weights,
    grid: GridBuffers,
    grads: Grads,
    hidden: int,
    inputs: Indices,
    conditioning: Panels,
    logits: Float32s,
    want_grads: bool,
) -> None:
    """Add the logits of `inputs`, (n, height, width), to `logits`, (n, height, width, labels).

    With `want_grads`, read `logits` as their gradients instead, and add to `grads.weights`. That
    repeats the forward pass, which is faster than fetching every grid's states from main memory.
    """
    columns, labels = inputs.shape[2] // 2, logits.shape[3]
    if want_grads:
        transpose_weights(weights, grads)
    for example in range(len(inputs)):
        load_example(grid, inputs, conditioning, example, weights.tables.shape[2])
        forward(weights, grid, hidden)
        if want_grads:
            clear(grid.patch_logits, 0, grid.patch_logits.shape[1])
        for cell in range(len(grid.rows)):
            top, left, row = cell // columns * 2, cell % columns * 2, grid.rows[cell]
            for label in range(labels):
                for tap in range(TAPS):
                    column = label * TAPS + tap
                    in_patch = column // LANES, row, column % LANES
                    in_grid = example, top + tap // 3, left + tap % 3, label
                    if want_grads:
                        grid.patch_logits[in_patch] = logits[in_grid]
                    else:
                        logits[in_grid] += grid.patch_logits[in_patch]
        if want_grads:
            backward(grid, grads, hidden)
