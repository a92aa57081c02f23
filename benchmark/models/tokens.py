"""How the sequence models read a word.

A start token comes before the symbols, so that the empty word has an output too.
"""

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Space
from peanobench.models.architecture import at_every_position


def with_start(space: Space, inputs: Tensor) -> Tensor:
    """The start token, and then the inputs, along axis 1."""
    start = inputs.new_full((len(inputs), 1, *inputs.shape[2:]), len(space.symbols))
    return torch.cat([start, inputs], dim=1)


def vectors(space: Space, inputs: Tensor, context: Tensor | None) -> Tensor:
    """(n, time, width): each token as a one-hot vector, followed by its context."""
    # Any symbol will do for padding, since nothing after a word's end is scored.
    tokens = with_start(space, inputs).clamp(min=0)
    one_hot = nn.functional.one_hot(tokens, len(space.symbols) + 1).float()
    if context is None:
        return one_hot
    return torch.cat([one_hot, at_every_position(context, tokens.shape[1:])], dim=-1)


def where_scored(space: Space, inputs: Tensor, scores: Tensor) -> Tensor:
    """Of the scores after every token, a whole word has those after its last."""
    if space.form != "word":
        return scores
    return scores[torch.arange(len(inputs), device=inputs.device), (inputs != PAD).sum(dim=1)]
