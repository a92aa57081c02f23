"""An ordinary LightningModule as a method: one seed at a time, on all the levels pooled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.model_helpers import is_overridden
from torch import nn

from peanobench.data import Hypothesis, Levels, State
from peanobench.method import Learner, Method, Outcome, cache_by_state
from peanobench.training.data import TrainRequest
from peanobench.training.module import fit_module
from peanobench.training.network import Network, load_weights
from peanobench.training.optimizers import for_lightning
from peanobench.training.restarts import best_attempt, training_loss
from peanobench.utils import stream


@dataclass
class LightningMethod(Method):
    """`make` builds the LightningModule round the configured model's network.

    A module without `configure_optimizers` gets the optimiser and the clipping of the config.
    """

    make: Callable[[nn.Module], LightningModule]
    has_optimizer: bool = True

    def fit(self, data: Levels, learner: Learner) -> State:
        config, depth = learner.train_config, max(data)
        clip_norm = None if self.has_optimizer else config.clip_norm

        def attempt(number: int) -> Outcome[State]:
            rng = stream("own module", learner.seed, *(("attempt", number) if number else ()))
            make = partial(self._module, learner, depth)
            outcome = fit_module(make, TrainRequest(learner, data), rng, clip_norm)
            return replace(outcome, value={"depth": depth, "weights": outcome.value})

        def loss_of(outcome: Outcome[State]) -> float:
            network = self._network(outcome.value, learner)
            return training_loss((network, batch) for batch in data.values())

        attempts = list(map(attempt, range(config.restarts)))
        best = best_attempt(attempts, lambda at: loss_of(attempts[at]))
        learner.report_outcome(best, own_steps=best.steps)
        return best.value

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return self._network(state, learner)

    def _module(self, learner: Learner, depth: int) -> LightningModule:
        module, config = self.make(learner.untrained(level=depth)), learner.train_config
        if not is_overridden("configure_optimizers", module):
            given = list(module.parameters()), config, config.max_steps
            vars(module)["configure_optimizers"] = partial(for_lightning, *given)
        return module

    @cache_by_state
    def _network(self, state: State, learner: Learner) -> Network[Any]:
        module = self.make(learner.untrained(level=state["depth"]))
        load_weights(module, state["weights"])
        return Network(module, learner.space)
