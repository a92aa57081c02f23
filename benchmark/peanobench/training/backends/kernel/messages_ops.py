"""Compiled training for the blocks of `models.message_passing`, which gives the equations.

One grid is computed at a time. A block's perceptron has a row for each edge, which is one direction
through an open doorway. The two edges of a doorway are neighbours. The head's perceptron has a row
for each cell. A row's columns are the one-hot symbol, the bit sent, the bit received, the cell's
sum of those, and the conditioning.

Nothing here allocates memory or checks an index: `grids` and `messages` do both first.
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.training.backends.kernel.grid_ops import GridBatch, score
from peanobench.training.backends.kernel.layers import (
    linear,
    linear_backward,
    relu_backward_in_place,
    relu_in_place,
)
from peanobench.training.backends.kernel.matrices import Float32s, Indices, clear
from peanobench.training.backends.kernel.vectors import (
    LANES,
    LOG2_E,
    Panels,
    clamp,
    exp2,
    first_lane,
    fma,
    lane_sum,
    load,
    load_at,
    store,
    store_at,
)

NORTH, WEST, SOUTH, EAST = range(4)
# The columns after the symbols.
SENT, RECEIVED, TOTAL, CONDITIONING = range(4)


class Weights(NamedTuple):
    """The perceptrons' layers, or their gradients. In `first`, the head follows the blocks.

    A block's second layer has one output, so its weights are one row, and its bias is in lane 0.
    """

    first: Panels
    second: Panels
    biases: Panels
    head: Panels


class GridBuffers(NamedTuple):
    """Working memory for one grid at a time.

    Attributes:
        symbols, persistence: The number of symbols, and the model's setting of that name.
        edges: For each edge, 4 times the cell that it leaves, plus its direction.
        doorways: For each pair of edges, the position of their doorway in the grid.
        cells: The part of a row that is the same in all blocks, for each cell.
        bits: What is sent along each edge, before each block and after the last.
        totals: Each cell's sum of what it receives.
        inputs, hidden: Those of each block's perceptron, and last of the head's.
        outputs: The head's outputs, or their gradients.
        d_bits, d_inputs, d_hidden: The other gradients.
        transposed: Room for the transpose of a layer's weights.
    """

    symbols: int
    persistence: float
    edges: Indices
    doorways: Indices
    cells: Panels
    bits: Float32s
    totals: Float32s
    inputs: Panels
    hidden: Panels
    outputs: Panels
    d_bits: Float32s
    d_inputs: Panels
    d_hidden: Panels
    transposed: Panels


@compiled
def _at(row: int, column: int) -> tuple[int, int, int]:
    return column // LANES, row, column % LANES


@compiled
def _load_example(grid: GridBuffers, batch: GridBatch, example: int, extra: int) -> int:
    """Fill `edges`, `doorways` and `cells`, and return the number of edges."""
    symbols, count = batch.inputs[example], 0
    (height, width), columns = symbols.shape, symbols.shape[1] // 2
    panels = batch.conditioning.shape[1] // len(grid.totals)
    clear(grid.cells, 0, len(grid.totals))
    for cell in range(len(grid.totals)):
        y, x = cell // columns * 2 + 1, cell % columns * 2 + 1
        grid.cells[_at(cell, max(symbols[y, x], 0))] = 1
        for at in range(extra):
            number = batch.conditioning[example, cell * panels + at // LANES, at % LANES]
            grid.cells[_at(cell, grid.symbols + CONDITIONING + at)] = number
        for down in range(2):
            beyond_y, beyond_x = y + 2 * down, x + 2 - 2 * down
            if beyond_y < height and beyond_x < width:
                between = symbols[y + down, x + 1 - down]
                if min(symbols[y, x], between, symbols[beyond_y, beyond_x]) > 0:
                    grid.edges[count] = 4 * cell + (SOUTH if down else EAST)
                    grid.edges[count + 1] = 4 * (cell + columns) if down else 4 * (cell + 1) + WEST
                    grid.doorways[count // 2] = (y + down) * width + x + 1 - down
                    count += 2
    return count


@compiled
def _sum_received(grid: GridBuffers, bits: Float32s, edges: int) -> None:
    for cell in range(len(grid.totals)):
        grid.totals[cell] = 0
    for edge in range(edges):
        grid.totals[grid.edges[edge] // 4] += bits[edge ^ 1]


@compiled
def _first_layer(weights: Weights, grid: GridBuffers, number: int, rows: int) -> None:
    linear(grid.hidden[number], grid.inputs[number], weights.first[number], rows, False)
    relu_in_place(grid.hidden[number], 0, rows)


@compiled
def _block(weights: Weights, grid: GridBuffers, noise: Float32s, block: int, edges: int) -> None:
    inputs, old, new = grid.inputs[block], grid.bits[block], grid.bits[block + 1]
    _sum_received(grid, old, edges)
    for edge in range(edges):
        cell = grid.edges[edge] // 4
        for panel in range(len(inputs)):
            store(inputs, panel, edge, load(grid.cells, panel, cell))
        inputs[_at(edge, grid.symbols + SENT)] = old[edge]
        inputs[_at(edge, grid.symbols + RECEIVED)] = old[edge ^ 1]
        inputs[_at(edge, grid.symbols + TOTAL)] = grid.totals[cell]
    _first_layer(weights, grid, block, edges)
    hidden, second = grid.hidden[block], weights.second[block]
    for edge in range(edges):
        total = load(weights.biases, block, 0)
        for panel in range(len(hidden)):
            total = fma(load(hidden, panel, edge), load(second, panel, 0), total)
        kept = grid.persistence * (old[edge] - 0.5)
        new[edge] = first_lane(lane_sum(total)) + kept + noise[grid.edges[edge]]
    for edge in range(0, edges, LANES):
        store_at(new, edge, 1.0 / (exp2(clamp(load_at(new, edge) * -LOG2_E, -126.0, 126.0)) + 1.0))


@compiled
def _head(weights: Weights, grid: GridBuffers, batch: GridBatch, edges: int) -> None:
    """Fill `batch.logits`."""
    blocks, cells, logits = len(weights.second), len(grid.totals), batch.logits
    inputs, width = grid.inputs[blocks], batch.inputs.shape[2]
    _sum_received(grid, grid.bits[blocks], edges)
    for cell in range(cells):
        for panel in range(len(inputs)):
            store(inputs, panel, cell, load(grid.cells, panel, cell))
        inputs[_at(cell, grid.symbols + TOTAL)] = grid.totals[cell]
    _first_layer(weights, grid, blocks, cells)
    linear(grid.outputs, grid.hidden[blocks], weights.head, cells, False)
    for label in range(len(logits)):
        for position in range(logits.shape[1]):
            logits[label, position] = 0
        for cell in range(cells):
            logits[label, _position(cell, width)] = grid.outputs[_at(cell, label)]
        for edge in range(edges):
            share = grid.outputs[_at(grid.edges[edge] // 4, len(logits) + label)]
            logits[label, grid.doorways[edge // 2]] += share


@compiled
def _position(cell: int, width: int) -> int:
    return (cell // (width // 2) * 2 + 1) * width + cell % (width // 2) * 2 + 1


@compiled
def _first_layer_backward(
    weights: Weights, gradient: Weights, grid: GridBuffers, number: int, rows: int
) -> None:
    """From `grid.d_hidden` to the gradients of the weights and of the inputs."""
    relu_backward_in_place(grid.d_hidden, grid.hidden[number], 0, rows)
    room = grid.transposed
    first, d_first = weights.first[number], gradient.first[number]
    linear_backward(grid.d_inputs, d_first, grid.d_hidden, grid.inputs[number], first, room, rows)


@compiled
def _backward(
    weights: Weights, gradient: Weights, grid: GridBuffers, batch: GridBatch, edges: int
) -> None:
    blocks, cells, logits = len(weights.second), len(grid.totals), batch.logits
    d_out, d_bits, d_inputs, total = grid.outputs, grid.d_bits, grid.d_inputs, grid.symbols + TOTAL
    clear(d_out, 0, cells)
    for label in range(len(logits)):
        for cell in range(cells):
            d_out[_at(cell, label)] = logits[label, _position(cell, batch.inputs.shape[2])]
        for edge in range(edges):
            grad = logits[label, grid.doorways[edge // 2]]
            d_out[_at(grid.edges[edge] // 4, len(logits) + label)] += grad
    hidden, d_hidden = grid.hidden[blocks], grid.d_hidden
    linear_backward(d_hidden, gradient.head, d_out, hidden, weights.head, grid.transposed, cells)
    _first_layer_backward(weights, gradient, grid, blocks, cells)
    for edge in range(edges):
        d_bits[edge ^ 1] = d_inputs[_at(grid.edges[edge] // 4, total)]
    for block in range(blocks - 1, -1, -1):
        bits = grid.bits[block + 1]
        hidden, second, d_bias = grid.hidden[block], weights.second[block], 0.0
        for edge in range(edges):
            d_bits[edge] *= bits[edge] * (1 - bits[edge])
            d_bias += d_bits[edge]
        gradient.biases[block, 0, 0] += d_bias
        for panel in range(len(hidden)):
            d_second = load(gradient.second[block], panel, 0)
            for edge in range(edges):
                d_second = fma(load(hidden, panel, edge), d_bits[edge], d_second)
                store(d_hidden, panel, edge, load(second, panel, 0) * d_bits[edge])
            store(gradient.second[block], panel, 0, d_second)
        _first_layer_backward(weights, gradient, grid, block, edges)
        # `totals` now gathers the gradient of each cell's sum.
        for cell in range(cells):
            grid.totals[cell] = 0
        for edge in range(edges):
            grid.totals[grid.edges[edge] // 4] += d_inputs[_at(edge, total)]
        for edge in range(edges):
            sent = d_inputs[_at(edge, grid.symbols + SENT)] + grid.persistence * d_bits[edge]
            received = d_inputs[_at(edge ^ 1, grid.symbols + RECEIVED)]
            d_bits[edge] = sent + received + grid.totals[grid.edges[edge ^ 1] // 4]


@entry
def add_gradient(
    weights: Weights,
    gradient: Weights,
    grid: GridBuffers,
    extra: int,
    noise: Float32s,
    batch: GridBatch,
) -> None:
    """`extra` is the conditioning's width, and `noise` is (n, blocks, 4 * cells)."""
    for example in range(len(batch.inputs)):
        edges = _load_example(grid, batch, example, extra)
        for block in range(len(weights.second)):
            _block(weights, grid, noise[example, block], block, edges)
        _head(weights, grid, batch, edges)
        score(batch, example)
        if len(batch.factors):
            _backward(weights, gradient, grid, batch, edges)
