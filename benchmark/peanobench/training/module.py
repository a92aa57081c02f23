"""Fitting a LightningModule to a request's examples: a user's own, or ours round a base model."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from peanobench.data import PAD, State, subset, wrong_examples
from peanobench.method import Outcome
from peanobench.models.readout import readout_for
from peanobench.training.data import Examples, Sampler, TrainRequest, examples_of
from peanobench.training.epochs import epoch_length, run_epochs
from peanobench.training.loop import ResumableModule, loss_curve
from peanobench.training.monitor import monitor_of
from peanobench.training.network import (
    Network,
    device_for,
    errors_by_part,
    load_weights,
    seeded_torch,
    weights_of,
)
from peanobench.training.objective import RunningObjective
from peanobench.training.optimizers import for_lightning
from peanobench.training.replica import unfitted

CHECK_EVERY = 50
FIRST_CHECK_EXAMPLES = 200


class NetworkModule(ResumableModule):
    """What the backends compute, as an ordinary LightningModule that any callback can work on."""

    def __init__(self, network: nn.Module, request: TrainRequest) -> None:
        super().__init__()
        self.network, self.readout = network, readout_for(request.learner.space)
        self.options, self.config = request.options, request.config
        self.objective = RunningObjective.of(request)

    def forward(self, inputs: Tensor, conditioning: Tensor | None = None) -> Tensor:
        logits: Tensor = self.network(inputs, conditioning)
        return logits

    def training_step(self, batch: Examples) -> Tensor:
        losses = self._losses(batch)
        loss = losses.mean()
        if self.objective is not None:
            given = losses.detach().cpu().double().numpy(), batch.levels.cpu().numpy()
            weighted = (losses * self._tensor(self.objective(*given).astype(np.float32))).mean()
            # The gradient is the objective's, and the value that is logged is the plain loss.
            loss = loss.detach() + (weighted - weighted.detach())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if (penalty := self.options.penalty) is None:
            return
        for name, weights in self.network.named_parameters():
            if weights.grad is not None and name in penalty.center:
                distance = weights.detach() - self._tensor(penalty.center[name])
                weights.grad += self._tensor(penalty.importance[name]) * distance

    def validation_step(self, batch: Examples) -> None:
        self.log("val/loss", self._losses(batch).mean(), batch_size=len(batch.levels))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return for_lightning(self.parameters(), self.config, self.config.max_steps)

    def progress(self, steps: int) -> State:
        return {"objective": self.objective and self.objective.state()}

    def resume(self, progress: State) -> None:
        if self.objective is not None:
            self.objective.restore(progress["objective"])

    def _losses(self, batch: Examples) -> Tensor:
        """Give each example's mean loss over its scored positions."""
        inputs, targets, levels = batch
        conditioning = None
        if (extra := self.options.conditioning) is not None:
            conditioning = self._tensor(extra(inputs.cpu().numpy(), levels.cpu().numpy()))
        losses = self.readout.losses(self(inputs, conditioning).movedim(-1, 1), targets)
        scored = (targets != PAD).reshape(len(targets), -1).sum(dim=1).clamp(min=1)
        return losses.reshape(len(targets), -1).sum(dim=1) / scored

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def fit_module(
    make: Callable[[], LightningModule],
    request: TrainRequest,
    rng: np.random.Generator,
    clip_norm: float | None,
) -> Outcome[State]:
    """Make a module, with torch seeded from `rng`, and train it until it fits or is stopped.

    Returns:
        Its `state_dict` at the end, as callbacks have left it, or the last that was finite.
    """
    config, sampler = request.config, Sampler(request, conditioned=False)
    space, conditioning = request.learner.space, request.options.conditioning

    def network(level: int) -> Network[Any]:
        return Network(module, space, conditioning, level)

    with seeded_torch(rng):
        module = make().train()
        stop = StopWhenFitted(weights_of(module), _fit_check(request, network), request)
        run_epochs(
            module,
            lambda _: examples_of(*sampler.draw(rng, config.batch_size)[:3]),
            monitor_of(request).begin(request),
            network,
            steps=config.max_steps,
            epoch_steps=epoch_length(config.epoch_steps, len(sampler), config.batch_size),
            device=device_for(config.accelerator),
            clip_norm=clip_norm,
            callbacks=[stop],
        )
        if stop.diverged:
            load_weights(module, stop.last_finite)
        weights, data = weights_of(module), request.data
        errors = sum(sum(errors_by_part(network(level), data[level])) for level in data)
    report = {"steps": stop.steps, "examples": len(sampler), "errors": errors}
    if isinstance(module, NetworkModule):
        report["parameters"] = sum(each.numel() for each in module.parameters())
        report |= module.objective.objective.report() if module.objective else {}
    return Outcome(
        weights,
        failed_stage="base_model" if errors else None,
        reason=unfitted(errors, len(sampler), stop.steps),
        report=report,
        steps=stop.steps,
        curves={"loss": loss_curve(stop.losses)} if stop.losses else {},
        snapshots=[each for step, each in stop.fits if step < stop.steps][-stop.snapshots :],
    )


def _fit_check(request: TrainRequest, network: Callable[[int], Network[Any]]) -> Callable[[], bool]:
    # Checking the whole training set is dear, so a few examples go first.
    few = max(1, FIRST_CHECK_EXAMPLES // len(request.data))
    sets = [
        (level, subset(batch, np.linspace(0, len(batch) - 1, few).astype(int)))
        for level, batch in request.data.items()
    ]
    sets += request.data.items()

    def fits() -> bool:
        wrong = (wrong_examples(network(k)(each.inputs), each.targets).any() for k, each in sets)
        return not any(wrong)

    return fits


class StopWhenFitted(Callback):
    """Notes the loss, and stops once that is not finite or no training example is wrong."""

    def __init__(self, weights: State, fits: Callable[[], bool], request: TrainRequest) -> None:
        self.last_finite, self._fits = weights, fits
        self._early_stop = request.config.early_stop
        self.snapshots, self.fits = request.options.snapshots, list[tuple[int, State]]()
        self.steps, self.losses = 0, list[float]()

    @property
    def diverged(self) -> bool:
        return not all(map(math.isfinite, self.losses[-1:]))

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        self.steps += 1
        if outputs and "loss" in outputs:
            self.losses.append(float(outputs["loss"]))
        if self.diverged:
            trainer.should_stop = True
        elif self.steps % CHECK_EVERY == 0:
            if all(each.isfinite().all() for each in module.parameters()):
                self.last_finite = weights_of(module)
            if self._early_stop or self.snapshots:
                if self._fits():
                    self.fits = [*self.fits, (self.steps, self.last_finite)][-self.snapshots - 1 :]
                module.train()
            trainer.should_stop |= self._early_stop and len(self.fits) > self.snapshots
