"""A replica: one of the networks that train side by side, with its data, stream and history."""

import math
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from peanobench.data import State
from peanobench.method import Outcome
from peanobench.models.readout import SURE
from peanobench.training.data import Drawn, Sampler, TrainRequest, stream_for
from peanobench.training.epochs import epoch_length
from peanobench.training.loop import loss_curve
from peanobench.training.monitor import LOSS, RATE, VALIDATION_RISK, monitor_of
from peanobench.training.network import (
    Network,
    device_of,
    errors_by_part,
    load_weights,
    seeded_torch,
    weights_of,
)
from peanobench.training.objective import RunningObjective
from peanobench.training.optimizers import learning_rates

Snapshot = tuple[int, Tensor]
"""A step, and the weights after it as one vector."""

# How many of the latest promising weights are kept, in case the last ones do not fit.
CANDIDATES = 10


class Replica:
    """A backend makes its updates. This decides when it stops, and which weights it keeps."""

    def __init__(
        self, build: Callable[[], nn.Module], request: TrainRequest, sampler: Sampler | None = None
    ) -> None:
        self._rng = stream_for("base model", request)
        self.request, self.sampler = request, sampler or Sampler(request)
        self.objective = RunningObjective.of(request)
        with seeded_torch(self._rng):
            self.module = build().eval()
        named = self.module.named_parameters()
        self.trainable = {name: each for name, each in named if each.requires_grad}
        if request.start is not None:
            load_weights(self.module, request.start)
        self.steps: list[int] = []
        self.losses: list[float] = []
        self._wanted_snapshots = request.options.snapshots
        self.promising: deque[Snapshot] = deque(maxlen=CANDIDATES + self._wanted_snapshots)
        self.kept_step, self.errors = 0, len(self.sampler)
        self.last_finite: Snapshot = 0, self._vector()
        monitor = monitor_of(request)
        self._log = monitor.begin(request) if monitor.wants_curves else None

    def draw(self, *size: int) -> Drawn:
        """Draw the next examples. They are the same whatever axes `size` lays them along."""
        return self.sampler.draw(self._rng, *size)

    def review(self, step: int, loss: float, worst_loss: float, weights: Tensor) -> bool:
        """Take note of the updates up to `step`. Returns whether training has ended."""
        before = self.steps[-1] if self.steps else 0
        ended = self._ends(step, loss, worst_loss, weights)
        if self._log is not None:
            config = self.request.config
            (rate,) = learning_rates(config, config.max_steps, step - 1, 1)
            metrics = {LOSS: self.losses[-1], RATE: rate}
            epoch = epoch_length(config.epoch_steps, len(self.sampler), config.batch_size)
            if ended or step // epoch > before // epoch:
                if not ended:
                    self._adopt((step, weights))
                if (risk := self._log.validate(step, self._network)) is not None:
                    metrics[VALIDATION_RISK] = risk
            self._log.write(step, metrics)
        return ended

    def _ends(self, step: int, loss: float, worst_loss: float, weights: Tensor) -> bool:
        config, snapshot = self.request.config, (step, weights)
        diverged = not (math.isfinite(loss) and np.isfinite(weights.numpy()).all())
        self.steps.append(step)
        self.losses.append(math.nan if diverged else loss)
        if not diverged:
            self.last_finite = snapshot
        if diverged or step == config.max_steps:
            self.finish(self.last_finite)
            return True
        # Checking the whole training set is dear, so wait for updates without a mistake.
        if worst_loss >= SURE:
            return False
        if not config.early_stop or self._fits(snapshot):
            self.promising.append(snapshot)
        if done := config.early_stop and len(self.promising) > self._wanted_snapshots:
            self.errors = 0
        return done

    def finish(self, last: Snapshot) -> None:
        """Keep the latest weights that fit, or else the last: a fit comes and goes in training."""
        self._adopt(last)
        self.errors = sum(self._errors())
        # A `forward` may have changed the weights, as one that clamps them does.
        last = self.kept_step, self._vector()
        if self.errors and any(map(self._fits, reversed(self.promising))):
            self.errors = 0
        else:
            self._adopt(last)

    def outcome(self) -> Outcome[State]:
        examples, steps = len(self.sampler), self.steps[-1]
        return Outcome(
            weights_of(self.module),
            failed_stage="base_model" if self.errors else None,
            reason=unfitted(self.errors, examples, steps),
            report={
                "steps": steps,
                "kept_step": self.kept_step,
                "examples": examples,
                "errors": self.errors,
                "parameters": sum(each.numel() for each in self.module.parameters()),
                **({} if self.objective is None else self.objective.objective.report()),
            },
            steps=steps,
            curves={"loss": loss_curve(self.losses, self.steps)},
            snapshots=self._snapshots(),
        )

    def progress(self) -> State:
        """Copy all that training has changed, for a checkpoint."""
        snapshots = self.last_finite, *self.promising
        return {
            "rng": self._rng.bit_generator.state,
            "objective": self.objective and self.objective.state(),
            "weights": weights_of(self.module),
            "history": [np.array(self.steps), np.array(self.losses)],
            "kept": [self.kept_step, self.errors],
            "snapshots": [[step, weights.numpy().copy()] for step, weights in snapshots],
        }

    def resume(self, progress: State) -> None:
        self._rng.bit_generator.state = progress["rng"]
        if self.objective is not None:
            self.objective.restore(progress["objective"])
        load_weights(self.module, progress["weights"])
        self.steps, self.losses = (each.tolist() for each in progress["history"])
        self.kept_step, self.errors = progress["kept"]
        self.last_finite, *promising = (
            (step, torch.tensor(weights)) for step, weights in progress["snapshots"]
        )
        self.promising.extend(promising)

    def _snapshots(self) -> list[State]:
        """The latest weights that fit, before those that were kept."""
        if not self._wanted_snapshots:
            return []
        kept = self.kept_step, self._vector()
        earlier = [snapshot for snapshot in self.promising if snapshot[0] < self.kept_step]
        fits = [weights_of(self.module) for snapshot in earlier if self._fits(snapshot)]
        self._adopt(kept)
        return fits[-self._wanted_snapshots :]

    def _fits(self, snapshot: Snapshot) -> bool:
        """Put these weights in `module`, and tell whether they get every training example right."""
        self._adopt(snapshot)
        return not any(self._errors())

    def _adopt(self, snapshot: Snapshot) -> None:
        self.kept_step, weights = snapshot
        vector_to_parameters(weights.to(device_of(self.module)), self.trainable.values())

    def _errors(self) -> Iterator[int]:
        # The highest level goes first, as the likeliest to have an error.
        for level, examples, counts in self.sampler.distinct():
            yield from errors_by_part(self._network(level), examples, counts)

    def _network(self, level: int) -> Network[nn.Module]:
        space, conditioning = self.request.learner.space, self.request.options.conditioning
        return Network(self.module, space, conditioning, level)

    def _vector(self) -> Tensor:
        return parameters_to_vector(self.trainable.values()).detach().cpu()


def unfitted(errors: int, examples: int, steps: int) -> str | None:
    """Say why a training fell short, if it has any errors."""
    reason = f"{errors:,} of {examples:,} training examples are wrong at step {steps:,}"
    return reason if errors else None
