"""Recurrent modules as users write them by hand, for the training benchmark."""

import torch
from torch import Tensor, nn


class Elman(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs + hidden, hidden)

    def forward(self, vectors: Tensor) -> Tensor:
        state, states = vectors.new_zeros(len(vectors), self.linear.out_features), []
        for vector in vectors.unbind(dim=1):
            states.append(state := self.linear(torch.cat([vector, state], dim=1)).tanh())
        return torch.stack(states, dim=1)


class Gated(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.input, self.recurrent = nn.Linear(inputs, 2 * hidden), nn.Linear(hidden, 2 * hidden)

    def forward(self, vectors: Tensor) -> Tensor:
        state, states = vectors.new_zeros(len(vectors), self.recurrent.in_features), []
        for vector in vectors.unbind(dim=1):
            gate, new = (self.input(vector) + self.recurrent(state)).chunk(2, dim=1)
            kept = gate.sigmoid()
            states.append(state := kept * state + (1 - kept) * new.tanh())
        return torch.stack(states, dim=1)


class RoundACell(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(inputs, hidden)

    def forward(self, vectors: Tensor) -> Tensor:
        state, states = None, []
        for vector in vectors.unbind(dim=1):
            state = self.cell(vector, state)
            states.append(state[0])
        return torch.stack(states, dim=1)


MODULES = {"elman": Elman, "gated": Gated, "lstm_cell": RoundACell}
