"""A causal transformer with layer normalisation before each sublayer, and a linear readout."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from peanobench.core.data import Space
from peanobench.models.readout import readout_for
from peanobench.models.tokens import vectors, where_scored

# The size of a head does not follow `hidden`, so that any width will do.
HEAD_SIZE = 8
LONGEST_WAVE = 10_000
# One pass takes at most this many tokens, or else one word, so that activations stay in cache.
TOKENS_AT_ONCE = 2**12


@dataclass(frozen=True)
class Transformer:
    """`positions` is none, sinusoidal or rotary. With none, only the causal mask tells order."""

    hidden: int
    layers: int
    heads: int
    positions: str
    context: int = 0

    @property
    def features(self) -> int:
        return self.hidden

    def build(self, space: Space) -> nn.Module:
        return TransformerNetwork(space, self)


class TransformerNetwork(nn.Module):
    def __init__(self, space: Space, model: Transformer) -> None:
        super().__init__()
        self.space, self.model = space, model
        self.embedding = nn.Linear(len(space.symbols) + 1 + model.context, model.hidden, bias=False)
        # As for an embedding table: on the scale of the sinusoids.
        nn.init.normal_(self.embedding.weight)
        self.layers = nn.ModuleList(Layer(model) for _ in range(model.layers))
        self.norm = nn.LayerNorm(model.hidden)
        self.readout = nn.Linear(model.hidden, readout_for(space).width)

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        scores = [self.readout(self._encode(words)) for words in self._parts(inputs, context)]
        return where_scored(self.space, inputs, torch.cat(scores))

    def features(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        return torch.cat([self._encode(words) for words in self._parts(inputs, context)])

    def _parts(self, inputs: Tensor, context: Tensor | None) -> tuple[Tensor, ...]:
        words = vectors(self.space, inputs, context)
        parts: tuple[Tensor, ...] = words.split(max(1, TOKENS_AT_ONCE // words.shape[1]))
        return parts

    def _encode(self, words: Tensor) -> Tensor:
        length, hidden, positions = words.shape[1], self.model.hidden, self.model.positions
        stream = self.embedding(words)
        if positions == "sinusoidal":
            angles = _angles(length, hidden).to(words.device)
            stream = stream + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :hidden]
        turns = None
        if positions == "rotary":
            turns = (1j * _angles(length, HEAD_SIZE)).exp().to(words.device)
        for layer in self.layers:
            stream = layer(stream, turns)
        normalised: Tensor = self.norm(stream)
        return normalised


class Layer(nn.Module):
    def __init__(self, model: Transformer) -> None:
        super().__init__()
        hidden, inner = model.hidden, model.heads * HEAD_SIZE
        self.project = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, 3 * inner))
        self.merge = nn.Linear(inner, hidden)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(hidden),
            nn.Linear(hidden, 2 * hidden),
            nn.ReLU(),
            nn.Linear(2 * hidden, hidden),
        )

    def forward(self, stream: Tensor, turns: Tensor | None) -> Tensor:
        """`turns` has a complex number for each position and each pair of a head's units."""
        parts = self.project(stream).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.unbind()
        if turns is not None:
            queries, keys = _turned(queries, turns), _turned(keys, turns)
        heard = nn.functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        stream = stream + self.merge(heard.transpose(1, 2).flatten(2))
        changed: Tensor = stream + self.perceptron(stream)
        return changed


def _angles(length: int, width: int) -> Tensor:
    """For each position, and each pair of `width` units."""
    rates: Tensor = LONGEST_WAVE ** (-torch.arange(0, width, 2) / width)
    return torch.arange(length)[:, None] * rates


def _turned(heads: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(heads.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2)
