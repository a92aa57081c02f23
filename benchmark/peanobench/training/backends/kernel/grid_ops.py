"""The compiled code that networks on grids share in training: the loss, and the update.

A grid's logits are a plane for each label: (labels, positions), with the positions row by row.
"""

import math
from typing import NamedTuple

from peanobench.compiling import compiled, entry
from peanobench.data import PAD, Floats
from peanobench.training.backends.kernel.matrices import Float32s, Indices
from peanobench.training.backends.kernel.optimiser import (
    Optimiser,
    clipping_scale,
    descend,
)
from peanobench.training.backends.kernel.sequence_ops import ORDINAL_SCALE
from peanobench.training.backends.kernel.vectors import (
    LANES,
    LOG2_E,
    Panels,
    broadcast,
    clamp,
    exp2,
    fma,
    load_at,
    maximum,
    store_at,
)


class GridBatch(NamedTuple):
    """A batch of n grids to learn from, and room to score one of them.

    Attributes:
        inputs, targets: (n, height, width), padded with -1.
        conditioning: (n, vectors, 16): that of each cell, padded to a multiple of 16.
        factors: Each example's factor on its losses in the gradient. Without any, there is none.
        losses: Gets the sum of each example's losses.
        ordinal: Whether labels are numerals.
        logits, wanted: One grid's planes and its targets, with the positions padded to vectors.
        sums: Room for two vectors.
    """

    inputs: Indices
    targets: Indices
    conditioning: Panels
    factors: Float32s
    losses: Floats
    ordinal: bool
    logits: Float32s
    wanted: Float32s
    sums: Float32s


@compiled
def score(batch: GridBatch, example: int) -> None:
    """Note an example's loss, and overwrite `batch.logits` with their gradients."""
    logits, wanted, (_, height, width) = batch.logits, batch.wanted, batch.targets.shape
    for row in range(height):
        for column in range(width):
            wanted[row * width + column] = batch.targets[example, row, column]
    for position in range(height * width, len(wanted)):
        wanted[position] = PAD
    factor, loss = batch.factors[example] if len(batch.factors) else 0.0, 0.0
    for at in range(0, len(wanted), LANES):
        target = load_at(wanted, at)
        scored = clamp(target - PAD, 0.0, 1.0)
        if batch.ordinal:
            error = (load_at(logits[0], at) - target) * scored
            store_at(logits[0], at, error * (2 * ORDINAL_SCALE * factor))
            term, total = error * error * ORDINAL_SCALE, broadcast(1.0)
        else:
            best, total, term = broadcast(-math.inf), broadcast(0.0), broadcast(0.0)
            for label in range(len(logits)):
                best = maximum(load_at(logits[label], at), best)
            for label in range(len(logits)):
                total = total + exp2((load_at(logits[label], at) - best) * LOG2_E)
            for label in range(len(logits)):
                gap, miss = load_at(logits[label], at) - best, target - label
                is_target = maximum(fma(miss, miss * -1.0, 1.0), 0.0)
                term = term - gap * is_target
                grad = exp2(gap * LOG2_E) / total - is_target
                store_at(logits[label], at, grad * scored * factor)
            total = fma(total - 1.0, scored, 1.0)
        store_at(batch.sums, 0, term)
        store_at(batch.sums, LANES, total)
        # One logarithm serves all the lanes.
        product = 1.0
        for lane in range(LANES):
            loss += batch.sums[lane]
            product *= batch.sums[LANES + lane]
        loss += math.log(product)
    batch.losses[example] = loss


@entry
def step(
    weights: Panels,
    gradient: Panels,
    optimiser: Optimiser,
    head: int,
    block_step: int,
    head_step: int,
    rate: float,
) -> None:
    """Update the blocks, and the head, which starts at the vector `head`.

    Each counts its own steps from 1. While `block_step` is 0, the head learns alone.
    """
    scale = clipping_scale(weights, gradient, optimiser, 0 if block_step else head)
    if block_step:
        descend(weights, gradient, optimiser, 0, head, scale, block_step, rate)
    descend(weights, gradient, optimiser, head, weights.shape[1], scale, head_step, rate)
