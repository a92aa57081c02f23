# stack_rnn.py
import torch
from torch import nn


class StackRnn(nn.Module):
    def __init__(self, inputs, hidden, width):
        super().__init__()
        self.cell = nn.RNNCell(inputs + width, hidden)
        self.action = nn.Linear(hidden, 3)
        self.item = nn.Linear(hidden, width)

    def forward(self, vectors):
        empty = vectors.new_zeros(len(vectors), 1, self.item.out_features)
        stack, state, states = empty, None, []
        for vector in vectors.unbind(dim=1):
            state = self.cell(torch.cat([vector, stack[:, 0]], dim=1), state)
            push, pop, keep = self.action(state).softmax(dim=1).T[:, :, None, None]
            pushed = torch.cat([self.item(state).tanh()[:, None], stack], dim=1)
            popped = torch.cat([stack[:, 1:], empty, empty], dim=1)
            stack = push * pushed + pop * popped + keep * torch.cat([stack, empty], dim=1)
            states.append(state)
        return torch.stack(states, dim=1)
