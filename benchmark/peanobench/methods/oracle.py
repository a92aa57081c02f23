"""The oracle, a reference row that is never ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from peanobench import BatchedMethod, Learner, Outcome, Run
from peanobench.data import Hypothesis, State
from peanobench.training import train_each_level


@dataclass
class Oracle(BatchedMethod):
    """A network trained on each level that it is tested on.

    Where it fails too, the model cannot be fitted to the level. Where it succeeds and a method with
    the same model does not, that method has failed to generalise.

    Args:
        probes: How many levels above the depth it takes, spaced geometrically up to the horizon. A
            network for every test level would be too dear.
    """

    probes: int

    def training_levels(self, depth: int, horizon: int) -> list[int]:
        levels = list(range(1, depth + 1))
        for spaced in np.geomspace(depth + 1, horizon, self.probes).tolist():
            levels.append(min(max(round(spaced), levels[-1] + 1), horizon))
        return sorted(set(levels))

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        states = []
        for run, trained in zip(runs, train_each_level(runs), strict=True):
            run.learner.report_outcome(Outcome.over_levels(trained))
            networks = [each.value for each in trained.values()]
            states.append({"levels": list(trained), "networks": networks})
        return states

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        # A level without a network of its own gets that of the next above, or else the last.
        above = (at for at, own in enumerate(state["levels"]) if level is not None and own >= level)
        return learner.network(state["networks"][next(above, -1)])
