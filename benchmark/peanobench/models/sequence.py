"""What goes round a model to make a network: one-hot vectors before it, and a linear head after.

A word is read with a start token in front, so that the empty word has an output too.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn

from peanobench.data import PAD, Space
from peanobench.models.readout import readout_for

Head = Callable[[Tensor], Tensor]

# Long words are read this many symbols at a time, to bound the memory of hidden states.
WINDOW = 128


class SequenceModel(nn.Module, ABC):
    """An optional base class for a model that works through large inputs in parts.

    It is used like any other model. But it applies the head itself, to each part in turn, so the
    features of a whole batch are never in memory at once. Its weights keep their own names in the
    network, where those of another module are under `body.`; the name `readout` is the head's.

    Example:
        >>> class RunningSum(SequenceModel):
        ...     def __init__(self, inputs, hidden):
        ...         super().__init__()
        ...         self.linear = nn.Linear(inputs, hidden)
        ...
        ...     def logits(self, vectors, head):
        ...         return torch.cat([head(self.linear(x).cumsum(1)) for x in vectors.split(64)])
        >>> RunningSum(3, 8)(torch.zeros(100, 5, 3)).shape
        torch.Size([100, 5, 8])
    """

    @abstractmethod
    def logits(self, vectors: Tensor, head: Head) -> Tensor:
        """Compute features of width `hidden` from (n, T, inputs), and return `head` of them."""

    def forward(self, vectors: Tensor) -> Tensor:
        """From (n, T, inputs) to the features, (n, T, hidden)."""
        return self.logits(vectors, lambda features: features)


class Recurrent(SequenceModel):
    """A model that is one of torch's recurrent layers.

    A single layer of tanh RNN, GRU or LSTM trains in the kernel, which is many times faster than
    torch. Any other layer, or a subclass that changes the computation, trains in torch.

    Args:
        layer: An `nn.RNN`, `nn.GRU` or `nn.LSTM`, with `batch_first=True`.

    Example:
        >>> Recurrent(nn.GRU(3, 8, batch_first=True))(torch.zeros(2, 5, 3)).shape
        torch.Size([2, 5, 8])
    """

    def __init__(self, layer: nn.RNNBase) -> None:
        super().__init__()
        self.layer = layer

    def logits(self, vectors: Tensor, head: Head) -> Tensor:
        carry, parts = None, []
        for window in vectors.split(WINDOW, dim=1):
            features, carry = self.layer(window, carry)
            parts.append(head(features))
        return torch.cat(parts, dim=1)


class SequenceNetwork(nn.Module):
    """From symbols (n, ...) to logits (n, ..., labels), by way of `body`, which is the model."""

    body: nn.Module

    def __init__(self, space: Space, body: nn.Module, hidden: int) -> None:
        super().__init__()
        self.space, self.feature_size = space, hidden
        if isinstance(body, SequenceModel):
            self._adopt_members(body)
        else:
            self.body = body
        self.readout = nn.Linear(hidden, readout_for(space).width)
        # One that has a default is the module's own business: torch's layers mean another thing.
        mask = inspect.signature(body.forward).parameters.get("mask")
        self._takes_mask = mask is not None and mask.default is mask.empty

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if isinstance(self.body, SequenceModel) and not _changes_forward(self.body):
            vectors = self._vectors(self._tokens(inputs), conditioning)
            return self._where_scored(inputs, self.body.logits(vectors, self.readout))
        logits: Tensor = self.readout(
            self._where_scored(inputs, self.features(inputs, conditioning))
        )
        return logits

    def features(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        """Give what the head sees at every position. Past a word's end it has no meaning."""
        tokens = self._tokens(inputs)
        vectors = self._vectors(tokens, conditioning)
        output = self.body(vectors, mask=tokens != PAD) if self._takes_mask else self.body(vectors)
        # Torch's recurrent layers also return their last state.
        features: Tensor = output[0] if isinstance(output, tuple) else output
        if features.shape != (wanted := (*tokens.shape, self.feature_size)):
            raise ValueError(
                f"{type(self.body).__name__} gave the shape {tuple(features.shape)} for "
                f"{tuple(vectors.shape)}; it must give {wanted}, `hidden` features at each position"
            )
        return features

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.body.train(mode)
        return self

    def _adopt_members(self, body: SequenceModel) -> None:
        """Share the body's tables of layers and weights, so that their names have no prefix."""
        if hasattr(body, "readout"):
            raise ValueError(f"{type(body).__name__} must leave the name `readout` to the head")
        tables = "_modules", "_parameters", "_buffers", "_non_persistent_buffers_set"
        vars(self).update({name: vars(body)[name] for name in tables}, body=body)

    def _tokens(self, inputs: Tensor) -> Tensor:
        return inputs if self.space.form == "grid" else with_start(self.space, inputs)

    def _vectors(self, tokens: Tensor, conditioning: Tensor | None) -> Tensor:
        """Each token as a one-hot vector, followed by its conditioning. Padding is all zeros."""
        alphabet = torch.arange(len(self.space.symbols) + 1, device=tokens.device)
        vectors = (tokens[..., None] == alphabet).float()
        if conditioning is None:
            return vectors
        beside = at_every_position(conditioning, tokens.shape[1:]) * (tokens != PAD)[..., None]
        return torch.cat([vectors, beside], dim=-1)

    def _where_scored(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """A whole word is answered by the output after its last symbol."""
        if self.space.form != "word":
            return outputs
        return outputs[torch.arange(len(inputs), device=inputs.device), (inputs != PAD).sum(dim=1)]


def _changes_forward(model: SequenceModel) -> bool:
    return type(model).forward is not SequenceModel.forward


def plain_cell(network: nn.Module) -> str | None:
    """Name the cell, if the network computes just one standard layer of rnn, gru or lstm.

    Only then may a backend do the layer's arithmetic in its own way.
    """
    body = getattr(network, "body", None)
    if not isinstance(body, Recurrent) or _changes_forward(body):
        return None
    layer, parameters = body.layer, list(network.parameters())
    standard = (
        type(body).logits is Recurrent.logits
        # Two weights and two biases of the layer, and the head's weight and bias.
        and len(parameters) == 6
        and all(each.requires_grad for each in parameters)
        and (layer.num_layers, layer.bidirectional, layer.proj_size) == (1, False, 0)
        and (layer.bias, layer.batch_first) == (True, True)
        and layer.hidden_size == network.feature_size
        and layer.mode != "RNN_RELU"
        and not any(map(_has_hooks, (body, *network.modules())))
    )
    return {nn.RNN: "rnn", nn.GRU: "gru", nn.LSTM: "lstm"}.get(type(layer)) if standard else None


def _has_hooks(module: nn.Module) -> bool:
    return any(table for name, table in vars(module).items() if name.endswith("_hooks"))


def with_start(space: Space, inputs: Tensor) -> Tensor:
    """Put the start token in front of the inputs, along axis 1."""
    start = inputs.new_full((len(inputs), 1, *inputs.shape[2:]), len(space.symbols))
    return torch.cat([start, inputs], dim=1)


def at_every_position(conditioning: Tensor, positions: tuple[int, ...]) -> Tensor:
    """Expand to (n, *positions, width), whether or not it differs between positions."""
    if conditioning.ndim == 2:
        conditioning = conditioning.view(len(conditioning), *(1 for _ in positions), -1)
    return conditioning.expand(-1, *positions, -1)
