"""Self-training, which learns the levels above the depth from their inputs alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from peanobench import (
    Batch,
    BatchedMethod,
    Learner,
    Outcome,
    Run,
    TrainOptions,
    cache_by_state,
    pseudo_labels,
    stream,
)
from peanobench.data import Hypothesis, Levels, State, subset
from peanobench.training import TrainRequest, as_tensor, train_batched

log = logging.getLogger(__name__)


@dataclass
class SelfTraining(BatchedMethod):
    """One network that labels the next level for itself, round after round (Lee et al., 2025).

    It starts as `erm` does. Then for each level m above the depth, in turn:

        pool[m] = the inputs of level m that it answers with confidence, with those answers
        weights = train(pool, starting from the present weights)

    Half of a round's examples are of level m, and the rest come evenly from all the levels below.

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
        first = train_batched([TrainRequest(run.learner, run.data) for run in runs])
        weights, pools = [each.value for each in first], [dict(run.data) for run in runs]
        going = list(range(len(runs)))
        for run, outcome in zip(runs, first, strict=True):
            run.learner.report_outcome(outcome)
        for level in range(max(runs[0].data) + 1, runs[0].method.last_level + 1):
            asked = {
                at: runs[at].method._round(runs[at].learner, weights[at], pools[at], level)
                for at in going
            }
            if not (requests := {at: each for at, each in asked.items() if each}):
                break
            log.info("self-training on level %d", level)
            going = list(requests)
            for at, outcome in zip(going, train_batched([*requests.values()]), strict=True):
                weights[at] = outcome.value
                # Its own labels may be wrong, so not to fit them is no failure.
                curves = Outcome.over_levels({level: outcome}).curves
                runs[at].learner.report_outcome(Outcome(None, curves=curves))
        for run, pool in zip(runs, pools, strict=True):
            kept = {str(level): len(pool[level]) for level in pool if level not in run.data}
            run.learner.report("self_training", last_level=max(pool), kept=kept)
        return weights

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return self._network(state, learner)

    @cache_by_state
    def _network(self, state: State, learner: Learner) -> Hypothesis:
        return learner.network(state)

    def _round(
        self, learner: Learner, weights: State, pool: dict[int, Batch], level: int
    ) -> TrainRequest | None:
        """Add `level` to the pool, and say how to train on it. None if too little of it is kept."""
        confident = self._confident(learner, weights, level)
        if len(confident) < max(1, self.least_kept * self.examples):
            return None
        rng, each = stream("self-training", learner.seed, level), -(-len(confident) // len(pool))
        data: Levels = {
            earlier: subset(batch, rng.integers(len(batch), size=each))
            for earlier, batch in pool.items()
        } | {level: confident}
        pool[level] = confident
        return TrainRequest(learner, data, weights, TrainOptions(steps=self.steps))

    def _confident(self, learner: Learner, weights: State, level: int) -> Batch:
        """For numerals, a probability of a half is an output halfway between two of them."""
        network = learner.network(weights)
        guessed = pseudo_labels(learner.space, network, learner.unlabelled(level, self.examples))
        logits = torch.from_numpy(network.logits(guessed.inputs)).movedim(-1, 1)
        losses = network.readout.losses(logits, as_tensor(guessed.targets))
        chances = np.exp(-losses.reshape(len(guessed), -1).amax(dim=1).numpy())
        return subset(guessed, np.flatnonzero(chances >= self.confidence))
