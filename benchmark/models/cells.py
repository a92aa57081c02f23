"""One time step of torch's recurrent layers, for a stack of replicas.

`drive` is the input's share of the gates, and `echo` the last hidden state's. Both have the shape
(replicas, gates * hidden, batch), with the gates in torch's order.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

Carry = tuple[Tensor, Tensor]
"""The hidden state, and the LSTM's memory."""


class Cell(NamedTuple):
    layer: type[nn.RNN] | type[nn.GRU] | type[nn.LSTM]
    step: Callable[[Tensor, Tensor, Carry], Carry]


def _rnn(drive: Tensor, echo: Tensor, carry: Carry) -> Carry:
    return torch.tanh(drive + echo), carry[1]


def _gru(drive: Tensor, echo: Tensor, carry: Carry) -> Carry:
    hidden, memory = carry
    drive_gates, drive_new = drive.split(2 * hidden.shape[1], dim=1)
    echo_gates, echo_new = echo.split(2 * hidden.shape[1], dim=1)
    reset, update = torch.sigmoid(drive_gates + echo_gates).chunk(2, dim=1)
    new = torch.tanh(drive_new + reset * echo_new)
    return new + update * (hidden - new), memory


def _lstm(drive: Tensor, echo: Tensor, carry: Carry) -> Carry:
    admit, forget, new, emit = (drive + echo).chunk(4, dim=1)
    memory = torch.sigmoid(forget) * carry[1] + torch.sigmoid(admit) * torch.tanh(new)
    return torch.sigmoid(emit) * torch.tanh(memory), memory


CELLS = {"rnn": Cell(nn.RNN, _rnn), "gru": Cell(nn.GRU, _gru), "lstm": Cell(nn.LSTM, _lstm)}
