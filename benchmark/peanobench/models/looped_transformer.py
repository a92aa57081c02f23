"""The looped transformer of Fan et al. (2025)."""

import torch
from torch import Tensor, nn

from .transformer import TOKENS_AT_ONCE, Layer

# The loops that it makes where nothing says how many.
UNHINTED_LOOPS = 4


class LoopedTransformer(nn.Module):
    """One causal block with no positional encoding, which is run again and again on its own output.

        z' = Block(z + embed(x)),  from z = 0

    The answer is read once, after the last loop.

    Args:
        inputs: The width of x.
        hidden: The width of z.
        layers: The transformer layers in the block, which ends with a normalisation.
        heads: The number of attention heads in each.
        loops: The number of loops. With None, the hint `loops` gives it for each word.
    """

    def __init__(
        self, inputs: int, hidden: int, layers: int, heads: int, loops: int | None
    ) -> None:
        super().__init__()
        self.loops = loops or UNHINTED_LOOPS
        self.embedding = nn.Linear(inputs, hidden, bias=False)
        nn.init.normal_(self.embedding.weight)
        self.layers = nn.ModuleList(Layer(hidden, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(hidden)

    def forward(self, vectors: Tensor, loops: Tensor | None = None) -> Tensor:
        if loops is None:
            loops = vectors.new_full((len(vectors),), self.loops, dtype=torch.long)
        size = max(1, TOKENS_AT_ONCE // vectors.shape[1])
        return torch.cat(list(map(self._looped, vectors.split(size), loops.split(size))))

    def _looped(self, vectors: Tensor, loops: Tensor) -> Tensor:
        embedded = self.embedding(vectors)
        z = torch.zeros_like(embedded)
        for done in range(int(loops.max())):
            (rows,) = (loops > done).nonzero(as_tuple=True)
            x = (z + embedded)[rows]
            for layer in self.layers:
                x, _ = layer(x, None, None, None)
            z = z.index_copy(0, rows, self.norm(x))
        return z
