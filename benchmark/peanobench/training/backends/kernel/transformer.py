"""The kernel's layout for a transformer, which `sequences` then trains and runs."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from peanobench.data import AUTOREGRESSIVE, PAD, Floats, Ints, Space, input_keys
from peanobench.models.positions import alibi, randomised, rotations, sinusoids
from peanobench.models.transformer import Transformer
from peanobench.training.backends.kernel import transformer_ops
from peanobench.training.backends.kernel.attention import AttentionBuffers
from peanobench.training.backends.kernel.matrices import (
    as_c_array,
    as_panels,
    as_torch_weight,
    panel_count,
    split_views,
    zeros,
)
from peanobench.training.backends.kernel.sequences import SequenceLayout, StateDict
from peanobench.training.backends.kernel.transformer_ops import (
    BatchBuffers,
    Grads,
    Sequences,
    Weights,
)
from peanobench.training.backends.kernel.vectors import LANES, Panels

# Inference takes examples until they have this many tokens, which stay in the processor's cache.
TOKENS_AT_ONCE = 256
# Compiled code cannot notice Ctrl-C, so one call attends to at most this many pairs, or one word.
PAIRS_AT_ONCE = 2**26


class Architecture(NamedTuple):
    """The arguments of `models.transformer.Transformer`, which explains them."""

    hidden: int
    layers: int
    heads: int
    head_size: int
    positions: str
    causal: bool
    randomised_range: int


class TransformerLayout(SequenceLayout):
    """`conditioning` is the width of the extra input beside each token, or 0 for none."""

    # Randomised positions come from torch's generator, which is seeded for one network at a time.
    trains_alone = True

    def __init__(self, space: Space, model: Architecture, conditioning: int) -> None:
        super().__init__(space, model.hidden, conditioning)
        self.model, self._space = model, space
        self.differs_in_training = model.positions == "randomised"
        self._inner = inner = panel_count(model.heads * model.head_size)
        self._wide = wide = panel_count(2 * model.hidden)
        layers, hidden = model.layers, self.hidden_panels
        linear = (3 * inner, hidden), (hidden, inner), (wide, hidden), (hidden, wide)
        self.shapes = [
            (hidden, self.tokens),
            (hidden, panel_count(conditioning) * LANES),
            (2 * layers + 1, hidden, 2),
            *((layers, outputs, inputs * LANES + 1) for outputs, inputs in linear),
            (panel_count(self.spec.outputs), hidden * LANES + 1),
        ]
        self.indices = self._indices()

    def views(self, whole: Panels) -> Weights:
        return Weights(whole, *split_views(whole, self.shapes))

    def examples(
        self, inputs: Ints, targets: Ints | None, conditioning: Floats | None, size: int = 0
    ) -> Sequences:
        model, places = self.model, torch.arange(inputs.shape[1] + 1)
        seen = inputs != PAD
        if self._space.decoding == AUTOREGRESSIVE:
            seen &= inputs <= self._space.blank
        counts = 1 + seen.sum(axis=1)
        vectors, rows = zeros(self.hidden_panels, 0), np.zeros((1, 0), int)
        turns, slopes = zeros(2, self._inner, 0), np.zeros(model.heads)
        match model.positions:
            case "sinusoidal":
                vectors = as_panels(sinusoids(places, model.hidden).numpy())
                rows = places[None].numpy()
            case "randomised":
                drawn, rows = self._randomised(places, counts, size)
                vectors = as_panels(sinusoids(torch.from_numpy(drawn), model.hidden).numpy())
            case "rotary":
                angles = np.tile(rotations(places, model.head_size).numpy(), model.heads)
                pairs = (angles.real, angles.real), (-angles.imag, angles.imag)
                by_unit = (np.dstack(each).reshape(len(places), -1) for each in pairs)
                turns = np.stack(list(map(as_panels, by_unit)))
            case "alibi":
                slopes = -alibi(torch.arange(2), model.heads)[:, 1, 0].numpy()
        return Sequences(
            super().examples(inputs, targets, conditioning),
            as_c_array(counts * (not model.causal), np.int32),
            vectors,
            as_c_array(rows, np.int32),
            turns,
            as_c_array(slopes, np.float32),
        )

    def batch(self, size: int, length: int, keep_states: bool) -> BatchBuffers:
        model, hidden, tokens = self.model, self.hidden_panels, size * (length + 1)
        rows = LANES + (tokens if keep_states else max(length + 1, min(tokens, TOKENS_AT_ONCE)))
        layers, norms = (model.layers, 2 * model.layers + 1) if keep_states else (1, 1)
        lengths = *[length + 1 + LANES] * 2, *[model.head_size + LANES] * 2, LANES
        return BatchBuffers(
            model.hidden,
            model.head_size,
            starts=np.zeros(size + 1, np.int32),
            scored=np.zeros(size + 1, np.int32),
            attention=AttentionBuffers(*(zeros(1, each) for each in lengths)),
            conditioning=zeros(panel_count(self.conditioning), rows),
            stream=zeros(hidden, rows),
            normal=zeros(norms, hidden, rows),
            scales=zeros(norms, 1, rows),
            normed=zeros(norms, hidden, rows),
            qkv=zeros(layers, 3 * self._inner, rows),
            attended=zeros(layers, self._inner, rows),
            expanded=zeros(layers, self._wide, rows),
            logits=zeros(panel_count(self.spec.outputs), rows),
        )

    def grads(self, size: int, length: int) -> Grads:
        hidden, inner, wide = self.hidden_panels, self._inner, self._wide
        buffers = (
            zeros(n, LANES + size * (length + 1)) for n in (hidden, hidden, 3 * inner, inner, wide)
        )
        outputs = max(3 * inner, wide, panel_count(self.spec.outputs))
        transposed = zeros(max(inner, wide), outputs * LANES)
        return Grads(self.views(zeros(1, self.vectors)), *buffers, transposed)  # type: ignore[call-arg]

    def train_op(self, size: int, length: int) -> Callable[..., None]:
        return transformer_ops.train

    def run_op(self, size: int, length: int) -> Callable[..., None]:
        return transformer_ops.run

    def outputs(
        self, state: StateDict, inputs: Ints, conditioning: Floats | None, want_logits: bool
    ) -> Floats:
        order: Any = slice(None)
        if conditioning is None and inputs.size:
            # A level may have few words, and a repeat has the same outputs.
            _, firsts, order = np.unique(input_keys(inputs), return_index=True, return_inverse=True)
            inputs = inputs[firsts]
        size, parts = max(1, PAIRS_AT_ONCE // (inputs.shape[1] + 1) ** 2), []
        for first in range(0, max(1, len(inputs)), size):
            part = slice(first, first + size)
            given = None if conditioning is None else conditioning[part]
            parts.append(super().outputs(state, inputs[part], given, want_logits))
        return np.asarray(np.concatenate(parts)[order])

    def _randomised(self, places: torch.Tensor, counts: Ints, size: int) -> tuple[Ints, Ints]:
        """Give the distinct positions, and which each token has. A training batch draws anew."""
        highest = self.model.randomised_range
        if size:
            batches = torch.from_numpy(counts).split(size)
            drawn = torch.cat([randomised(places, each, highest, True) for each in batches])
            owners: Any = slice(None)
        else:
            # One more, in case there are no examples.
            distinct, owners = np.unique(np.append(counts, 1), return_inverse=True)
            owners = owners[:-1]
            drawn = randomised(places, torch.from_numpy(distinct), highest, False)
        values, rows = np.unique(drawn.numpy(), return_inverse=True)
        return values, rows[owners]

    def _indices(self) -> dict[str, Ints]:
        """Number the entries of the buffer, and cut the numbers into torch's shapes."""
        numbers = split_views(np.arange(self.vectors * LANES), self.shapes)
        tokens, extra, norms, project, merge, expand, contract, readout = map(
            as_torch_weight, numbers
        )
        hidden, inner = self.hidden, self.model.heads * self.model.head_size
        thirds = (np.arange(3)[:, None] * self._inner * LANES + np.arange(inner)).ravel()
        found = {"embedding.weight": np.hstack([tokens, extra[:, : self.conditioning]])[:hidden]}
        normalisations = {"norm": norms[-1]}
        linear = {"readout": (readout[: self.spec.outputs], hidden)}
        for at in range(self.model.layers):
            normalisations[f"layers.{at}.project.0"] = norms[2 * at]
            normalisations[f"layers.{at}.perceptron.0"] = norms[2 * at + 1]
            linear[f"layers.{at}.project.1"] = project[at, thirds], hidden
            linear[f"layers.{at}.merge"] = merge[at, :hidden], inner
            linear[f"layers.{at}.perceptron.1"] = expand[at, : 2 * hidden], hidden
            linear[f"layers.{at}.perceptron.3"] = contract[at, :hidden], 2 * hidden
        for name, own in normalisations.items():
            found[f"{name}.weight"], found[f"{name}.bias"] = own[:hidden].T
        for name, (own, inputs) in linear.items():
            found[f"{name}.weight"], found[f"{name}.bias"] = own[:, :inputs], own[:, -1]
        return found


_layout_of = lru_cache(maxsize=8)(TransformerLayout)


def layout_for(space: Space, body: Transformer) -> TransformerLayout | None:
    """There is none for coupled positions, or for heads that straddle two panels in part."""
    if body.positions == "coupled" or (LANES % body.head_size and body.head_size % LANES):
        return None
    sizes = body.hidden, len(body.layers), body.heads, body.head_size
    model = Architecture(*sizes, body.positions, body.causal, body.randomised_range)
    return _layout_of(space, model, body.embedding.in_features - len(space.symbols) - 1)
