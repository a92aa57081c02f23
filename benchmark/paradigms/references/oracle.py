"""The oracle: a network trained on each level that it is tested on.

Where it fails too, the model cannot be fitted to the level. Where it succeeds and a method with the
same model does not, the method has failed to generalise.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Hypothesis, Learner, Outcome, Solution, State
from peanobench.paradigms.levels import fit_each_level, over_levels


@dataclass(frozen=True)
class Oracle:
    """A network for each test level would be dear, so it takes `probes` of them, far apart."""

    learner: Learner
    probes: int

    def levels(self, depth: int, horizon: int) -> list[int]:
        levels = list(range(1, depth + 1))
        for spaced in np.geomspace(depth + 1, horizon, self.probes).tolist():
            levels.append(min(max(round(spaced), levels[-1] + 1), horizon))
        return sorted(set(levels))

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        outcomes = {}
        for seed, trained in fit_each_level(self.learner, space, data).items():
            state = {"levels": list(trained), "networks": [each.value for each in trained.values()]}
            outcomes[seed] = over_levels(trained).of(self.load(space, state))
        return outcomes

    def load(self, space: Space, state: State) -> Solution:
        networks = [self.learner.load(space, weights) for weights in state["networks"]]
        return Specialists(dict(zip(state["levels"], networks, strict=True)), state)


@dataclass(frozen=True)
class Specialists:
    """A level without a network of its own gets that of the next above, or else the last."""

    networks: dict[int, Hypothesis]
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        above = (each for each in self.networks if level is not None and each >= level)
        return self.networks[min(above, default=max(self.networks))]

    def stages(self) -> dict[str, Hypothesis]:
        return {}

    def state(self) -> State:
        return self.stored
