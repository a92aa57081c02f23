"""An ordinary LightningModule as a method: one seed at a time, on all the levels pooled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor, nn

from peanobench.data import Batch, Hypothesis, Levels, Space, State, subset, wrong_examples
from peanobench.method import Learner, Method, Outcome, cache_by_state
from peanobench.training.data import Sampler, TrainRequest
from peanobench.training.loop import loss_curve, run_steps
from peanobench.training.network import Network, device_for, load_weights, seeded_torch, weights_of
from peanobench.training.replica import unfitted
from peanobench.utils import stream

CHECK_EVERY = 50
FIRST_CHECK_EXAMPLES = 200


class Examples(NamedTuple):
    """The batch that the module's `training_step` gets."""

    inputs: Tensor
    targets: Tensor
    levels: Tensor


@dataclass
class LightningMethod(Method):
    """`make` builds the LightningModule round the configured model's network."""

    make: Callable[[nn.Module], LightningModule]

    def fit(self, data: Levels, learner: Learner) -> State:
        rng, sampler = stream("own module", learner.seed), Sampler(TrainRequest(learner, data))
        config, depth = learner.train_config, max(data)

        def draw(_: int) -> Examples:
            drawn = sampler.draw(rng, config.batch_size)
            return Examples(*(torch.from_numpy(each).long() for each in drawn[:3]))

        with seeded_torch(rng):
            module = self.make(learner.untrained(level=depth)).train()
            stop = StopWhenFitted(learner.space, sampler.data, config.early_stop, module)
            device = device_for(config.accelerator)
            run_steps(module, config.max_steps, "training", device, batch_of=draw, callbacks=[stop])
        state = {
            "depth": depth,
            "weights": stop.last_finite if stop.diverged else weights_of(module),
        }
        outputs = self._network(state, learner)(sampler.data.inputs)
        errors = int(wrong_examples(outputs, sampler.data.targets).sum())
        outcome = Outcome(
            state,
            failed_stage="base_model" if errors else None,
            reason=unfitted(errors, len(sampler), stop.steps),
            report={"steps": stop.steps, "examples": len(sampler), "errors": errors},
            curves={"loss": loss_curve(stop.losses)} if stop.losses else {},
        )
        learner.report_outcome(outcome, own_steps=stop.steps)
        return state

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return self._network(state, learner)

    @cache_by_state
    def _network(self, state: State, learner: Learner) -> Hypothesis:
        module = self.make(learner.untrained(level=state["depth"]))
        load_weights(module, state["weights"])
        return Network(module, learner.space)


class StopWhenFitted(Callback):
    """Notes the loss, and stops once that is not finite or no training example is wrong."""

    def __init__(self, space: Space, data: Batch, early_stop: bool, module: nn.Module) -> None:
        self._space, self._early_stop, self.last_finite = space, early_stop, weights_of(module)
        # Checking the whole training set is dear, so a few examples go first.
        spread = np.linspace(0, len(data) - 1, FIRST_CHECK_EXAMPLES).astype(int)
        self._sets = subset(data, spread), data
        self.steps, self.losses = 0, list[float]()

    @property
    def diverged(self) -> bool:
        return not all(map(math.isfinite, self.losses[-1:]))

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self.steps += 1
        if outputs and "loss" in outputs:
            self.losses.append(float(outputs["loss"]))
        if self.diverged:
            trainer.should_stop = True
        elif self.steps % CHECK_EVERY == 0:
            if all(each.isfinite().all() for each in pl_module.parameters()):
                self.last_finite = weights_of(pl_module)
            trainer.should_stop |= self._early_stop and self._fits(pl_module)

    def _fits(self, module: LightningModule) -> bool:
        network = Network(module, self._space)
        wrong = (wrong_examples(network(each.inputs), each.targets).any() for each in self._sets)
        fits = not any(wrong)
        module.train()
        return fits
