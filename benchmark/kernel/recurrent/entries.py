"""The two compiled functions that Python calls."""

from peanobench.data import PAD
from peanobench.kernel.compiling import entry
from peanobench.kernel.recurrent.arrays import (
    Batch,
    Design,
    Examples,
    Losses,
    Optimiser,
    Slopes,
    Weights,
)
from peanobench.kernel.recurrent.backward import propagate
from peanobench.kernel.recurrent.forward import advance, begin, first_scored, tabulate
from peanobench.kernel.recurrent.losses import judge
from peanobench.kernel.recurrent.optimiser import update
from peanobench.kernel.room import Numbers
from peanobench.kernel.vectors import LANES, load, store


@entry
def train(
    design: Design,
    weights: Weights,
    batch: Batch,
    slopes: Slopes,
    optimiser: Optimiser,
    examples: Examples,
    losses: Losses,
    done: int,
    start: int,
    stop: int,
) -> None:
    """Half-updates from `start` to `stop`, on the batches in `examples`, after `done` updates.

    An even one finds a batch's losses, and an odd one learns from them. So the caller can stop
    between the two, to set the emphasis.
    """
    size = len(batch.order)
    for half in range(start, stop):
        if half % 2:
            propagate(design, weights, batch, slopes, examples, losses)
            update(weights.all, slopes.weights.all, optimiser, done + half // 2 + 1)
            continue
        first = half // 2 * size
        for example in range(first, first + size):
            scored = 0
            for column in range(examples.targets.shape[1]):
                scored += examples.targets[example, column] != PAD
            losses.shares[example] = 1 / max(scored, 1)
        tabulate(batch.table, weights)
        for time in range(begin(design, batch, examples, first, size)):
            advance(design, weights, batch, examples, time)
            judge(design, batch, examples, losses, time)


@entry
def run(
    design: Design, weights: Weights, batch: Batch, examples: Examples, scores: bool, out: Numbers
) -> None:
    """Fill `out` with scores, (examples, 1 or prefixes, outputs), or with hidden units.

    Those are laid out as a context is.
    """
    tabulate(batch.table, weights)
    slots, units = len(batch.states), weights.loop.shape[1] // LANES
    for first in range(0, len(out), len(batch.order)):
        size = min(len(batch.order), len(out) - first)
        for time in range(begin(design, batch, examples, first, size)):
            advance(design, weights, batch, examples, time)
            found, state = batch.scores[time % slots], batch.states[(time + 1) % slots]
            column = 0 if design.whole_words else time
            for row in range(first_scored(design, batch, time), batch.running[time]):
                if scores:
                    for at in range(design.outputs):
                        out[batch.order[row], column, at] = found[at // LANES, row, at % LANES]
                else:
                    for panel in range(units):
                        store(out, batch.order[row], time * units + panel, load(state, panel, row))
