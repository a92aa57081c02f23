"""A diagonal linear recurrence whose eigenvalues may be negative (Grazzi et al., 2025)."""

import torch
from torch import Tensor, nn

# A x is written as this times a linear layer, so that A learns this much faster than the rest.
# Otherwise training ends with the eigenvalues short of 1 and -1, and a long word fades away.
GAIN = 10


class LinearRnn(nn.Module):
    """Each unit keeps a share of its state that the input chooses, as in Mamba.

        h' = a * h + W x,  where a = 2 sigmoid(A x) - 1

    Args:
        inputs: The width of x.
        hidden: The width of h.
        negative_eigenvalues: If false, a = sigmoid(A x). No unit can then change its sign at each
            1 of a word, so it cannot follow parity. This is the paper's control.
    """

    def __init__(self, inputs: int, hidden: int, negative_eigenvalues: bool) -> None:
        super().__init__()
        self.negative_eigenvalues = negative_eigenvalues
        self.input = nn.Linear(inputs, hidden, bias=False)
        self.gate = nn.Linear(inputs, hidden, bias=False)
        # Eigenvalues near 0 forget at once, and pass no gradient back.
        nn.init.normal_(self.gate.weight, std=3 / GAIN)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.forward_cached(vectors, None)[0]

    def forward_cached(self, vectors: Tensor, cache: Tensor | None) -> tuple[Tensor, Tensor]:
        kept, added = (GAIN * self.gate(vectors)).sigmoid(), self.input(vectors)
        kept = 2 * kept - 1 if self.negative_eigenvalues else kept
        state, states = torch.zeros_like(added[:, 0]) if cache is None else cache, []
        for share, term in zip(kept.unbind(dim=1), added.unbind(dim=1), strict=True):
            states.append(state := share * state + term)
        return torch.stack(states, dim=1), state
