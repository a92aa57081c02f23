"""What each of torch's recurrent layers does after its matrix product, forwards and backwards.

`gates` has a block of panels for each gate. Going back, its slopes take its place, and `d_hidden`
is left with what reaches the old state outside the product.
"""

from peanobench.kernel.compiling import compiled
from peanobench.kernel.vectors import Panels, Vector, clamp, fma, load, store

RNN, GRU, LSTM = range(3)


@compiled
def tanh(x: Vector) -> Vector:
    """A minimax fit on [-8, 8]: within 3e-7 of the truth, and never past 1."""
    x = clamp(x, -8.0, 8.0)
    square = x * x
    above = fma(fma(1.52923736e-08, square, 2.19390658e-05), square, 0.00357430987)
    below = fma(fma(8.54766029e-07, square, 0.000341571314), square, 0.0261747912)
    above = fma(fma(above, square, 0.13446793), square, 1.0)
    below = fma(fma(below, square, 0.467801213), square, 1.0)
    return x * above / below


@compiled
def sigmoid(x: Vector) -> Vector:
    return fma(tanh(x * 0.5), 0.5, 0.5)


@compiled
def through_tanh(slope: Vector, output: Vector) -> Vector:
    return slope * fma(output * -1.0, output, 1.0)


@compiled
def through_sigmoid(slope: Vector, output: Vector) -> Vector:
    return slope * fma(output * -1.0, output, output)


@compiled
def rnn(gates: Panels, state: Panels, units: int, rows: int) -> None:
    """Its state is the hidden units."""
    for at in range(units):
        for row in range(rows):
            store(state, at, row, tanh(load(gates, at, row)))


@compiled
def back_through_rnn(gates: Panels, state: Panels, slopes: Panels, units: int, rows: int) -> None:
    for at in range(units):
        for row in range(rows):
            store(gates, at, row, through_tanh(load(slopes, at, row), load(state, at, row)))
            store(slopes, at, row, 0.0)


@compiled
def gru(gates: Panels, old: Panels, state: Panels, units: int, rows: int) -> None:
    """Its gates are the input's share of the new state, reset, update, and the loop's share.

    Its state is the hidden units, then reset, update, the loop's share and the new state.
    """
    for at in range(units):
        for row in range(rows):
            store(state, at + units, row, sigmoid(load(gates, at + units, row)))
            store(state, at + 2 * units, row, sigmoid(load(gates, at + 2 * units, row)))
        for row in range(rows):
            echo = load(gates, at + 3 * units, row)
            new = tanh(fma(load(state, at + units, row), echo, load(gates, at, row)))
            update = load(state, at + 2 * units, row)
            store(state, at, row, fma(update, load(old, at, row) - new, new))
            store(state, at + 3 * units, row, echo)
            store(state, at + 4 * units, row, new)


@compiled
def back_through_gru(
    gates: Panels, old: Panels, state: Panels, slopes: Panels, units: int, rows: int
) -> None:
    for at in range(units):
        for row in range(rows):
            reset, update = load(state, at + units, row), load(state, at + 2 * units, row)
            echo, new = load(state, at + 3 * units, row), load(state, at + 4 * units, row)
            d_hidden = load(slopes, at, row)
            d_old = d_hidden * update
            d_drive = through_tanh(d_hidden - d_old, new)
            d_update = through_sigmoid(d_hidden * (load(old, at, row) - new), update)
            store(gates, at, row, d_drive)
            store(gates, at + units, row, through_sigmoid(d_drive * echo, reset))
            store(gates, at + 2 * units, row, d_update)
            store(gates, at + 3 * units, row, d_drive * reset)
            store(slopes, at, row, d_old)


@compiled
def lstm(gates: Panels, old: Panels, state: Panels, units: int, rows: int) -> None:
    """Its state is the hidden units, the memory, its tanh, and the four gates in torch's order."""
    for at in range(units):
        for row in range(rows):
            admit, forget = sigmoid(load(gates, at, row)), sigmoid(load(gates, at + units, row))
            new = tanh(load(gates, at + 2 * units, row))
            store(state, at + units, row, fma(forget, load(old, at + units, row), admit * new))
            store(state, at + 3 * units, row, admit)
            store(state, at + 4 * units, row, forget)
            store(state, at + 5 * units, row, new)
        # Apart, so that the processor need not wait for one division to begin the next.
        for row in range(rows):
            squashed = tanh(load(state, at + units, row))
            emit = sigmoid(load(gates, at + 3 * units, row))
            store(state, at, row, emit * squashed)
            store(state, at + 2 * units, row, squashed)
            store(state, at + 6 * units, row, emit)


@compiled
def back_through_lstm(
    gates: Panels, old: Panels, state: Panels, slopes: Panels, units: int, rows: int
) -> None:
    for at in range(units):
        for row in range(rows):
            admit, forget = load(state, at + 3 * units, row), load(state, at + 4 * units, row)
            new, emit = load(state, at + 5 * units, row), load(state, at + 6 * units, row)
            d_hidden, squashed = load(slopes, at, row), load(state, at + 2 * units, row)
            d_memory = load(slopes, at + units, row) + through_tanh(d_hidden * emit, squashed)
            d_forget = through_sigmoid(d_memory * load(old, at + units, row), forget)
            store(gates, at, row, through_sigmoid(d_memory * new, admit))
            store(gates, at + units, row, d_forget)
            store(gates, at + 2 * units, row, through_tanh(d_memory * admit, new))
            store(gates, at + 3 * units, row, through_sigmoid(d_hidden * squashed, emit))
            store(slopes, at, row, 0.0)
            store(slopes, at + units, row, d_memory * forget)
