"""Learning an adapter from warm-started networks, and applying it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch.nn.utils import parameters_to_vector

from peanobench.core.data import Batch, Levels, Space, wrong_examples
from peanobench.core.protocols import Hypothesis, Outcome, State
from peanobench.core.randomness import stream
from peanobench.learners.network import Network, load_weights, one_thread, seeded_torch, weights_of
from peanobench.learners.trainer import curve, train
from peanobench.models.readout import readout_for
from peanobench.successors.adapter.module import Adapter, AdapterSettings, AdapterTraining, Weights
from peanobench.successors.weights import TOLERANCE, Model, by_length


@dataclass(frozen=True)
class Adapt:
    """The successor. It was learned from `depth` levels."""

    adapter: Adapter
    space: Space
    depth: int

    def __call__(self, model: Model, times: int | None) -> Hypothesis:
        if times is None:
            return partial(by_length, self.apply, model, self.depth)
        return self.apply(model, times)

    def apply(self, model: Model, times: int) -> Model:
        module = deepcopy(model.module)
        with one_thread(), torch.no_grad():
            module.load_state_dict(self.adapter(model.module.state_dict(), times))
        return Network(module, self.space)

    def state(self) -> State:
        return weights_of(self.adapter)


class AdapterInducer:
    def __init__(self, **settings: Any) -> None:
        self.settings = AdapterSettings(**settings)

    def fit(self, space: Space, models: Sequence[Model], data: Levels, seed: int) -> Outcome[Adapt]:
        rng, network = stream("adapter", seed), deepcopy(models[-1].module).train()
        fits = {level: _fits(model) for level, model in enumerate(models, start=1)}
        with seeded_torch(rng):
            successor = self._untrained(space, models)
        training = AdapterTraining(
            successor.adapter, network, readout_for(space), fits, data, rng, self.settings
        )
        train(training, self.settings.steps, "adapter")

        risks = {
            level: _risk(successor.apply(below, 1), data[level])
            for level, below in enumerate(models[:-1], start=2)
        }
        worst = max(risks, key=risks.__getitem__)
        failed = risks[worst] > TOLERANCE
        reason = (
            f"adapted from the level below, level {worst}'s training risk is {risks[worst]:.3f}"
        )
        return Outcome(
            successor,
            failed_stage="successor" if failed else None,
            reason=reason if failed else None,
            report={"training_risk": risks, "cosines": [_cosine(*two) for two in pairwise(models)]},
            curves={"loss": curve(training.losses, range(1, self.settings.steps + 1))},
        )

    def load(self, space: Space, state: State, models: Sequence[Model]) -> Adapt:
        successor = self._untrained(space, models)
        load_weights(successor.adapter, state)
        return successor

    def _untrained(self, space: Space, models: Sequence[Model]) -> Adapt:
        like = models[-1].module.state_dict()
        return Adapt(Adapter(like, self.settings.rank, self.settings.adaptive), space, len(models))


def _fits(model: Model) -> list[Weights]:
    states = [*model.snapshots, weights_of(model.module)]
    return [{name: torch.tensor(array) for name, array in state.items()} for state in states]


def _risk(model: Model, data: Batch) -> float:
    return float(wrong_examples(model(data.inputs), data.targets).mean())


def _cosine(one: Model, other: Model) -> float:
    """How alike the weights of two levels are. An adapter needs them close."""
    a, b = (parameters_to_vector(model.module.parameters()).detach() for model in (one, other))
    return round(float(torch.cosine_similarity(a, b, dim=0).nan_to_num()), 4)
