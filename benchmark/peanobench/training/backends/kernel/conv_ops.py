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

A grid's logits are planes, as in `grid_ops`. Nothing here allocates memory or checks an index:
`conv` does both first. A variable named `panels` counts the hidden layer's panels (see `vectors`).
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry, not_inlined
from peanobench.data import PAD
from peanobench.training.backends.kernel.grid_ops import GridBatch, score
from peanobench.training.backends.kernel.layers import (
    normalise,
    normalise_backward,
    relu_backward_in_place,
    relu_in_place,
)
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
    load,
    relu,
    store,
)

TAPS = 9


class Weights(NamedTuple):
    """The parameters, or their gradients. The other fields are views of the flat buffer `all`.

    The first axis counts blocks. In `tables`, `conditioning` and `mixes`, the head follows them.

    Attributes:
        tables: The weights on the one-hot patch, whose product with it is a sum of rows. There is
            a row for each tap and symbol, then one of zeros for padding, then the bias.
        conditioning: The weights on the conditioning.
        spreads: The convolution, as a matrix for each tap.
        mixes, mix_biases: The `mix` layers.
        readout, bias: The head's last layer, with a column for each label and tap; and its bias.
    """

    all: Panels
    tables: Panels
    conditioning: Panels
    spreads: Panels
    mixes: Panels
    mix_biases: Panels
    readout: Panels
    bias: Panels


class GridBuffers(NamedTuple):
    """Working memory for one grid at a time.

    A matrix has a row for each cell, and zero rows for a border around the grid. So one tap of the
    convolution is a matrix product with the rows shifted.

    Attributes:
        rows: The row of each cell.
        shifts: For each tap, the offset from a cell's row to its neighbour's.
        corners: For each cell, the position in the grid where its patch begins.
        lookups: For each cell, the ten rows of a table that it sums: nine taps and the bias.
        conditioning: The conditioning of each cell.
        activations: For each block, `conv_in` and then `conv_out`. Last, the head's hidden layer.
        states: The state before each block, and after the last.
        inverse_std: The scale that each block's layer normalisation applied.
        patch_logits: The logits that each cell gives its patch, or their gradients.
    """

    rows: Indices
    shifts: Indices
    corners: Indices
    lookups: Indices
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


@not_inlined
def forward(weights: Weights, grid: GridBuffers, hidden: int) -> None:
    """Run the blocks and the head on the loaded example, and fill `grid.patch_logits`."""
    (start, stop), blocks, panels = span(grid), len(weights.spreads), grid.states.shape[1]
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
        relu_in_place(conv_out, start, stop)
        add_product(state, conv_out, weights.mixes[block], start, stop, 0)
        for at in range(len(grid.rows)):
            row = grid.rows[at]
            store(grid.inverse_std[block], 0, row, normalise(state, state, row, hidden))
    mixed = grid.activations[blocks, :panels]
    _project_input(mixed, weights.tables[blocks], weights.conditioning[blocks, :panels], grid)
    add_product(mixed, grid.states[blocks], weights.mixes[blocks], start, stop, 0)
    relu_in_place(mixed, start, stop)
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


# --- Backward pass ---


@compiled
def transpose_weights(weights: Weights, grads: Grads) -> None:
    transpose(grads.readout_t, weights.readout)
    for block in range(len(weights.mixes)):
        transpose(grads.mixes_t[block], weights.mixes[block])
    for block in range(len(weights.spreads)):
        for tap in range(TAPS):
            transpose(grads.spreads_t[block, tap], weights.spreads[block, tap])


@not_inlined
def backward(grid: GridBuffers, grads: Grads, hidden: int) -> None:
    """Add one example's gradient to `grads.weights`.

    `grid.patch_logits` must hold the gradients of the logits, with zeros on the border.
    """
    (start, stop), gradient, d_state = span(grid), grads.weights, grads.state
    blocks, panels, rows = len(gradient.spreads), grid.states.shape[1], d_state.shape[1]
    d_conv_in, d_conv_out = grads.activations[:panels], grads.activations[panels:]
    mixed, d_mixed = grid.activations[blocks, :panels], d_conv_in
    add_transposed_product(gradient.readout, mixed, grid.patch_logits, start, stop, 0)
    clear(d_mixed, 0, rows)
    add_product(d_mixed, grid.patch_logits, grads.readout_t, start, stop, 0)
    relu_backward_in_place(d_mixed, mixed, start, stop)
    _project_input_backward(
        d_mixed, gradient.tables[blocks], gradient.conditioning[blocks, :panels], grid
    )
    add_transposed_product(gradient.mixes[blocks], grid.states[blocks], d_mixed, start, stop, 0)
    clear(d_state, 0, rows)
    add_product(d_state, d_mixed, grads.mixes_t[blocks], start, stop, 0)
    for block in range(blocks - 1, -1, -1):
        conv_in, conv_out = grid.activations[block, :panels], grid.activations[block, panels:]
        for at in range(len(grid.rows)):
            row, scale = grid.rows[at], load(grid.inverse_std[block], 0, grid.rows[at])
            normalise_backward(d_state, grid.states[block + 1], scale, row, hidden)
        add_transposed_product(gradient.mixes[block], conv_out, d_state, start, stop, 0)
        clear(grads.activations, 0, rows)
        add_product(d_conv_out, d_state, grads.mixes_t[block], start, stop, 0)
        relu_backward_in_place(d_conv_out, conv_out, start, stop)
        for tap in range(TAPS):
            shift = grid.shifts[tap]
            add_transposed_product(
                gradient.spreads[block, tap], conv_in, d_conv_out, start, stop, shift
            )
            add_product(d_conv_in, d_conv_out, grads.spreads_t[block, tap], start, stop, -shift)
        relu_backward_in_place(d_conv_in, conv_in, start, stop)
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


# --- Between patches and planes ---


@compiled
def _to_planes(weights: Weights, grid: GridBuffers, width: int, logits: Float32s) -> None:
    for label in range(len(logits)):
        plane, bias = logits[label], weights.bias[label // LANES, 0, label % LANES]
        for position in range(len(plane)):
            plane[position] = 0
        # Backwards, so that where patches overlap they are summed in the order of their cells.
        for tap in range(TAPS - 1, -1, -1):
            column, offset = label * TAPS + tap, tap // 3 * width + tap % 3
            for cell in range(len(grid.rows)):
                logit = grid.patch_logits[column // LANES, grid.rows[cell], column % LANES]
                plane[grid.corners[cell] + offset] += logit
        for position in range(len(plane)):
            plane[position] += bias


@compiled
def _from_planes(gradient: Weights, grid: GridBuffers, width: int, grads: Float32s) -> None:
    clear(grid.patch_logits, 0, grid.patch_logits.shape[1])
    for label in range(len(grads)):
        plane, total = grads[label], 0.0
        for tap in range(TAPS):
            column, offset = label * TAPS + tap, tap // 3 * width + tap % 3
            for cell in range(len(grid.rows)):
                grad = plane[grid.corners[cell] + offset]
                grid.patch_logits[column // LANES, grid.rows[cell], column % LANES] = grad
        for position in range(len(plane)):
            total += plane[position]
        gradient.bias[label // LANES, 0, label % LANES] += total


# --- Entry points ---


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
    """Put the logits of `inputs`, (n, height, width), in `logits`, (n, labels, positions).

    With `want_grads`, read `logits` as their gradients instead, and add to `grads.weights`. That
    repeats the forward pass, which is faster than fetching every grid's states from main memory.
    """
    if want_grads:
        transpose_weights(weights, grads)
    for example in range(len(inputs)):
        load_example(grid, inputs, conditioning, example, weights.tables.shape[2])
        forward(weights, grid, hidden)
        if want_grads:
            _from_planes(grads.weights, grid, inputs.shape[2], logits[example])
            backward(grid, grads, hidden)
        else:
            _to_planes(weights, grid, inputs.shape[2], logits[example])


@entry
def add_gradient(
    weights: Weights, grid: GridBuffers, grads: Grads, hidden: int, batch: GridBatch
) -> None:
    transpose_weights(weights, grads)
    for example in range(len(batch.inputs)):
        load_example(grid, batch.inputs, batch.conditioning, example, weights.tables.shape[2])
        forward(weights, grid, hidden)
        _to_planes(weights, grid, batch.inputs.shape[2], batch.logits)
        score(batch, example)
        if len(batch.factors):
            _from_planes(grads.weights, grid, batch.inputs.shape[2], batch.logits)
            backward(grid, grads, hidden)
