"""The losses of `models.readout`, with their slopes."""

import math

from peanobench.data import PAD
from peanobench.kernel.compiling import compiled
from peanobench.kernel.recurrent.arrays import Batch, Design, Examples, Losses
from peanobench.kernel.recurrent.forward import first_scored
from peanobench.kernel.vectors import LANES, Panels, store

# At half a step from the numeral, the loss is that of an even chance.
ORDINAL_SCALE = 4 * math.log(2)


@compiled
def judge(design: Design, batch: Batch, examples: Examples, losses: Losses, time: int) -> None:
    """Add the losses at `time` to their examples', and put their slopes in place of the scores."""
    scores, column = batch.scores[time], 0 if design.whole_words else time
    for row in range(first_scored(design, batch, time), batch.running[time]):
        example = batch.order[row]
        target = examples.targets[example, column]
        if target == PAD:
            for panel in range(len(scores)):
                store(scores, panel, row, 0.0)
            continue
        if design.ordinal:
            miss = scores[0, row, 0] - target
            loss, scores[0, row, 0] = ORDINAL_SCALE * miss * miss, 2 * ORDINAL_SCALE * miss
        else:
            loss = _cross_entropy(scores, row, design.outputs, int(target))
        losses.mean[example] += loss * losses.shares[example]
        losses.worst[example] = max(losses.worst[example], loss)


@compiled
def _cross_entropy(scores: Panels, row: int, labels: int, target: int) -> float:
    best, total = -math.inf, 0.0
    for label in range(labels):
        best = max(best, scores[label // LANES, row, label % LANES])
    shortfall: float = best - scores[target // LANES, row, target % LANES]
    for label in range(labels):
        at = label // LANES, row, label % LANES
        scores[at] = 1.0 if scores[at] == best else math.exp(scores[at] - best)
        total += scores[at]
    for label in range(labels):
        at = label // LANES, row, label % LANES
        scores[at] = scores[at] / total - (label == target)
    return shortfall + math.log(total)
