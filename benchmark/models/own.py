"""A user's ordinary `nn.Module` as a model: between our encoding of the input and our readout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, Space
from peanobench.models.architecture import at_every_position
from peanobench.models.readout import readout_for
from peanobench.models.tokens import where_scored, with_start


def model_of(target: Any, **options: Any) -> Any:
    if not (isinstance(target, type) and issubclass(target, nn.Module)):
        return target(**options)
    hidden = options.pop("hidden")
    return OwnModel(partial(target, **options), hidden)


@dataclass(frozen=True)
class OwnModel:
    """`body` makes a module from the widths of what it reads and of what it gives."""

    body: Callable[[int, int], nn.Module]
    hidden: int
    context: int = 0

    @property
    def features(self) -> int:
        return self.hidden

    def build(self, space: Space) -> nn.Module:
        return OwnNetwork(space, self)


class OwnNetwork(nn.Module):
    def __init__(self, space: Space, model: OwnModel) -> None:
        super().__init__()
        self.space, self.tokens = space, len(space.symbols) + 1
        self.body = model.body(self.tokens + model.context, model.hidden)
        self.readout = nn.Linear(model.hidden, readout_for(space).width)

    def forward(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        scores: Tensor = self.readout(
            where_scored(self.space, inputs, self.features(inputs, context))
        )
        return scores

    def features(self, inputs: Tensor, context: Tensor | None = None) -> Tensor:
        tokens = inputs if self.space.form == "grid" else with_start(self.space, inputs)
        vectors = (tokens[..., None] == torch.arange(self.tokens, device=tokens.device)).float()
        if context is not None:
            beside = at_every_position(context, tokens.shape[1:]) * (tokens != PAD)[..., None]
            vectors = torch.cat([vectors, beside], dim=-1)
        given = self.body(vectors)
        # Torch's recurrent layers also return their last state.
        features: Tensor = given[0] if isinstance(given, tuple) else given
        if features.shape != (wanted := (*tokens.shape, self.readout.in_features)):
            raise ValueError(
                f"{type(self.body).__name__} gave the shape {tuple(features.shape)} for "
                f"{tuple(vectors.shape)}; it must give {wanted}, `hidden` features at each position"
            )
        return features
