"""Compiled training for the blocks of `models.message_passing`, which gives the equations.

One grid is computed at a time. A block's perceptron has a row for each way through each open
doorway, and the two ways through one doorway are neighbours. The head's has a row for each cell.
A row's columns are the one-hot symbol, the bit sent, the bit received, the cell's sum of those,
and the conditioning.

Nothing here allocates memory or checks an index: `grids` and `messages` do both first.
"""

from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.training.backends.kernel.grid_ops import Lesson, score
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
    load,
    load_at,
    store,
    store_at,
)

NORTH, WEST, SOUTH, EAST = range(4)
# The columns after the symbols.
SENT, RECEIVED, TOTAL, CONDITIONING = range(4)


class Weights(NamedTuple):
    """The perceptrons' layers, or their gradients. In `first`, the head follows the blocks."""

    first: Panels
    second: Panels
    head: Panels


class GridBuffers(NamedTuple):
    """Working memory for one grid at a time. A way is one direction through an open doorway.

    Attributes:
        symbols, persistence: The number of symbols, and the model's setting of that name.
        ways: For each, 4 times the cell that it leaves, plus its direction.
        doorways: For each, the position of its doorway in the grid.
        cells: The part of a row that is the same in all blocks, for each cell.
        bits: What is sent each way, before each block and after the last.
        totals: Each cell's sum of what it receives.
        inputs, hidden: Those of each block's perceptron, and last of the head's.
        outputs: The latest perceptron's outputs, or their gradients.
        d_bits, d_inputs, d_hidden: The other gradients.
        transposed: Room for the transpose of a layer's weights.
    """

    symbols: int
    persistence: float
    ways: Indices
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
def _load_example(grid: GridBuffers, lesson: Lesson, example: int, extra: int) -> int:
    """Fill `ways`, `doorways` and `cells`, and return the number of ways."""
    symbols, count = lesson.inputs[example], 0
    (height, width), columns = symbols.shape, symbols.shape[1] // 2
    panels = lesson.conditioning.shape[1] // len(grid.totals)
    clear(grid.cells, 0, len(grid.totals))
    for cell in range(len(grid.totals)):
        y, x = cell // columns * 2 + 1, cell % columns * 2 + 1
        grid.cells[_at(cell, max(symbols[y, x], 0))] = 1
        for at in range(extra):
            number = lesson.conditioning[example, cell * panels + at // LANES, at % LANES]
            grid.cells[_at(cell, grid.symbols + CONDITIONING + at)] = number
        for down in range(2):
            beyond_y, beyond_x = y + 2 * down, x + 2 - 2 * down
            if beyond_y < height and beyond_x < width:
                between = symbols[y + down, x + 1 - down]
                if min(symbols[y, x], between, symbols[beyond_y, beyond_x]) > 0:
                    grid.ways[count] = 4 * cell + (SOUTH if down else EAST)
                    grid.ways[count + 1] = 4 * (cell + columns) if down else 4 * (cell + 1) + WEST
                    grid.doorways[count // 2] = (y + down) * width + x + 1 - down
                    count += 2
    return count


@compiled
def _sum_received(grid: GridBuffers, bits: Float32s, ways: int) -> None:
    for cell in range(len(grid.totals)):
        grid.totals[cell] = 0
    for way in range(ways):
        grid.totals[grid.ways[way] // 4] += bits[way ^ 1]


@compiled
def _perceptron(grid: GridBuffers, first: Panels, second: Panels, number: int, rows: int) -> None:
    linear(grid.hidden[number], grid.inputs[number], first, rows, False)
    relu_in_place(grid.hidden[number], 0, rows)
    linear(grid.outputs[: len(second)], grid.hidden[number], second, rows, False)


@compiled
def _block(weights: Weights, grid: GridBuffers, noise: Float32s, block: int, ways: int) -> None:
    inputs, old, new = grid.inputs[block], grid.bits[block], grid.bits[block + 1]
    _sum_received(grid, old, ways)
    for way in range(ways):
        cell = grid.ways[way] // 4
        for panel in range(len(inputs)):
            store(inputs, panel, way, load(grid.cells, panel, cell))
        inputs[_at(way, grid.symbols + SENT)] = old[way]
        inputs[_at(way, grid.symbols + RECEIVED)] = old[way ^ 1]
        inputs[_at(way, grid.symbols + TOTAL)] = grid.totals[cell]
    _perceptron(grid, weights.first[block], weights.second[block], block, ways)
    for way in range(ways):
        kept = grid.persistence * (old[way] - 0.5)
        new[way] = grid.outputs[0, way, 0] + kept + noise[grid.ways[way]]
    for way in range(0, ways, LANES):
        store_at(new, way, 1.0 / (exp2(clamp(load_at(new, way) * -LOG2_E, -126.0, 126.0)) + 1.0))


@compiled
def _head(weights: Weights, grid: GridBuffers, lesson: Lesson, ways: int) -> None:
    """Fill `lesson.logits`."""
    blocks, cells, logits = len(weights.second), len(grid.totals), lesson.logits
    inputs, width = grid.inputs[blocks], lesson.inputs.shape[2]
    _sum_received(grid, grid.bits[blocks], ways)
    for cell in range(cells):
        for panel in range(len(inputs)):
            store(inputs, panel, cell, load(grid.cells, panel, cell))
        inputs[_at(cell, grid.symbols + TOTAL)] = grid.totals[cell]
    _perceptron(grid, weights.first[blocks], weights.head, blocks, cells)
    for label in range(len(logits)):
        for position in range(logits.shape[1]):
            logits[label, position] = 0
        for cell in range(cells):
            logits[label, _position(cell, width)] = grid.outputs[_at(cell, label)]
        for way in range(ways):
            share = grid.outputs[_at(grid.ways[way] // 4, len(logits) + label)]
            logits[label, grid.doorways[way // 2]] += share


@compiled
def _position(cell: int, width: int) -> int:
    return (cell // (width // 2) * 2 + 1) * width + cell % (width // 2) * 2 + 1


@compiled
def _perceptron_backward(
    weights: Weights, gradient: Weights, grid: GridBuffers, number: int, rows: int
) -> None:
    """From the gradient in `grid.outputs` to those of the weights and of the inputs."""
    is_head, hidden, room = number == len(weights.second), grid.hidden[number], grid.transposed
    second = weights.head if is_head else weights.second[number]
    d_second, d_out = gradient.head if is_head else gradient.second[number], grid.outputs
    linear_backward(grid.d_hidden, d_second, d_out[: len(second)], hidden, second, room, rows)
    relu_backward_in_place(grid.d_hidden, hidden, 0, rows)
    first, d_first = weights.first[number], gradient.first[number]
    linear_backward(grid.d_inputs, d_first, grid.d_hidden, grid.inputs[number], first, room, rows)


@compiled
def _backward(
    weights: Weights, gradient: Weights, grid: GridBuffers, lesson: Lesson, ways: int
) -> None:
    blocks, cells, logits = len(weights.second), len(grid.totals), lesson.logits
    d_out, d_bits, d_inputs, total = grid.outputs, grid.d_bits, grid.d_inputs, grid.symbols + TOTAL
    clear(d_out, 0, cells)
    for label in range(len(logits)):
        for cell in range(cells):
            d_out[_at(cell, label)] = logits[label, _position(cell, lesson.inputs.shape[2])]
        for way in range(ways):
            grad = logits[label, grid.doorways[way // 2]]
            d_out[_at(grid.ways[way] // 4, len(logits) + label)] += grad
    _perceptron_backward(weights, gradient, grid, blocks, cells)
    for way in range(ways):
        d_bits[way ^ 1] = d_inputs[_at(grid.ways[way] // 4, total)]
    for block in range(blocks - 1, -1, -1):
        bits = grid.bits[block + 1]
        clear(d_out[:1], 0, ways)
        for way in range(ways):
            d_out[0, way, 0] = d_bits[way] * bits[way] * (1 - bits[way])
        _perceptron_backward(weights, gradient, grid, block, ways)
        # `totals` now gathers the gradient of each cell's sum.
        for cell in range(cells):
            grid.totals[cell] = 0
        for way in range(ways):
            grid.totals[grid.ways[way] // 4] += d_inputs[_at(way, total)]
        for way in range(ways):
            sent = d_inputs[_at(way, grid.symbols + SENT)] + grid.persistence * d_out[0, way, 0]
            received = d_inputs[_at(way ^ 1, grid.symbols + RECEIVED)]
            d_bits[way] = sent + received + grid.totals[grid.ways[way ^ 1] // 4]


@entry
def learn(
    weights: Weights,
    gradient: Weights,
    grid: GridBuffers,
    extra: int,
    noise: Float32s,
    lesson: Lesson,
) -> None:
    """`extra` is the conditioning's width, and `noise` is (n, blocks, 4 * cells)."""
    for example in range(len(lesson.inputs)):
        ways = _load_example(grid, lesson, example, extra)
        for block in range(len(weights.second)):
            _block(weights, grid, noise[example, block], block, ways)
        _head(weights, grid, lesson, ways)
        score(lesson, example)
        if len(lesson.factors):
            _backward(weights, gradient, grid, lesson, ways)
