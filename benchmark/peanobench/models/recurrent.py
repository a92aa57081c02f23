"""The three standard recurrent networks.

In the equations x is the input at one position, h the hidden state before it and h' the one after.
Every W stands for a linear map of its own, with a bias. With several `layers`, the h' of each is
the x of the next.
"""

from torch import nn

from peanobench.models import Recurrent


class Rnn(Recurrent):
    """Elman's network (1990), which is the base model of Chang and Bisk.

    h' = tanh(W x + W h)

    With `relu` as its `nonlinearity` a unit has no upper bound, and can count (Weiss et al., 2018).
    """

    def __init__(
        self, inputs: int, hidden: int, layers: int = 1, nonlinearity: str = "tanh"
    ) -> None:
        super().__init__(nn.RNN(inputs, hidden, layers, nonlinearity, batch_first=True))


class Gru(Recurrent):
    """Gated recurrent units (Cho et al., 2014).

    r, z = sigmoid(W x + W h)
    h' = z * h + (1 - z) * tanh(W x + r * W h)
    """

    def __init__(self, inputs: int, hidden: int, layers: int = 1) -> None:
        super().__init__(nn.GRU(inputs, hidden, layers, batch_first=True))


class Lstm(Recurrent):
    """Long short-term memory (Hochreiter and Schmidhuber, 1997), with a forget gate.

    i, f, o = sigmoid(W x + W h)
    c' = f * c + i * tanh(W x + W h)
    h' = o * tanh(c')
    """

    def __init__(self, inputs: int, hidden: int, layers: int = 1) -> None:
        super().__init__(nn.LSTM(inputs, hidden, layers, batch_first=True))
