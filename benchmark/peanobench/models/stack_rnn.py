"""The Stack-RNN of Joulin and Mikolov (2015), as Delétang et al. (2023) have it."""

import math

import torch
from torch import Tensor, nn

Cache = tuple[Tensor, Tensor]
"""The hidden state, (n, hidden), and the stack with its top first, (n, depth, cell_size)."""


class StackRnn(nn.Module):
    """A recurrent network that works a stack. With r the top of the stack S, which starts at zero:

        h' = tanh(W x + U h + V r + b)
        push, pop, stay = softmax(A h' + a)
        S'[i] = push * S[i - 1] + pop * S[i + 1] + stay * S[i],  where S[-1] = B h' + c

    Suzgun et al. (2019) have a small form, with no `stay` and with a sigmoid on what is pushed.

    Args:
        inputs: The width of x.
        hidden: The width of h.
        cell_size: The width of each item on the stack.
        stay: Whether it may leave the stack as it is.
        sigmoid: Whether what it pushes goes through a sigmoid.
        argmax: Whether it answers with the likeliest action alone. It trains on their mixture,
            which blurs the stack a little more with each symbol.
    """

    def __init__(
        self, inputs: int, hidden: int, cell_size: int, stay: bool, sigmoid: bool, argmax: bool
    ) -> None:
        super().__init__()
        self.sigmoid, self.argmax = sigmoid, argmax
        self.input, self.recurrent = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden)
        self.read = nn.Linear(cell_size, hidden, bias=False)
        self.actions, self.write = nn.Linear(hidden, 2 + stay), nn.Linear(hidden, cell_size)
        for weights in self.parameters():
            nn.init.uniform_(weights, -1 / math.sqrt(hidden), 1 / math.sqrt(hidden))

    def forward(self, vectors: Tensor) -> Tensor:
        return self.forward_cached(vectors, None)[0]

    def forward_cached(self, vectors: Tensor, cache: Cache | None) -> tuple[Tensor, Cache]:
        empty = vectors.new_zeros(len(vectors), 1, self.read.in_features)
        state, stack = cache or (vectors.new_zeros(len(vectors), self.input.out_features), empty)
        states = []
        for from_input in self.input(vectors).unbind(dim=1):
            state = (from_input + self.recurrent(state) + self.read(stack[:, 0])).tanh()
            logits, item = self.actions(state), self.write(state)
            actions = logits.softmax(dim=1)
            if self.argmax and not self.training:
                actions = nn.functional.one_hot(logits.argmax(dim=1), logits.shape[1]).float()
            push, pop, *stay = actions[:, :, None, None].unbind(dim=1)
            item = item.sigmoid() if self.sigmoid else item
            cells = torch.cat([item[:, None], stack, empty, empty], dim=1)
            stack = push * cells[:, :-2] + pop * cells[:, 2:]
            if stay:
                stack = stack + stay[0] * cells[:, 1:-1]
            states.append(state)
        return torch.stack(states, dim=1), (state, stack)
