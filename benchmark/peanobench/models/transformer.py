"""A transformer (Vaswani et al., 2017), with layer normalisation before each sublayer."""

import logging
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from peanobench.models import SequenceModel

from .positions import Coupled, alibi, randomised, rotations, sinusoids

log = logging.getLogger(__name__)

# The size of a head does not follow `hidden`, so that any width will do.
HEAD_SIZE = 8
# One pass takes at most this many tokens, or else one word, so that activations stay in cache.
TOKENS_AT_ONCE = 2**12


class Cache(NamedTuple):
    """Each layer's keys and values, (n, heads, places so far, head_size); the context's length."""

    layers: list[tuple[Tensor, Tensor]]
    counts: Tensor


class Transformer(SequenceModel):
    """An embedding, then `layers` times the two lines below, then a last normalisation.

        x = x + attention(norm(x)),  where attention = softmax(Q K^T / sqrt(d)) V
        x = x + perceptron(norm(x))

    Args:
        inputs: The width of the input vectors.
        hidden: The width of x.
        layers: The number of layers.
        heads: The number of attention heads in each.
        positions: The positional encoding: `sinusoidal`, `rotary`, `randomised`, `alibi` or
            `coupled`, which `positions.py` explains; or `none`, which leaves only the causal mask
            to tell the order.
        causal: Whether attention only looks back. Otherwise it is an encoder, which sees the whole
            input. An answer that is being decoded is never seen ahead, which makes the model a
            prefix language model (Raffel et al., 2020).
        head_size: The width of each head's queries, keys and values.
        randomised_range: Randomised positions are drawn from below this.
        coupled_range: The highest of the coupled positions.
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        layers: int,
        heads: int,
        positions: str,
        causal: bool = True,
        head_size: int = HEAD_SIZE,
        randomised_range: int = 2048,
        coupled_range: int = 64,
    ) -> None:
        super().__init__()
        if not causal and positions == "none":
            _warn_of_order()
        self.hidden, self.heads, self.positions, self.causal = hidden, heads, positions, causal
        self.head_size, self.randomised_range = head_size, randomised_range
        self.embedding = nn.Linear(inputs, hidden, bias=False)
        # As for an embedding table: on the scale of the sinusoids.
        nn.init.normal_(self.embedding.weight)
        self.layers = nn.ModuleList(Layer(hidden, heads, head_size) for _ in range(layers))
        self.norm = nn.LayerNorm(hidden)
        if positions == "coupled":
            self.coupled = Coupled(coupled_range, hidden)

    def logits(
        self,
        vectors: Tensor,
        head: Callable[[Tensor], Tensor],
        context: Tensor | None = None,
        positions: Tensor | None = None,
    ) -> Tensor:
        """`context` is True at the positions that an encoder may look ahead to; by default all.

        `positions` is the task's hint, which only position coupling takes.
        """
        size, outputs = max(1, TOKENS_AT_ONCE // vectors.shape[1]), []
        for first in range(0, max(1, len(vectors)), size):
            part = slice(first, first + size)
            given = (None if each is None else each[part] for each in (context, positions))
            outputs.append(head(self._encode(vectors[part], None, *given)[0]))
        return torch.cat(outputs)

    def forward_cached(
        self, vectors: Tensor, cache: Cache | None, positions: Tensor | None = None
    ) -> tuple[Tensor, Cache]:
        """Read a whole context, or with its `cache` one more position."""
        return self._encode(vectors, cache, None, positions)

    def _encode(
        self,
        vectors: Tensor,
        cache: Cache | None,
        context: Tensor | None = None,
        hinted: Tensor | None = None,
    ) -> tuple[Tensor, Cache]:
        first = 0 if cache is None else cache.layers[0][0].shape[2]
        places = torch.arange(first, first + vectors.shape[1], device=vectors.device)
        if context is None:
            context = torch.ones_like(places, dtype=torch.bool)[None]
        counts = context.sum(dim=1) if cache is None else cache.counts
        x, turns, mask = self.embedding(vectors), None, None
        if cache is None and not self.causal:
            mask = (places[:, None] >= places) | context[:, None, None]
        match self.positions:
            case "sinusoidal":
                x = x + sinusoids(places, self.hidden)
            case "randomised":
                drawn = randomised(places, counts, self.randomised_range, self.training)
                x = x + sinusoids(drawn, self.hidden)
            case "coupled":
                x = x + self.coupled(hinted)
            case "rotary":
                turns = rotations(places, self.head_size)
            case "alibi":
                bias = alibi(places, self.heads)[None]
                visible = torch.ones_like(bias).tril(first) > 0 if mask is None else mask
                mask = bias.where(visible, -torch.inf)
        kept = Cache([], counts)
        for index, layer in enumerate(self.layers):
            x, own = layer(x, turns, mask, None if cache is None else cache.layers[index])
            kept.layers.append(own)
        return self.norm(x), kept


class Layer(nn.Module):
    def __init__(self, hidden: int, heads: int, head_size: int = HEAD_SIZE) -> None:
        super().__init__()
        self.heads, inner = heads, heads * head_size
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
        turns: Tensor | None,
        mask: Tensor | None,
        earlier: tuple[Tensor, Tensor] | None,
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Give the new x, and the keys and values with the `earlier` ones in front.

        `turns` has a complex number for each position and each pair of a head's units. `mask` is
        as torch's attention takes it. Without one, a position sees those up to itself.
        """
        parts = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.unbind()
        if turns is not None:
            queries, keys = _rotated(queries, turns), _rotated(keys, turns)
        if earlier is not None:
            keys, values = torch.cat([earlier[0], keys], 2), torch.cat([earlier[1], values], 2)
        attended = nn.functional.scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=mask is None and earlier is None
        )
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.perceptron(x), (keys, values)


@lru_cache
def _warn_of_order() -> None:
    log.warning(
        "warning: with model.causal=false, only a positional encoding tells the order of the "
        "symbols; set model.positions to one, such as sinusoidal"
    )


def _rotated(heads: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2)
