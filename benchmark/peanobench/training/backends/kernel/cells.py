"""The elementwise part of torch's RNN, GRU and LSTM cells, forward and backward, compiled.

`recurrent_ops` does the matrix products. Every matrix here has a row for each example, and its
columns come in blocks as wide as the hidden layer. The functions share these arguments:

    gates: The pre-activations, a block for each gate. Backward overwrites them with their
        gradients.
    old, state: The state before and after the step. The first block is the hidden units h, and
        the others hold what backward needs.
    grads: On entry, the gradient of the new h (and c). On return, the part of the gradient of
        the old h (and c) that does not pass through the recurrent weights.
    panels: The number of panels in a block.
    rows: The number of examples.
"""

from peanobench.compiling import compiled
from peanobench.training.backends.kernel.vectors import Panels, Vector, clamp, fma, load, store

RNN, GRU, LSTM = range(3)


@compiled
def tanh(x: Vector) -> Vector:
    """A rational minimax approximation on [-8, 8]. Its error is below 3e-7, and |tanh| <= 1."""
    x = clamp(x, -8.0, 8.0)
    square = x * x
    numerator = fma(fma(1.52923736e-08, square, 2.19390658e-05), square, 0.00357430987)
    denominator = fma(fma(8.54766029e-07, square, 0.000341571314), square, 0.0261747912)
    numerator = fma(fma(numerator, square, 0.13446793), square, 1.0)
    denominator = fma(fma(denominator, square, 0.467801213), square, 1.0)
    return x * numerator / denominator


@compiled
def sigmoid(x: Vector) -> Vector:
    return fma(tanh(x * 0.5), 0.5, 0.5)


@compiled
def tanh_backward(grad: Vector, output: Vector) -> Vector:
    """The gradient at the input of tanh, given its output: grad * (1 - output^2)."""
    return grad * fma(output * -1.0, output, 1.0)


@compiled
def sigmoid_backward(grad: Vector, output: Vector) -> Vector:
    """The gradient at the input of a sigmoid, given its output: grad * output * (1 - output)."""
    return grad * fma(output * -1.0, output, output)


@compiled
def rnn(gates: Panels, state: Panels, panels: int, rows: int) -> None:
    """One step of `torch.nn.RNN`: h' = tanh(gates). The state is h' alone."""
    for at in range(panels):
        for row in range(rows):
            store(state, at, row, tanh(load(gates, at, row)))


@compiled
def rnn_backward(gates: Panels, state: Panels, grads: Panels, panels: int, rows: int) -> None:
    for at in range(panels):
        for row in range(rows):
            store(gates, at, row, tanh_backward(load(grads, at, row), load(state, at, row)))
            store(grads, at, row, 0.0)


@compiled
def gru(gates: Panels, old: Panels, state: Panels, panels: int, rows: int) -> None:
    """One step of `torch.nn.GRU`.

    The blocks of `gates` are (a, r, z, b), where a and b are the terms of the new gate that come
    from the input and from the hidden units:

        reset = sigmoid(r)
        update = sigmoid(z)
        new = tanh(a + reset * b)
        h' = (1 - update) * new + update * h

    The blocks of `state` are (h', reset, update, b, new).
    """
    for at in range(panels):
        for row in range(rows):
            store(state, at + panels, row, sigmoid(load(gates, at + panels, row)))
            store(state, at + 2 * panels, row, sigmoid(load(gates, at + 2 * panels, row)))
        for row in range(rows):
            hidden_term = load(gates, at + 3 * panels, row)
            new = tanh(fma(load(state, at + panels, row), hidden_term, load(gates, at, row)))
            update = load(state, at + 2 * panels, row)
            store(state, at, row, fma(update, load(old, at, row) - new, new))
            store(state, at + 3 * panels, row, hidden_term)
            store(state, at + 4 * panels, row, new)


@compiled
def gru_backward(
    gates: Panels, old: Panels, state: Panels, grads: Panels, panels: int, rows: int
) -> None:
    for at in range(panels):
        for row in range(rows):
            reset, update = load(state, at + panels, row), load(state, at + 2 * panels, row)
            hidden_term, new = load(state, at + 3 * panels, row), load(state, at + 4 * panels, row)
            d_hidden = load(grads, at, row)
            d_old = d_hidden * update
            d_new = tanh_backward(d_hidden - d_old, new)
            d_update = sigmoid_backward(d_hidden * (load(old, at, row) - new), update)
            store(gates, at, row, d_new)
            store(gates, at + panels, row, sigmoid_backward(d_new * hidden_term, reset))
            store(gates, at + 2 * panels, row, d_update)
            store(gates, at + 3 * panels, row, d_new * reset)
            store(grads, at, row, d_old)


@compiled
def lstm(gates: Panels, old: Panels, state: Panels, panels: int, rows: int) -> None:
    """One step of `torch.nn.LSTM`.

    The blocks of `gates` are (i, f, g, o), in torch's order:

        input_gate, forget_gate, output_gate = sigmoid(i), sigmoid(f), sigmoid(o)
        new = tanh(g)
        c' = forget_gate * c + input_gate * new
        h' = output_gate * tanh(c')

    The blocks of `state` are (h', c', tanh(c'), input_gate, forget_gate, new, output_gate).
    """
    for at in range(panels):
        for row in range(rows):
            input_gate = sigmoid(load(gates, at, row))
            forget_gate = sigmoid(load(gates, at + panels, row))
            new = tanh(load(gates, at + 2 * panels, row))
            c = fma(forget_gate, load(old, at + panels, row), input_gate * new)
            store(state, at + panels, row, c)
            store(state, at + 3 * panels, row, input_gate)
            store(state, at + 4 * panels, row, forget_gate)
            store(state, at + 5 * panels, row, new)
        # A separate loop, so that the processor need not finish one division to start the next.
        for row in range(rows):
            tanh_c = tanh(load(state, at + panels, row))
            output_gate = sigmoid(load(gates, at + 3 * panels, row))
            store(state, at, row, output_gate * tanh_c)
            store(state, at + 2 * panels, row, tanh_c)
            store(state, at + 6 * panels, row, output_gate)


@compiled
def lstm_backward(
    gates: Panels, old: Panels, state: Panels, grads: Panels, panels: int, rows: int
) -> None:
    for at in range(panels):
        for row in range(rows):
            input_gate = load(state, at + 3 * panels, row)
            forget_gate = load(state, at + 4 * panels, row)
            new, output_gate = load(state, at + 5 * panels, row), load(state, at + 6 * panels, row)
            d_hidden, tanh_c = load(grads, at, row), load(state, at + 2 * panels, row)
            d_c = load(grads, at + panels, row) + tanh_backward(d_hidden * output_gate, tanh_c)
            d_forget = sigmoid_backward(d_c * load(old, at + panels, row), forget_gate)
            store(gates, at, row, sigmoid_backward(d_c * new, input_gate))
            store(gates, at + panels, row, d_forget)
            store(gates, at + 2 * panels, row, tanh_backward(d_c * input_gate, new))
            store(gates, at + 3 * panels, row, sigmoid_backward(d_hidden * tanh_c, output_gate))
            store(grads, at, row, 0.0)
            store(grads, at + panels, row, d_c * forget_gate)
