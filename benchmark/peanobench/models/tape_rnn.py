"""The Tape-RNN of Delétang et al. (2023)."""

import math

import torch
from torch import Tensor, nn


class TapeRnn(nn.Module):
    """A recurrent network that works a circular tape M, and is told the length n of its input.

        h' = tanh(W x + U h + V M[0] + b)
        M[0] = MLP(h')
        M'[i] = sum over s of p_s * M[i + s],  where p = softmax(A h' + a) and s is -1, 1, 0, -n, n

    The tape starts at zero. To turn it by s is to move a head s cells to the right.

    Args:
        inputs: The width of x.
        hidden: The width of h, and of the MLP's one hidden layer.
        cell_size: The width of each cell of the tape.
        cells_per_symbol: The tape has this many times n cells.
        thinking: After the word it makes this many times n steps more, before it answers.
        argmax: Whether it answers with the likeliest move alone. It trains on their mixture.
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        cell_size: int,
        cells_per_symbol: int,
        thinking: int,
        argmax: bool,
    ) -> None:
        super().__init__()
        self.cells_per_symbol, self.thinking, self.argmax = cells_per_symbol, thinking, argmax
        self.input, self.recurrent = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden)
        # What stands for W x in a step of thinking.
        self.pause = nn.Parameter(torch.empty(hidden))
        self.read = nn.Linear(cell_size, hidden, bias=False)
        self.actions = nn.Linear(hidden, 5)
        self.inner, self.write = nn.Linear(hidden, hidden), nn.Linear(hidden, cell_size)
        for weights in self.parameters():
            nn.init.uniform_(weights, -1 / math.sqrt(hidden), 1 / math.sqrt(hidden))

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        rows = torch.arange(len(vectors), device=vectors.device)[:, None]
        reads, answers = steps_of(lengths, vectors.shape[1], self.thinking)
        steps = (self.pause + self.input.bias).repeat(len(vectors), int(answers.max()) + 1, 1)
        steps = steps.index_put((rows, reads), self.input(vectors))
        return self._states(steps, lengths)[rows, answers]

    def _states(self, steps: Tensor, lengths: Tensor) -> Tensor:
        """From W x at each step, (n, steps, hidden), to h there."""
        sizes, one = (self.cells_per_symbol * lengths).clamp(min=1), torch.ones_like(lengths)
        shifts = torch.stack([-one, one, 0 * one, -lengths, lengths], dim=1)
        cells = torch.arange(int(sizes.max()), device=steps.device)
        # For each example, move and cell: the cell that comes to be there.
        sources = (shifts[:, :, None] + cells) % sizes[:, None, None]
        rows = torch.arange(len(steps), device=steps.device)[:, None, None]
        tape = steps.new_zeros(len(steps), len(cells), self.read.in_features)
        state, states = torch.zeros_like(steps[:, 0]), []
        for from_input in steps.unbind(dim=1):
            state = (from_input + self.recurrent(state) + self.read(tape[:, 0])).tanh()
            logits, item = self.actions(state), self.write(self.inner(state).relu())
            moves = logits.softmax(dim=1)
            if self.argmax and not self.training:
                moves = nn.functional.one_hot(logits.argmax(dim=1), logits.shape[1]).float()
            written = torch.cat([item[:, None], tape[:, 1:]], dim=1)
            tape = torch.einsum("nm,nmic->nic", moves, written[rows, sources])
            states.append(state)
        return torch.stack(states, dim=1)


def steps_of(lengths: Tensor, positions: int, thinking: int) -> tuple[Tensor, Tensor]:
    """Give the step at which each position is read, and that at which it is answered: (n, T) both.

    They differ for the word's last symbol, which is read before the thinking and answered after.
    """
    places, last = torch.arange(positions, device=lengths.device), lengths[:, None]
    return places + thinking * last * (places > last), places + thinking * last * (places >= last)
