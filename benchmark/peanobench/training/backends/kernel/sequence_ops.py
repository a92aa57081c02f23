"""The compiled code that all networks on sequences share: their examples and their losses."""

import math
from typing import NamedTuple

from peanobench.compiling import compiled
from peanobench.data import PAD
from peanobench.training.backends.kernel.matrices import Float32s, Indices
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    store,
)

# With this scale, an error of 0.5 in a numeral costs log 2, as a probability of 0.5 does.
ORDINAL_SCALE = 4 * math.log(2)


class NetworkSpec(NamedTuple):
    """What kind of network to compute.

    Attributes:
        cell: `cells.RNN`, `cells.GRU` or `cells.LSTM`, if it is recurrent.
        outputs: The number of logits.
        ordinal: Whether labels are numerals, which one output predicts under a squared error.
        whole_words: Whether a word has one label, and not one for each prefix.
    """

    cell: int
    outputs: int
    ordinal: bool
    whole_words: bool


class Examples(NamedTuple):
    """The data for n words of up to T symbols.

    Attributes:
        inputs: Symbols (n, T), padded with -1.
        targets: (n, 1) for whole words, (n, T + 1) for prefixes, or (n, 0) for inference.
        conditioning: (n, vectors, 16). A word has one conditioning, or one for each prefix, end to
            end. Each is padded to a multiple of 16.
    """

    inputs: Indices
    targets: Float32s
    conditioning: Float32s


class Losses(NamedTuple):
    """Four arrays (n,), with a value for each example.

    Attributes:
        mean, worst: The mean and the largest loss over its scored positions.
        position_weights: One over the number of its scored positions.
        example_weights: The factor on its loss in the gradient.
    """

    mean: Float32s
    worst: Float32s
    position_weights: Float32s
    example_weights: Float32s


@compiled
def token_at(inputs: Indices, example: int, time: int, start: int) -> int:
    """The token that an example reads at `time`: `start` at time 0, and 0 in place of padding."""
    return max(inputs[example, time - 1], 0) if time else start


@compiled
def weigh_positions(examples: Examples, losses: Losses, first: int, size: int) -> None:
    """Fill in `losses.position_weights` for `size` examples from index `first`."""
    for example in range(first, first + size):
        scored = 0
        for column in range(examples.targets.shape[1]):
            scored += examples.targets[example, column] != PAD
        losses.position_weights[example] = 1 / max(scored, 1)


@compiled
def add_loss(
    spec: NetworkSpec, logits: Panels, row: int, target: float, losses: Losses, example: int
) -> None:
    """Add one row's loss to its example's, and overwrite its logits with their gradients.

    The losses are those of `models.readout`: squared error for numerals, else cross-entropy.
    """
    if target == PAD:
        for panel in range(len(logits)):
            store(logits, panel, row, 0.0)
        return
    if spec.ordinal:
        error = logits[0, row, 0] - target
        loss, logits[0, row, 0] = ORDINAL_SCALE * error * error, 2 * ORDINAL_SCALE * error
    else:
        loss = _cross_entropy(logits, row, spec.outputs, int(target))
    losses.mean[example] += loss * losses.position_weights[example]
    losses.worst[example] = max(losses.worst[example], loss)


@compiled
def _cross_entropy(logits: Panels, row: int, labels: int, target: int) -> float:
    """Return one row's loss, and overwrite its logits with softmax(logits) - one_hot(target)."""
    best, total = -math.inf, 0.0
    for label in range(labels):
        best = max(best, logits[label // LANES, row, label % LANES])
    gap: float = best - logits[target // LANES, row, target % LANES]
    for label in range(labels):
        at = label // LANES, row, label % LANES
        logits[at] = 1.0 if logits[at] == best else math.exp(logits[at] - best)
        total += logits[at]
    for label in range(labels):
        at = label // LANES, row, label % LANES
        logits[at] = logits[at] / total - (label == target)
    return gap + math.log(total)
