"""Self-training, which learns the levels above the depth from their inputs alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from peanobench import (
    Outcome,
    Run,
    TrainOptions,
    pseudo_labels,
    stream,
)
from peanobench.data import State, subset, wrong_examples
from peanobench.methods import Erm
from peanobench.training import TrainRequest, as_tensor, train_batched

log = logging.getLogger(__name__)


@dataclass
class SelfTraining(Erm):
    """One network that labels the next level for itself, round after round (Lee et al., 2025).

    It starts as `erm` does. Then for each level m above the depth, in turn:

        pool[m] = the inputs of level m that it answers with confidence, with those answers
        weights = train(pool, starting from the present weights)

    Half of a round's examples are of level m, and the rest come evenly from all the levels below.
    Its own mistakes can lead it astray. So it answers with the last round's weights that do as
    well on the true labels as the first did.

    Args:
        last_level: The highest level that it goes to.
        examples: The inputs that it draws of each level.
        confidence: An answer is kept if each of its labels has at least this probability.
        least_kept: It stops at a level where it keeps a smaller share of its answers than this.
        steps: The updates in each round.
    """

    last_level: int
    examples: int
    confidence: float
    least_kept: float
    steps: int

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        going = seeds = list(map(_Rounds, runs, super().fit_seeds(runs)))
        for level in range(max(runs[0].data) + 1, runs[0].method.last_level + 1):
            if not (going := [each for each in going if each.label(level)]):
                break
            log.info("self-training on level %d", level)
            outcomes = train_batched([each.request(level) for each in going])
            for each, outcome in zip(going, outcomes, strict=True):
                each.take(level, outcome)
        return [each.finish() for each in seeds]


class _Rounds:
    """One seed's pool and weights, from round to round."""

    def __init__(self, run: Run[SelfTraining], first: State) -> None:
        self.method, self.learner, self.data = run.method, run.learner, run.data
        self.pool, self.weights = dict(run.data), first
        rng = stream("self-training checks", self.learner.seed)
        self.checked = [
            subset(each, rng.permutation(len(each))[: self.method.examples])
            for each in run.data.values()
        ]
        self.best, self.best_level, self.first_errors = first, max(run.data), self._errors()

    def label(self, level: int) -> bool:
        """Put the confident answers at `level` in the pool, if there are enough of them."""
        network, method = self.learner.network(self.weights), self.method
        inputs = self.learner.unlabelled(level, method.examples)
        guessed = pseudo_labels(self.learner.space, network, inputs)
        logits = torch.from_numpy(network.logits(guessed.inputs)).movedim(-1, 1)
        losses = network.readout.losses(logits, as_tensor(guessed.targets))
        # For numerals, this is a half where an output lies halfway between two of them.
        chances = np.exp(-losses.reshape(len(guessed), -1).amax(dim=1).numpy())
        kept = np.flatnonzero(chances >= method.confidence)
        if enough := len(kept) >= max(1, method.least_kept * len(guessed)):
            self.pool[level] = subset(guessed, kept)
        return enough

    def request(self, level: int) -> TrainRequest:
        *below, (_, newest) = self.pool.items()
        rng, size = stream("self-training", self.learner.seed, level), len(newest) // len(below) + 1
        data = {k: subset(batch, rng.integers(len(batch), size=size)) for k, batch in below}
        options = TrainOptions(steps=self.method.steps)
        return TrainRequest(self.learner, data | {level: newest}, self.weights, options)

    def take(self, level: int, outcome: Outcome[State]) -> None:
        self.weights = outcome.value
        if self._errors() <= self.first_errors:
            self.best, self.best_level = self.weights, level

    def finish(self) -> State:
        kept = {str(k): len(batch) for k, batch in self.pool.items() if k not in self.data}
        self.learner.report("self_training", kept=kept, kept_level=self.best_level)
        return self.best

    def _errors(self) -> int:
        """Count the mistakes on some of the examples whose labels are true."""
        network = self.learner.network(self.weights)
        return sum(int(wrong_examples(network(b.inputs), b.targets).sum()) for b in self.checked)
