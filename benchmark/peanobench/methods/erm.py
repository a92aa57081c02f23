"""Empirical risk minimisation, the baseline of the invariance paradigm."""

from collections.abc import Sequence
from typing import Self

from peanobench import BatchedMethod, Learner, Run, TrainOptions, cache_by_state, stream
from peanobench.data import Hypothesis, Levels, State
from peanobench.training import TrainRequest, seeded_torch, train_batched


class Erm(BatchedMethod):
    """One network, trained on all the training levels pooled (Vapnik, 1991).

        loss = mean over the batch of each example's loss

    To train one network in another way, subclass this and override `options`.

    Example:
        >>> class Wide(Erm):
        ...     def options(self, data):
        ...         return TrainOptions(hidden=128)
    """

    def options(self, data: Levels) -> TrainOptions:
        """Say how to train on `data`."""
        return TrainOptions()

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        requests = []
        for run in runs:
            with seeded_torch(stream("options", run.learner.seed)):
                options = run.method.options(run.data)
            requests.append(TrainRequest(run.learner, run.data, options=options))
        outcomes = train_batched(requests)
        for run, outcome in zip(runs, outcomes, strict=True):
            run.learner.report_outcome(outcome)
        return [outcome.value for outcome in outcomes]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return self._network(state, learner)

    @cache_by_state
    def _network(self, state: State, learner: Learner) -> Hypothesis:
        return learner.network(state)
