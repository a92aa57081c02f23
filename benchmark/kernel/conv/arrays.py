"""What the convolutional kernel works on. Along a first axis, the head follows the blocks."""

from typing import NamedTuple

from peanobench.kernel.room import Indices
from peanobench.kernel.vectors import Panels

TAPS = 9


class Weights(NamedTuple):
    """Views of `all`. A patch is one-hot, so to recall it is to add up rows of a table.

    A table has a row for each tap and symbol, then one of zeros for padding, then the bias.
    """

    all: Panels
    tables: Panels
    contexts: Panels
    spreads: Panels
    mixes: Panels
    mix_biases: Panels
    readout: Panels


class Grid(NamedTuple):
    """One grid at a time, as rows of cells with a border of zeros. Its cells lie at `rows`.

    So a tap of a convolution is a product of rows that are `shifts` apart. `recalled` has what is
    sent, and then what is heard. `mask` is 1 for the hidden units, and 0 for their padding.
    """

    rows: Indices
    shifts: Indices
    looks: Indices
    mask: Panels
    context: Panels
    recalled: Panels
    states: Panels
    scales: Panels
    shares: Panels


class Slopes(NamedTuple):
    """Gradients, and the transposed weights that carry them back."""

    weights: Weights
    recalled: Panels
    state: Panels
    spreads_back: Panels
    mixes_back: Panels
    readout_back: Panels
