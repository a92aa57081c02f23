"""A transformer (Vaswani et al., 2017), with layer normalisation before each sublayer."""

import logging
from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor, nn

from peanobench.models import SequenceModel

log = logging.getLogger(__name__)

# The size of a head does not follow `hidden`, so that any width will do.
HEAD_SIZE = 8
LONGEST_WAVELENGTH = 10_000
# One pass takes at most this many tokens, or else one word, so that activations stay in cache.
TOKENS_AT_ONCE = 2**12

Cache = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, of shape (n, heads, positions so far, HEAD_SIZE)."""


class Transformer(SequenceModel):
    """An embedding, then `layers` times the two lines below, then a last normalisation.

        x = x + attention(norm(x)),  where attention = softmax(Q K^T / sqrt(d)) V
        x = x + perceptron(norm(x))

    Args:
        inputs: The width of the input vectors.
        hidden: The width of x.
        layers: The number of layers.
        heads: The number of attention heads in each.
        positions: The positional encoding: `sinusoidal`, `rotary` (Su et al., 2021), or `none`,
            which leaves only the causal mask to tell the order.
        causal: Whether attention only looks back. Otherwise it is an encoder, which sees the whole
            input. An answer that is being decoded is never seen ahead, which makes the model a
            prefix language model (Raffel et al., 2020).
    """

    def __init__(
        self, inputs: int, hidden: int, layers: int, heads: int, positions: str, causal: bool = True
    ) -> None:
        super().__init__()
        if not causal and positions == "none":
            _warn_of_order()
        self.hidden, self.positions, self.causal = hidden, positions, causal
        self.embedding = nn.Linear(inputs, hidden, bias=False)
        # As for an embedding table: on the scale of the sinusoids.
        nn.init.normal_(self.embedding.weight)
        self.layers = nn.ModuleList(Layer(hidden, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(hidden)

    def logits(
        self, vectors: Tensor, head: Callable[[Tensor], Tensor], context: Tensor | None = None
    ) -> Tensor:
        """`context` is True at the positions that an encoder may look ahead to; by default all."""
        size, outputs = max(1, TOKENS_AT_ONCE // vectors.shape[1]), []
        for first in range(0, max(1, len(vectors)), size):
            part = slice(first, first + size)
            visible = self._visible(vectors[part], None if context is None else context[part])
            outputs.append(head(self._encode(vectors[part], visible, None)[0]))
        return torch.cat(outputs)

    def forward_cached(self, vectors: Tensor, cache: Cache | None) -> tuple[Tensor, Cache]:
        """Read a whole context, or with its `cache` one more position."""
        return self._encode(vectors, self._visible(vectors, None) if cache is None else None, cache)

    def _visible(self, vectors: Tensor, context: Tensor | None) -> Tensor | None:
        """Say which keys each query may see, as (n, 1, T, T), or None for those up to itself."""
        if self.causal:
            return None
        n, length, _ = vectors.shape
        everything = vectors.new_ones(n, 1, length, length, dtype=torch.bool)
        return everything if context is None else everything.tril() | context[:, None, None]

    def _encode(
        self, vectors: Tensor, visible: Tensor | None, cache: Cache | None
    ) -> tuple[Tensor, Cache]:
        first = 0 if cache is None else cache[0][0].shape[2]
        places, x, rotations = range(first, first + vectors.shape[1]), self.embedding(vectors), None
        if self.positions == "sinusoidal":
            angles = _angles(places, self.hidden).to(vectors.device)
            x = x + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, : self.hidden]
        if self.positions == "rotary":
            rotations = (1j * _angles(places, HEAD_SIZE)).exp().to(vectors.device)
        kept = Cache()
        for index, layer in enumerate(self.layers):
            x, own = layer(x, rotations, visible, None if cache is None else cache[index])
            kept.append(own)
        return self.norm(x), kept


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

    def forward(
        self,
        x: Tensor,
        rotations: Tensor | None,
        visible: Tensor | None,
        earlier: tuple[Tensor, Tensor] | None,
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Give the new x, and the keys and values with the `earlier` ones in front.

        `rotations` has a complex number for each position and each pair of a head's units.
        """
        parts = self.project(x).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.unbind()
        if rotations is not None:
            queries, keys = _rotated(queries, rotations), _rotated(keys, rotations)
        if earlier is not None:
            keys, values = torch.cat([earlier[0], keys], 2), torch.cat([earlier[1], values], 2)
        attended = nn.functional.scaled_dot_product_attention(
            queries, keys, values, visible, is_causal=visible is None and earlier is None
        )
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.perceptron(x), (keys, values)


@lru_cache
def _warn_of_order() -> None:
    log.warning(
        "warning: with model.causal=false, only a positional encoding tells the order of the "
        "symbols; set model.positions to sinusoidal or rotary"
    )


def _angles(places: range, width: int) -> Tensor:
    """An angle for each position and each pair of `width` units."""
    rates: Tensor = LONGEST_WAVELENGTH ** (-torch.arange(0, width, 2) / width)
    return torch.arange(places.start, places.stop)[:, None] * rates


def _rotated(heads: Tensor, rotations: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotations).flatten(-2)
