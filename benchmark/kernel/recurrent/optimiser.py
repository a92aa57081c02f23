"""One update: the anchor's pull, clipping, and AdamW with torch's constants."""

import math

from peanobench.kernel.compiling import compiled
from peanobench.kernel.recurrent.arrays import Optimiser
from peanobench.kernel.vectors import LANES, Panels, fma, load, root, spread, store

# The panels of the optimiser's state. The last is only for reading the lanes of a vector.
MEAN, SQUARE, CENTRE, STIFFNESS, SPARE = range(5)
KEEP_MEAN, KEEP_SQUARE, EPSILON = 0.9, 0.999, 1e-8


@compiled
def update(weights: Panels, gradient: Panels, optimiser: Optimiser, step: int) -> None:
    """`step` counts from 1."""
    state, squares, total = optimiser.state, spread(0.0), 0.0
    for at in range(weights.shape[1]):
        distance = load(weights, 0, at) - load(state, CENTRE, at)
        slope = fma(load(state, STIFFNESS, at), distance, load(gradient, 0, at))
        store(gradient, 0, at, slope)
        squares = fma(slope, slope, squares)
    store(state, SPARE, 0, squares)
    for lane in range(LANES):
        total += state[SPARE, 0, lane]
    scale = optimiser.clip_norm / (math.sqrt(total) + 1e-6)
    scale = 1.0 if scale > 1 else scale
    stride = optimiser.learning_rate / (1 - KEEP_MEAN ** float(step))
    unbias = 1 / math.sqrt(1 - KEEP_SQUARE ** float(step))
    kept = 1 - optimiser.learning_rate * optimiser.weight_decay
    for at in range(weights.shape[1]):
        slope, mean = load(gradient, 0, at) * scale, load(state, MEAN, at)
        mean = fma(slope - mean, 1 - KEEP_MEAN, mean)
        square = fma(slope * slope, 1 - KEEP_SQUARE, load(state, SQUARE, at) * KEEP_SQUARE)
        store(state, MEAN, at, mean)
        store(state, SQUARE, at, square)
        change = mean * stride / fma(root(square), unbias, EPSILON)
        store(weights, 0, at, load(weights, 0, at) * kept - change)
