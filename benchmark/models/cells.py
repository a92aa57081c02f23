"""One time step of torch's recurrent layers, forwards and backwards, for a stack of replicas.

A step starts from one matrix product: of the cell's fused weights with the hidden state and the
one-hot token. Tensors are (replicas, units, batch), with the gates in torch's order.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

Backward = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the gradients of a step's hidden state and memory to those of its product and old memory."""

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Backward]]
"""From the product and the old memory to the hidden state, the memory, and the way back.

Memory is what passes between steps outside the product: the LSTM's cell, the GRU's own state.
"""

MINUS_ONE = torch.tensor(-1.0)

# Each takes a gradient and the function's output.
through_tanh = torch.ops.aten.tanh_backward.default
through_sigmoid = torch.ops.aten.sigmoid_backward.default


class Cell(NamedTuple):
    layer: type[nn.RNN] | type[nn.GRU] | type[nn.LSTM]
    fuse: Callable[[Tensor, Tensor, Tensor], Tensor]
    step: Step


def _fuse(loop: Tensor, loop_bias: Tensor, drive: Tensor) -> Tensor:
    """`drive` has a column for each token. The biases ride on those, so no token means no bias."""
    return torch.cat([loop, drive + loop_bias], dim=2)


def _fuse_gru(loop: Tensor, loop_bias: Tensor, drive: Tensor) -> Tensor:
    """The reset gate scales only the loop's share of the new state: the token's gets own rows."""
    hidden = loop.shape[2]
    gates, new = drive.split(2 * hidden, dim=1)
    fused = _fuse(loop, loop_bias, nn.functional.pad(gates, (0, 0, 0, hidden)))
    return torch.cat([fused, nn.functional.pad(new, (hidden, 0))], dim=1)


def _rnn(product: Tensor, unused: Tensor) -> tuple[Tensor, Tensor, Backward]:
    hidden = _tanh(product)
    return hidden, unused, lambda d_hidden, d_unused: (through_tanh(d_hidden, hidden), d_unused)


def _gru(product: Tensor, old: Tensor) -> tuple[Tensor, Tensor, Backward]:
    reset, update, echo, drive = product.chunk(4, dim=1)
    reset, update = reset.sigmoid(), update.sigmoid()
    new = _tanh(drive.addcmul(reset, echo))
    change = old - new
    hidden = new.addcmul(update, change)

    def backward(d_hidden: Tensor, d_memory: Tensor) -> tuple[Tensor, Tensor]:
        d_hidden = d_hidden + d_memory
        d_old = d_hidden * update
        d_drive = through_tanh(d_hidden - d_old, new)
        d_reset = through_sigmoid(d_drive * echo, reset)
        d_update = through_sigmoid(d_hidden * change, update)
        return torch.cat([d_reset, d_update, d_drive * reset, d_drive], dim=1), d_old

    return hidden, hidden, backward


def _lstm(product: Tensor, old: Tensor) -> tuple[Tensor, Tensor, Backward]:
    admit, forget, new, emit = product.chunk(4, dim=1)
    admit, forget, new, emit = admit.sigmoid(), forget.sigmoid(), _tanh(new), emit.sigmoid()
    memory = (forget * old).addcmul_(admit, new)
    squashed = _tanh(memory)

    def backward(d_hidden: Tensor, d_memory: Tensor) -> tuple[Tensor, Tensor]:
        d_memory = d_memory + through_tanh(d_hidden * emit, squashed)
        d_gates = [
            through_sigmoid(d_memory * new, admit),
            through_sigmoid(d_memory * old, forget),
            through_tanh(d_memory * admit, new),
            through_sigmoid(d_hidden * squashed, emit),
        ]
        return torch.cat(d_gates, dim=1), d_memory * forget

    return emit * squashed, memory, backward


def _tanh(x: Tensor) -> Tensor:
    """On some processors torch's own tanh takes five times as long as its sigmoid."""
    doubled = x + x
    return torch.add(MINUS_ONE, doubled.sigmoid_(), alpha=2, out=doubled)


CELLS = {
    "rnn": Cell(nn.RNN, _fuse, _rnn),
    "gru": Cell(nn.GRU, _fuse_gru, _gru),
    "lstm": Cell(nn.LSTM, _fuse, _lstm),
}
