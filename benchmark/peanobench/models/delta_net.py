"""DeltaNet (Schlag et al., 2021), with the negative eigenvalues of Grazzi et al. (2025)."""

import torch
from torch import Tensor, nn

# The positions that are solved for at once. The work for each grows with this.
CHUNK = 64
# w x is written as this times a linear layer, so that w learns this much faster than the rest.
# Otherwise training ends with beta short of 0 and 2, and a long word fades away.
GAIN = 10


class DeltaNet(nn.Module):
    """A linear recurrence whose state S is a matrix, which maps keys to values.

        S' = (I - beta k k^T) S + beta k v^T,  and the output is S'^T q

    The query q, the key k and the value v are linear in x, and k has unit length. With
    beta = 2 sigmoid(w x), a step can reflect the state.

    Args:
        inputs: The width of x.
        hidden: The width of q, k and v.
        negative_eigenvalues: If false, beta = sigmoid(w x), which is the paper's control.
    """

    def __init__(self, inputs: int, hidden: int, negative_eigenvalues: bool) -> None:
        super().__init__()
        self.highest_beta = 2 if negative_eigenvalues else 1
        self.project = nn.Linear(inputs, 3 * hidden, bias=False)
        self.beta = nn.Linear(inputs, 1, bias=False)
        # At beta = 1 a step wipes out all that its key held, and passes no gradient back.
        nn.init.normal_(self.beta.weight, std=3 / GAIN)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.forward_cached(vectors, None)[0]

    def forward_cached(self, vectors: Tensor, cache: Tensor | None) -> tuple[Tensor, Tensor]:
        """Each step adds k u^T to S, where u = beta (v - S^T k).

        So the u of a chunk of steps are the solution of one triangular system (Yang et al., 2024).
        """
        hidden, outputs = self.project.out_features // 3, []
        state = vectors.new_zeros(len(vectors), hidden, hidden) if cache is None else cache
        for chunk in vectors.split(CHUNK, dim=1):
            queries, keys, values = self.project(chunk).chunk(3, dim=2)
            keys = nn.functional.normalize(keys, dim=2)
            beta = self.highest_beta * (GAIN * self.beta(chunk)).sigmoid()
            updates = torch.linalg.solve_triangular(
                beta * keys @ keys.mT,
                beta * (values - keys @ state),
                upper=False,
                unitriangular=True,
            )
            outputs.append(queries @ state + (queries @ keys.mT).tril() @ updates)
            state = state + keys.mT @ updates
        return torch.cat(outputs, dim=1), state
