"""Compiled AdamW, Adam and SGD, with clipping and a quadratic penalty, on a flat buffer."""

import math
from typing import NamedTuple

from peanobench.compiling import compiled
from peanobench.training.backends.kernel.matrices import zeros
from peanobench.training.backends.kernel.vectors import (
    LANES,
    Panels,
    broadcast,
    fma,
    load,
    sqrt,
    store,
)

# The panels of `Optimiser.state`. The last is used only to read the lanes of a vector.
EXP_AVG, EXP_AVG_SQ, CENTER, IMPORTANCE, SCRATCH = range(5)
ADAMW, ADAM, SGD = range(3)
KINDS = {"adamw": ADAMW, "adam": ADAM, "sgd": SGD}
# The defaults of torch's Adam and AdamW.
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Optimiser(NamedTuple):
    """The optimiser's settings and state. `kind` is `ADAMW`, `ADAM` or `SGD`.

    `state` has a panel like `Weights.all` for each of Adam's two moments, and for the center and
    the importance of a quadratic penalty.
    """

    state: Panels
    learning_rate: float
    weight_decay: float
    clip_norm: float
    kind: int


def new_optimiser(
    vectors: int, learning_rate: float, weight_decay: float, clip_norm: float, name: str
) -> Optimiser:
    """Make one with no penalty for a buffer of so many `vectors`. The rest is as in `train`."""
    # An int among these would change the type that the kernel is compiled for.
    rate, decay, norm = map(float, (learning_rate, weight_decay, clip_norm))
    return Optimiser(zeros(SCRATCH + 1, vectors), rate, decay, norm, KINDS[name])


@compiled
def update(weights: Panels, gradient: Panels, optimiser: Optimiser, step: int, rate: float) -> None:
    """Clip the gradient, and take the step number `step`, counted from 1."""
    scale = clipping_scale(weights, gradient, optimiser, 0)
    descend(weights, gradient, optimiser, 0, weights.shape[1], scale, step, rate)


@compiled
def clipping_scale(weights: Panels, gradient: Panels, optimiser: Optimiser, start: int) -> float:
    """From the vector `start` on, add the penalty's gradient. Returns the factor that clips it.

    The penalty is sum(importance * (weights - center)^2) / 2.
    """
    state, squares, total = optimiser.state, broadcast(0.0), 0.0
    for at in range(start, weights.shape[1]):
        distance = load(weights, 0, at) - load(state, CENTER, at)
        grad = fma(load(state, IMPORTANCE, at), distance, load(gradient, 0, at))
        store(gradient, 0, at, grad)
        squares = fma(grad, grad, squares)
    store(state, SCRATCH, 0, squares)
    for lane in range(LANES):
        total += state[SCRATCH, 0, lane]
    scale = optimiser.clip_norm / (math.sqrt(total) + 1e-6)
    return 1.0 if scale > 1 else scale


@compiled
def descend(
    weights: Panels,
    gradient: Panels,
    optimiser: Optimiser,
    start: int,
    stop: int,
    scale: float,
    step: int,
    rate: float,
) -> None:
    """Update the vectors `start` to `stop - 1` by the gradient times `scale`."""
    state = optimiser.state
    if optimiser.kind != ADAMW:
        # The other two add the weight decay to the clipped gradient.
        for at in range(start, stop):
            grad = fma(load(weights, 0, at), optimiser.weight_decay, load(gradient, 0, at) * scale)
            store(gradient, 0, at, grad)
        scale = 1.0
    if optimiser.kind == SGD:
        for at in range(start, stop):
            store(weights, 0, at, fma(load(gradient, 0, at), -rate, load(weights, 0, at)))
        return
    step_size = rate / (1 - BETA1 ** float(step))
    correction = 1 / math.sqrt(1 - BETA2 ** float(step))
    decay = 1 - rate * optimiser.weight_decay if optimiser.kind == ADAMW else 1.0
    for at in range(start, stop):
        grad, mean = load(gradient, 0, at) * scale, load(state, EXP_AVG, at)
        mean = fma(grad - mean, 1 - BETA1, mean)
        square = fma(grad * grad, 1 - BETA2, load(state, EXP_AVG_SQ, at) * BETA2)
        store(state, EXP_AVG, at, mean)
        store(state, EXP_AVG_SQ, at, square)
        change = mean * step_size / fma(sqrt(square), correction, EPSILON)
        store(weights, 0, at, load(weights, 0, at) * decay - change)
