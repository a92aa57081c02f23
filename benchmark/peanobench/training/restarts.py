"""Training more than once, and keeping the best.

`train.restarts` repeats the whole training of any base model. Blocks also start again within one
training, since a start that has not fitted soon seldom fits later.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn

from peanobench.config.schema import BlockTrainConfig, TrainConfig
from peanobench.data import PAD, Batch, Floats, Hypothesis, Ints, State
from peanobench.errors import BadInput
from peanobench.method import Outcome
from peanobench.models.blocks import Block, BlockStack
from peanobench.models.readout import readout_for
from peanobench.training.data import TrainRequest
from peanobench.training.epochs import epoch_length, run_epochs
from peanobench.training.loop import StepwiseModule, loss_curve, run_steps
from peanobench.training.monitor import monitor_of
from peanobench.training.network import (
    CPU,
    PASS_EXAMPLES,
    Network,
    device_for,
    errors_by_part,
    seeded_torch,
    weights_of,
)
from peanobench.training.optimizers import for_lightning
from peanobench.training.replica import unfitted

# The steps between checks of the whole training set, in a restart that is longer than this.
CHECK_EVERY = 300


def best_attempt(
    attempts: Sequence[Outcome[State]], loss_of: Callable[[int], float]
) -> Outcome[State]:
    """Keep the attempt with the fewest training errors, and then the lowest training loss.

    The steps of all of them are counted. A loss is dear, so `loss_of` is asked only for the places
    of those with the fewest errors.
    """
    if len(attempts) == 1:
        return attempts[0]
    counts = [each.report["errors"] for each in attempts]
    fewest = min(counts)
    ranks = [(n, loss_of(at) if n == fewest else math.inf) for at, n in enumerate(counts)]
    best, steps = ranks.index(min(ranks)), sum(each.steps for each in attempts)
    tried = [
        {"steps": each.steps, "errors": errors, "loss": loss if math.isfinite(loss) else None}
        for each, (errors, loss) in zip(attempts, ranks, strict=True)
    ]
    report = attempts[best].report | {"steps": steps, "restarts": tried, "kept_restart": best + 1}
    return replace(attempts[best], steps=steps, report=report)


def training_loss(checks: Iterable[tuple[Hypothesis, Batch]]) -> float:
    """Give the networks' mean loss at the scored positions of their examples."""
    total, scored = 0.0, 0
    for network, batch in checks:
        if not isinstance(network, Network):
            continue
        for first in range(0, len(batch), PASS_EXAMPLES):
            part = slice(first, first + PASS_EXAMPLES)
            logits, targets = network.logits(batch.inputs[part]), batch.targets[part]
            given = torch.from_numpy(logits).movedim(-1, 1), torch.tensor(targets)
            total += float(network.readout.losses(*given).sum())
            scored += int(np.count_nonzero(targets != PAD))
    return total / max(1, scored) if math.isfinite(total) else math.inf


@dataclass(frozen=True, kw_only=True)
class RestartConfig:
    """The budget and optimiser of `train_until_fitted`. The names are those of the `train` keys.

    `max_steps` is spent in restarts of `attempt_steps` each. In the first `head_steps` of each, a
    new head learns alone. The warm-up and the schedule begin anew in each. All of that is done
    `restarts` times.
    """

    max_steps: int
    attempt_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    clip_norm: float
    head_steps: int = 0
    early_stop: bool = True
    accelerator: str = CPU
    optimizer: str = "adamw"
    schedule: str = "constant"
    warmup_steps: int = 0
    restarts: int = 1
    epoch_steps: int | None = None

    @classmethod
    def of(cls, config: TrainConfig) -> Self:
        """Take them from `learner.train_config`, for a model of the family `blocks`."""
        if not isinstance(config, BlockTrainConfig):
            raise BadInput(
                "a model of blocks needs 'override /family@_global_.family: blocks' "
                "in the defaults of its YAML file"
            )
        return cls(**{each.name: getattr(config, each.name) for each in fields(cls)})


class Restart(StepwiseModule):
    """One try at training blocks. Write `loss` and `checks`.

    The blocks' noise rises from none to all in the first half of the try.

    Args:
        model: What is trained.
        config: The budget and the optimiser's settings.
        rng: The generator for batches.
        new_head: A part of `model` that learns alone at first. Otherwise it takes the blocks'
            output for a bias, and drives it to a constant from which there is no gradient back.
    """

    def __init__(
        self,
        model: nn.Module,
        config: RestartConfig,
        rng: np.random.Generator,
        new_head: nn.Module | None = None,
    ) -> None:
        super().__init__(rng)
        self.model, self.config, self.new_head = model, config, new_head
        self.noise = 0.0

    @abstractmethod
    def loss(self) -> Tensor:
        """Draw one batch, and compute its loss."""

    @abstractmethod
    def checks(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """Give the networks that must be right for it to have fitted, each with its examples."""

    def hypothesis(self, level: int) -> Hypothesis:
        """Give the network to validate at `level`. By default it is the last of `checks`."""
        return list(self.checks())[-1][0]

    def report(self) -> dict[str, Any]:
        """Give diagnostics for the record."""
        return {}

    def draw(self, data: Batch) -> tuple[Tensor, Tensor]:
        """Draw the inputs and targets of one batch."""
        picks = self.rng.integers(len(data), size=self.config.batch_size)
        return self._tensor(data.inputs[picks]), self._tensor(data.targets[picks])

    def label_loss(self, below: BlockStack, blocks: Iterable[Block], data: Batch) -> Tensor:
        """Compute the loss on a batch, with `blocks` put between `below`'s blocks and its head.

        The blocks of `below` get no gradient.
        """
        inputs, targets = self.draw(data)
        encoded, state = below.final_state(inputs)
        for block in blocks:
            state = block(encoded, state, self.noise)
        logits = below.head_logits(inputs, encoded, state).movedim(-1, 1)
        return readout_for(below.space).mean_loss(logits, targets)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        steps = min(self.config.attempt_steps, self.config.max_steps)
        return for_lightning(self.model.parameters(), self.config, steps)

    def training_step(self, step: int) -> Tensor:
        self.noise = self._noise()
        loss = self.loss()
        self.losses.append(loss.item())
        return loss

    def on_train_batch_start(self, step: int, index: int) -> int | None:
        if step == 1 or (step - 1) % CHECK_EVERY:
            return None
        diverged = not math.isfinite(self.losses[-1])
        if not (diverged or (self.config.early_stop and not any(self.errors()))):
            return None
        self.trainer.should_stop = True
        # At -1, Lightning leaves out this step too.
        return -1

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.new_head is not None and len(self.losses) <= self.config.head_steps:
            for parameter in set(self.model.parameters()) - set(self.new_head.parameters()):
                parameter.grad = None
        nn.utils.clip_grad_norm_(self.model.parameters(), self.config.clip_norm)

    def errors(self) -> Iterator[int]:
        """Count the wrong examples of `checks`, in parts. The last is likeliest to have any."""
        for model, batch in reversed(list(self.checks())):
            yield from errors_by_part(model, batch)

    def _run_unwatched(self, steps: int, title: str, device: str) -> None:
        run_steps(self, steps, title, device)

    def _noise(self) -> float:
        return min(1.0, 2 * len(self.losses) / self.config.attempt_steps)

    def _tensor(self, array: Ints | Floats) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def train_until_fitted(
    new_restart: Callable[[], Restart],
    config: RestartConfig,
    rng: np.random.Generator,
    stage: str,
    request: TrainRequest | None = None,
) -> Outcome[State]:
    """Train one restart after another, until one fits or the steps are spent.

    Args:
        new_restart: Makes a `Restart` with new weights. Torch is seeded for it.
        config: The budget.
        rng: Seeds torch.
        stage: The `failed_stage` if none fits.
        request: The learner and the data, if this is a base model. The user's callbacks and
            loggers then watch it.

    Returns:
        The weights of the restart with the fewest errors; of equals, the last.
    """
    attempts = [_attempt(new_restart, config, rng, stage, request) for _ in range(config.restarts)]
    outcomes, losses = zip(*attempts, strict=True)
    return best_attempt(outcomes, losses.__getitem__)


def _attempt(
    new_restart: Callable[[], Restart],
    config: RestartConfig,
    rng: np.random.Generator,
    stage: str,
    request: TrainRequest | None,
) -> tuple[Outcome[State], float]:
    """Spend the steps once. Also returns the training loss, if attempts are to be compared."""
    losses: list[float] = []
    restarts, fewest, errors = 0, math.inf, math.inf
    with seeded_torch(rng):
        while not restarts or (
            len(losses) < config.max_steps and (errors or not config.early_stop)
        ):
            if errors:
                restart, restarts = new_restart(), restarts + 1
            if steps := min(config.attempt_steps, config.max_steps - len(losses)):
                before = len(restart.losses)
                _run(restart.train(), steps, stage.replace("_", " "), request)
                losses += restart.losses[before:]
            if (errors := sum(restart.errors())) <= fewest:
                fewest, weights, kept_step = errors, weights_of(restart.model), len(losses)
                report = restart.report()
                loss = training_loss(restart.checks()) if config.restarts > 1 else math.nan
        examples = sum(len(batch) for _, batch in restart.checks())
    outcome = Outcome(
        weights,
        failed_stage=stage if fewest else None,
        reason=unfitted(int(fewest), examples, len(losses)),
        report={
            "steps": len(losses),
            "kept_step": kept_step,
            "attempts": restarts,
            "examples": examples,
            "errors": fewest,
            "parameters": sum(array.size for array in weights.values()),
            **report,
        },
        steps=len(losses),
        curves={"loss": loss_curve(losses)} if losses else {},
    )
    return outcome, loss


def _run(restart: Restart, steps: int, title: str, request: TrainRequest | None) -> None:
    """Both loops give the same weights, and the one without epochs is quicker."""
    config, monitor = restart.config, request and monitor_of(request)
    device = device_for(config.accelerator)
    if not (request and monitor and (monitor.callbacks or monitor.wants_curves)):
        restart._run_unwatched(steps, title, device)
        return
    examples = sum(map(len, request.data.values()))
    length = epoch_length(config.epoch_steps, examples, config.batch_size)
    log, model_at = monitor.begin(request), restart.hypothesis
    run_epochs(restart, int, log, model_at, steps=steps, epoch_steps=length, device=device)
