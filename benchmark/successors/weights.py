"""What the successors that change a network's weights have in common."""

from collections.abc import Callable

import numpy as np
from torch import nn

from peanobench.core.data import Ints, word_lengths
from peanobench.learners.network import Network

Model = Network[nn.Module]

# The share of training examples that a learned step may get wrong.
TOLERANCE = 0.01


def by_length(apply: Callable[[Model, int], Model], model: Model, level: int, inputs: Ints) -> Ints:
    """Weights have no fixed point to stop at. But no word is of a level above its length."""
    outputs, levels = model(inputs), word_lengths(inputs)
    for higher in np.unique(levels[levels > level]).tolist():
        model, level = apply(model, higher - level), higher
        outputs[levels == level] = model(inputs[levels == level])
    return outputs
