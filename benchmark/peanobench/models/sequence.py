"""What goes round a model to make a network: a vector for each symbol before it, and a head after.

A word is read with a start token in front, so that the empty word has an output too.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Self

import torch
from torch import Tensor, nn

from peanobench.data import AUTOREGRESSIVE, PAD, Space
from peanobench.models.hints import Hints, hint_tensors
from peanobench.models.readout import readout_for

Head = Callable[[Tensor], Tensor]

# What a model's `forward` may ask for by naming it, besides hints.
OFFERED = "mask", "context", "lengths"

HOOK_TABLES = [name for name in vars(nn.Module()) if name.endswith("_hooks")]

# Long words are read this many symbols at a time, to bound the memory of hidden states.
WINDOW = 128


class SequenceModel(nn.Module, ABC):
    """An optional base class for a model that works through large inputs in parts.

    It is used like any other model. But it applies the head itself, to each part in turn, so the
    features of a whole batch are never in memory at once. Its weights keep their own names in the
    network, where those of another module are under `body.`; the name `readout` is the head's.

    Like a `forward`, its `logits` may take a `context`.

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

    def forward(self, vectors: Tensor, **masks: Tensor) -> Tensor:
        """From (n, T, inputs) to the features, (n, T, hidden)."""
        return self.logits(vectors, lambda features: features, **masks)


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

    def forward_cached(self, vectors: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """Read on from the hidden state `cache`, and give the features and the new state."""
        features, state = self.layer(vectors, cache)
        return features, state


class SequenceNetwork(nn.Module):
    """From symbols (n, ...) to logits (n, ..., labels), by way of `body`, which is the model."""

    body: nn.Module

    def __init__(
        self,
        space: Space,
        body: nn.Module,
        hidden: int,
        embedding: int | None = None,
        hints: Hints | None = None,
    ) -> None:
        super().__init__()
        self.space, self.feature_size, self._hints = space, hidden, dict(hints or {})
        if isinstance(body, SequenceModel):
            self._adopt_members(body)
        else:
            self.body = body
        self.readout = nn.Linear(hidden, readout_for(space).width)
        if embedding is not None:
            self.symbol_embedding = nn.Embedding(len(space.symbols) + 1, embedding)
        self.is_one_hot = embedding is None and not space.real
        self._applies_head = isinstance(body, SequenceModel) and not _changes_forward(body)
        self._masks = _masks_taken(body, self._applies_head)

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        if isinstance(self.body, SequenceModel) and self._applies_head:
            vectors, masks = self._encoded(inputs, conditioning)
            return self._where_scored(inputs, self.body.logits(vectors, self.readout, **masks))
        logits: Tensor = self.readout(
            self._where_scored(inputs, self.features(inputs, conditioning))
        )
        return logits

    def features(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        """Give what the head sees at every position. Past a word's end it has no meaning."""
        vectors, masks = self._encoded(inputs, conditioning)
        output = self.body(vectors, **masks)
        # Torch's recurrent layers also return their last state.
        features: Tensor = output[0] if isinstance(output, tuple) else output
        if features.shape != (wanted := (*vectors.shape[:-1], self.feature_size)):
            raise ValueError(
                f"{type(self.body).__name__} gave the shape {tuple(features.shape)} for "
                f"{tuple(vectors.shape)}; it must give {wanted}, `hidden` features at each position"
            )
        return features

    @property
    def has_cache(self) -> bool:
        """Whether the model has a `forward_cached` that no subclass has left behind."""
        for owner in type(self.body).__mro__:
            if vars(owner).keys() & {"forward_cached", "forward", "logits"}:
                return "forward_cached" in vars(owner)
        return False

    def read_on(self, symbols: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """Read unpadded `symbols` after those in `cache`, and give the last position's logits."""
        body: Any = self.body
        prompts, first, own = cache or (symbols, 0, None)
        tokens = with_start(self.space, symbols) if cache is None else symbols
        hints = self._hinted(prompts, slice(first, last := first + tokens.shape[1]))
        features, own = body.forward_cached(self._vectors(tokens), own, **hints)
        return self.readout(features[:, -1]), (prompts, last, own)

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

    def _encoded(
        self, inputs: Tensor, conditioning: Tensor | None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Give each position's vector with its conditioning, and what else the model takes."""
        if self.space.real:
            # The start token has a column of its own, as it has among one-hot vectors.
            given = nn.functional.pad(inputs.float(), (0, 1, 1, 0))
            given[:, 0, -1] = 1
            mask = context = ~given[..., 0].isnan()
            vectors = given.where(mask[..., None], 0)
        else:
            tokens = inputs if self.space.form == "grid" else with_start(self.space, inputs)
            vectors, mask = self._vectors(tokens), tokens != PAD
            context = mask
            if self.space.decoding == AUTOREGRESSIVE:
                context = mask & (
                    (tokens <= self.space.blank) | (tokens == len(self.space.symbols))
                )
        if conditioning is not None:
            beside = at_every_position(conditioning, mask.shape[1:]) * mask[..., None]
            vectors = torch.cat([vectors, beside], dim=-1)
        offered = {"mask": mask, "context": context}
        if "lengths" in self._masks:
            offered["lengths"] = self._in_word(inputs).sum(dim=1)
        hints = self._hinted(inputs, slice(0, vectors.shape[1]))
        return vectors, {name: offered[name] for name in self._masks} | hints

    def _in_word(self, inputs: Tensor) -> Tensor:
        """Mark the symbols of the words, without padding and without the slots for an answer."""
        if self.space.real:
            return ~inputs[..., 0].isnan()
        return (inputs != PAD) & (inputs < self.space.word_symbols)

    def _hinted(self, inputs: Tensor, places: slice) -> dict[str, Tensor]:
        if not self._hints:
            return {}
        return hint_tensors(self._hints, inputs, self._in_word(inputs), places)

    def _vectors(self, tokens: Tensor) -> Tensor:
        """Give each token's one-hot or learned vector. Padding is all zeros."""
        if not self.is_one_hot:
            learned: Tensor = self.symbol_embedding(tokens.long().clamp(min=0))
            return learned * (tokens != PAD)[..., None]
        alphabet = torch.arange(len(self.space.symbols) + 1, device=tokens.device)
        return (tokens[..., None] == alphabet).float()

    def _where_scored(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """A whole word is answered by the output after its last symbol."""
        if self.space.form != "word":
            return outputs
        present = ~inputs[..., 0].isnan() if self.space.real else inputs != PAD
        return outputs[torch.arange(len(inputs), device=inputs.device), present.sum(dim=1)]


def _masks_taken(body: nn.Module, applies_head: bool) -> list[str]:
    if applies_head:
        untyped: Any = body
        return [name for name in inspect.signature(untyped.logits).parameters if name == "context"]
    # One that has a default is the module's own business: torch's layers mean another thing.
    parameters = inspect.signature(body.forward).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty]
    return [name for name in required[1:] if name in OFFERED]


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
        and is_plain(network)
        # Two weights and two biases of the layer, and the head's weight and bias.
        and len(parameters) == 6
        and layer.hidden_size == network.feature_size
    )
    return standard_cell(layer) if standard else None


def standard_cell(layer: nn.RNNBase) -> str | None:
    """Name the cell of one of torch's own recurrent layers, if its settings are the usual ones."""
    standard = (
        (layer.num_layers, layer.bidirectional, layer.proj_size) == (1, False, 0)
        and (layer.bias, layer.batch_first) == (True, True)
        and layer.mode != "RNN_RELU"
    )
    return {nn.RNN: "rnn", nn.GRU: "gru", nn.LSTM: "lstm"}.get(type(layer)) if standard else None


def is_plain(network: Any) -> bool:
    """Tell whether it reads one-hot symbols, trains all its weights, and has no hooks or hints."""
    return (
        network.is_one_hot
        and not network._hints
        and all(each.requires_grad for each in network.parameters())
        and not has_hooks((network.body, *network.modules()))
    )


def has_hooks(modules: Iterable[nn.Module]) -> bool:
    return any(vars(each)[table] for each in modules for table in HOOK_TABLES)


def with_start(space: Space, inputs: Tensor) -> Tensor:
    """Put the start token in front of the inputs, along axis 1."""
    start = inputs.new_full((len(inputs), 1, *inputs.shape[2:]), len(space.symbols))
    return torch.cat([start, inputs], dim=1)


def at_every_position(conditioning: Tensor, positions: tuple[int, ...]) -> Tensor:
    """Expand to (n, *positions, width), whether or not it differs between positions."""
    if conditioning.ndim == 2:
        conditioning = conditioning.view(len(conditioning), *(1 for _ in positions), -1)
    return conditioning.expand(-1, *positions, -1)
