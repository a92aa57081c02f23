"""A causal transformer (Vaswani et al., 2017), with layer normalisation before each sublayer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from peanobench.models import SequenceModel

# The size of a head does not follow `hidden`, so that any width will do.
HEAD_SIZE = 8
LONGEST_WAVELENGTH = 10_000
# One pass takes at most this many tokens, or else one word, so that activations stay in cache.
TOKENS_AT_ONCE = 2**12


class Transformer(SequenceModel):
    """An embedding, then `layers` times the two lines below, then a last normalisation.

        x = x + attention(norm(x)),  where attention = softmax(Q K^T / sqrt(d)) V, looking back only
        x = x + perceptron(norm(x))

    Args:
        inputs: The width of the input vectors.
        hidden: The width of x.
        layers: The number of layers.
        heads: The number of attention heads in each.
        positions: The positional encoding: `sinusoidal`, `rotary` (Su et al., 2021), or `none`,
            which leaves only the causal mask to tell the order.
    """

    def __init__(self, inputs: int, hidden: int, layers: int, heads: int, positions: str) -> None:
        super().__init__()
        self.hidden, self.positions = hidden, positions
        self.embedding = nn.Linear(inputs, hidden, bias=False)
        # As for an embedding table: on the scale of the sinusoids.
        nn.init.normal_(self.embedding.weight)
        self.layers = nn.ModuleList(Layer(hidden, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(hidden)

    def logits(self, vectors: Tensor, head: Callable[[Tensor], Tensor]) -> Tensor:
        parts = vectors.split(max(1, TOKENS_AT_ONCE // vectors.shape[1]))
        return torch.cat([head(self._encode(part)) for part in parts])

    def _encode(self, vectors: Tensor) -> Tensor:
        length, x, rotations = vectors.shape[1], self.embedding(vectors), None
        if self.positions == "sinusoidal":
            angles = _angles(length, self.hidden).to(vectors.device)
            x = x + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, : self.hidden]
        if self.positions == "rotary":
            rotations = (1j * _angles(length, HEAD_SIZE)).exp().to(vectors.device)
        for layer in self.layers:
            x = layer(x, rotations)
        normalised: Tensor = self.norm(x)
        return normalised


class Layer(nn.Module):
    def __init__(self, hidden: int, heads: int) -> None:
        super().__init__()
        inner = heads * HEAD_SIZE
        self.project = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, 3 * inner))
        self.merge = nn.Linear(inner, hidden)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(hidden),
            nn.Linear(hidden, 2 * hidden),
            nn.ReLU(),
            nn.Linear(2 * hidden, hidden),
        )

    def forward(self, x: Tensor, rotations: Tensor | None) -> Tensor:
        """`rotations` has a complex number for each position and each pair of a head's units."""
        parts = self.project(x).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.unbind()
        if rotations is not None:
            queries, keys = _rotated(queries, rotations), _rotated(keys, rotations)
        attended = nn.functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        output: Tensor = x + self.perceptron(x)
        return output


def _angles(length: int, width: int) -> Tensor:
    """An angle for each position and each pair of `width` units."""
    rates: Tensor = LONGEST_WAVELENGTH ** (-torch.arange(0, width, 2) / width)
    return torch.arange(length)[:, None] * rates


def _rotated(heads: Tensor, rotations: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotations).flatten(-2)
