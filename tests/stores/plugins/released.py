"""Plugins as release 0.1.0 let people write them. An edit here changes their ids."""

from dataclasses import dataclass

import numpy as np
from torch import nn

from peanobench import Method, Successor, Tutor
from peanobench.tasks.counting import Counting


@dataclass
class Window(Method):
    """Its own members have the names of hooks that were added later."""

    stages: int
    window: int

    def fit(self, data, tutor: Tutor):
        weights = None
        for recent in self.fit_seeds(data)[-self.stages :]:
            weights = tutor.train(recent, start=weights)
        return {"weights": weights, "seed": tutor.seed}

    def hypothesis(self, state, level, tutor):
        return tutor.network(state["weights"])

    def fit_seeds(self, data):
        return [{k: data[k] for k in data if top - self.window < k <= top} for top in data]

    def levels(self, depth, horizon):
        return list(range(1, horizon + 1))


class Drift(Successor):
    def fit(self, space, models, data, seed):
        assert "readout.weight" in models[-1]
        return {name: models[-1][name] - models[-2][name] for name in models[-1]}

    def step(self, state, model):
        return {name: self.advance(model[name], state[name]) for name in model}

    def advance(self, weight, change):
        return weight + np.float32(0.5) * change


class Summed(nn.Module):
    def __init__(self, inputs, hidden):
        super().__init__()
        self.readout = nn.Linear(inputs, hidden)

    def forward(self, vectors, mask=None):
        assert mask is None
        return self.readout(vectors.cumsum(dim=1)).tanh()

    def logits(self):
        raise AssertionError("this is not a hook")


class Tally(Counting):
    def __init__(self, extra, **keys):
        super().__init__(**keys)
