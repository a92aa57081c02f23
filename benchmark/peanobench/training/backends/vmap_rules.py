"""Torch's recurrent cells and layers, written out in operations that vmap can batch.

vmap has no rule for them: it would fail, or make a loop over the replicas.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


class Batchable(TorchFunctionMode):
    """Inside a `with` block, torch's functions that are in `RULES` are replaced by those.

    A new tensor also gets a copy for each replica, as `zero` has, or none could write in it.
    """

    def __init__(self, zero: Tensor) -> None:
        self._zero = zero

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs) if kwargs else RULES.get(func, func)(*args)
        is_new = func in (torch.zeros, torch.ones, torch.empty, torch.full)
        return result + self._zero.to(result.dtype) if is_new else result


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """vmap's own rule also multiplies both terms by 1."""
    return x @ weight.T if bias is None else x @ weight.T + bias


def _sigmoid(x: Tensor) -> Tensor:
    """On a part of each row, as a gate is, torch would take the numbers one by one."""
    return x.contiguous().sigmoid()


def _tanh(x: Tensor) -> Tensor:
    return x.contiguous().tanh()


def _terms(x: Tensor, h: Tensor, weights: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """`weights` are torch's for the input and for the state, and then any biases of the two."""
    return _linear(x, *weights[0::2]), _linear(h, *weights[1::2])


def _rnn_cell(squash: Callable[[Tensor], Tensor], x: Tensor, h: Tensor, *weights: Any) -> Tensor:
    return squash(torch.add(*_terms(x, h, weights)))


def _gru_cell(x: Tensor, h: Tensor, *weights: Any) -> Tensor:
    from_input, from_state = (each.chunk(3, dim=-1) for each in _terms(x, h, weights))
    reset, update = ((from_input[gate] + from_state[gate]).sigmoid() for gate in (0, 1))
    new = (from_input[2] + reset * from_state[2]).tanh()
    return new + update * (h - new)


def _lstm_cell(x: Tensor, state: Sequence[Tensor], *weights: Any) -> tuple[Tensor, Tensor]:
    gates = torch.add(*_terms(x, state[0], weights))
    input_gate, forget_gate, new, output_gate = gates.chunk(4, dim=-1)
    memory = _sigmoid(forget_gate) * state[1] + _sigmoid(input_gate) * _tanh(new)
    return _sigmoid(output_gate) * memory.tanh(), memory


def _layers(
    cell: Callable[..., Tensor],
    x: Tensor,
    first_states: Tensor,
    weights: Sequence[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    training: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, Tensor]:
    """The arguments after `cell` are those of `torch.gru`."""
    if dropout or bidirectional:
        raise NotImplementedError("only plain recurrent layers are batched")
    steps, last_states, count = x.unbind(int(batch_first)), [], 4 if has_biases else 2
    for layer, state in enumerate(first_states.unbind()):
        own = weights[layer * count : (layer + 1) * count]
        steps = tuple(state := cell(step, state, *own) for step in steps)
        last_states.append(state)
    return torch.stack(steps, int(batch_first)), torch.stack(last_states)


_tanh_cell, _relu_cell = partial(_rnn_cell, torch.tanh), partial(_rnn_cell, torch.relu)

# nn.LSTM is left out, since torch computes it in one quick call on the CPU.
RULES: dict[Any, Callable[..., Any]] = {
    nn.functional.linear: _linear,
    **dict.fromkeys([torch.sigmoid, Tensor.sigmoid], _sigmoid),
    **dict.fromkeys([torch.tanh, Tensor.tanh], _tanh),
    torch.rnn_tanh_cell: _tanh_cell,
    torch.rnn_relu_cell: _relu_cell,
    torch.gru_cell: _gru_cell,
    torch.lstm_cell: _lstm_cell,
    torch.rnn_tanh: partial(_layers, _tanh_cell),
    torch.rnn_relu: partial(_layers, _relu_cell),
    torch.gru: partial(_layers, _gru_cell),
}
