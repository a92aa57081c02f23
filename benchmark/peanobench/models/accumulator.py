"""A running sum, the simplest linear recurrence."""

from torch import Tensor, nn


class Accumulator(nn.Module):
    """A counter that never saturates, as in the neural accumulator of Trask et al. (2018).

    h' = h + W x

    There is no bias, which would count the length. The start token serves as a first state.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, hidden, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.forward_cached(vectors, None)[0]

    def forward_cached(self, vectors: Tensor, cache: Tensor | None) -> tuple[Tensor, Tensor]:
        # Sums of one-hot vectors are exact, so no rounding builds up along a word.
        totals = vectors.cumsum(dim=1) + (0 if cache is None else cache)
        return self.input(totals), totals[:, -1:]
