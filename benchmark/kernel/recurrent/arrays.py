"""What the recurrent kernel works on."""

from typing import NamedTuple

from peanobench.kernel.room import Indices, Numbers
from peanobench.kernel.vectors import Panels


class Weights(NamedTuple):
    """Views of `all`, with a row for each input and a column for each output, padded with zeros."""

    all: Panels
    loop: Panels
    loop_bias: Panels
    tokens: Panels
    context: Panels
    input_bias: Panels
    readout: Panels
    readout_bias: Panels


class Design(NamedTuple):
    """`outputs` is the number of scores. A network that is `ordinal` has one."""

    cell: int
    outputs: int
    ordinal: bool
    whole_words: bool


class Examples(NamedTuple):
    """An example has a target and a context for the whole word, or for each of its prefixes.

    Its contexts lie one after another, each padded to whole vectors.
    """

    inputs: Indices
    targets: Numbers
    context: Numbers


class Batch(NamedTuple):
    """Its rows are examples from the longest to the shortest, so that no padding is computed.

    After step t, the first `running[t + 1]` rows go on. The arrays with a first axis of time wrap
    round it, and `states[0]` is the state before the start token.
    """

    steps: Indices
    running: Indices
    order: Indices
    table: Panels
    gates: Panels
    states: Panels
    contexts: Panels
    scores: Panels


class Slopes(NamedTuple):
    """Gradients, and the transposed weights that carry them back."""

    weights: Weights
    table: Panels
    state: Panels
    loop_back: Panels
    readout_back: Panels


class Losses(NamedTuple):
    """For each example: its mean loss and its worst, a position's share, and its emphasis."""

    mean: Numbers
    worst: Numbers
    shares: Numbers
    factors: Numbers


class Optimiser(NamedTuple):
    """`state` has AdamW's two moments, and an anchor's centre and stiffness."""

    state: Panels
    learning_rate: float
    weight_decay: float
    clip_norm: float
