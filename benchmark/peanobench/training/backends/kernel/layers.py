"""Compiled layers that several networks have: linear, ReLU and layer normalisation.

A linear layer's weights are one matrix, with a row for each input and a last row for the bias.
"""

from peanobench.compiling import compiled, not_inlined
from peanobench.training.backends.kernel.matrices import (
    add_product,
    add_transposed_product,
    clear,
    transpose,
)
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    Vector,
    broadcast,
    fma,
    lane_sum,
    load,
    relu,
    relu_backward,
    splice,
    sqrt,
    store,
)

# The default of torch's layer normalisation.
EPSILON = 1e-5


@not_inlined
def linear(out: Panels, inputs: Panels, weights: Panels, rows: int, residual: bool) -> None:
    """Put the layer's first `rows` outputs in `out`, or add them to it if it is a `residual`."""
    for panel in range(len(out)):
        bias = load(weights, panel, weights.shape[1] - 1)
        for row in range(rows):
            store(out, panel, row, load(out, panel, row) + bias if residual else bias)
    add_product(out, inputs, weights, 0, rows, 0)


@not_inlined
def linear_backward(
    d_inputs: Panels,
    d_weights: Panels,
    d_out: Panels,
    inputs: Panels,
    weights: Panels,
    transposed: Panels,
    rows: int,
) -> None:
    """Set `d_inputs`, and add to `d_weights`. `transposed` is room for the weights' transpose."""
    for panel in range(len(d_out)):
        total = load(d_weights, panel, d_weights.shape[1] - 1)
        for row in range(rows):
            total = total + load(d_out, panel, row)
        store(d_weights, panel, d_weights.shape[1] - 1, total)
    add_transposed_product(d_weights, inputs, d_out, 0, rows, 0)
    transpose(transposed[: len(d_inputs)], weights)
    clear(d_inputs, 0, rows)
    add_product(d_inputs, d_out, transposed[: len(d_inputs)], 0, rows, 0)


@compiled
def relu_in_place(matrix: Panels, start: int, stop: int) -> None:
    for panel in range(len(matrix)):
        for row in range(start, stop):
            store(matrix, panel, row, relu(load(matrix, panel, row)))


@compiled
def relu_backward_in_place(grads: Panels, outputs: Panels, start: int, stop: int) -> None:
    for panel in range(len(grads)):
        for row in range(start, stop):
            grad = relu_backward(load(grads, panel, row), load(outputs, panel, row))
            store(grads, panel, row, grad)


@compiled
def normalise(out: Panels, matrix: Panels, row: int, width: int) -> Vector:
    """Give a row of `width` columns mean 0 and variance 1. Returns the scale that did it."""
    total, squares = broadcast(0.0), broadcast(0.0)
    for panel in range(len(matrix)):
        total = total + load(matrix, panel, row)
    mean = lane_sum(total) * (1 / width)
    for panel in range(len(matrix)):
        centered = splice(load(matrix, panel, row) - mean, 0.0, width - panel * LANES)
        store(out, panel, row, centered)
        squares = fma(centered, centered, squares)
    scale = 1.0 / sqrt(fma(lane_sum(squares), 1 / width, EPSILON))
    for panel in range(len(matrix)):
        store(out, panel, row, load(out, panel, row) * scale)
    return scale


@compiled
def normalise_backward(grads: Panels, normal: Panels, scale: Vector, row: int, width: int) -> None:
    """In place: grads = (grads - mean(grads) - normal * mean(grads * normal)) * scale."""
    total, projection = broadcast(0.0), broadcast(0.0)
    for panel in range(len(normal)):
        total = total + load(grads, panel, row)
        projection = fma(load(grads, panel, row), load(normal, panel, row), projection)
    total, projection = lane_sum(total) * (1 / width), lane_sum(projection) * (1 / width)
    for panel in range(len(normal)):
        grad = load(grads, panel, row) - fma(projection, load(normal, panel, row), total)
        store(grads, panel, row, splice(grad * scale, 0.0, width - panel * LANES))
