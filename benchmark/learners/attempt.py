"""Training blocks in short attempts: one that has not fitted soon seldom fits later."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.core.data import Batch, Floats, Ints
from peanobench.core.protocols import Hypothesis, Outcome, State
from peanobench.learners.checkpoints import Stepwise
from peanobench.learners.network import errors_by_part, seeded_torch, weights_of
from peanobench.learners.settings import Attempts
from peanobench.learners.trainer import curve, train
from peanobench.models.blocks import Block, BlockStack
from peanobench.models.readout import mean_loss, readout_for

# The steps between checks of the whole training set, in an attempt that is longer than this.
CHECK_EVERY = 300


class Attempt(Stepwise):
    """Trains `pupil`. The blocks' noise rises from none to all in the first half of an attempt.

    A `new_head` first learns alone. Otherwise it takes the blocks' output for a bias, and drives it
    to a constant from which there is no gradient back.
    """

    def __init__(
        self,
        pupil: nn.Module,
        settings: Attempts,
        rng: np.random.Generator,
        new_head: nn.Module | None = None,
    ) -> None:
        super().__init__(rng)
        self.pupil, self.settings, self.new_head = pupil, settings, new_head
        self.noise = 0.0

    @abstractmethod
    def loss(self) -> Tensor:
        """Of one batch, newly drawn."""

    @abstractmethod
    def trials(self) -> Iterable[tuple[Hypothesis, Batch]]:
        """The networks that must be right for it to have fitted, each with its examples."""

    def report(self) -> dict[str, Any]:
        """Diagnostics of its own."""
        return {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(self.pupil.parameters(), lr=rate, weight_decay=decay, fused=True)

    def training_step(self, step: int) -> Tensor:
        self.noise = min(1.0, 2 * len(self.losses) / self.settings.attempt_steps)
        loss = self.loss()
        self.losses.append(loss.item())
        return loss

    def on_train_batch_start(self, step: int, index: int) -> int | None:
        """Lightning ends the training at -1."""
        if step == 1 or (step - 1) % CHECK_EVERY:
            return None
        diverged = not math.isfinite(self.losses[-1])
        return -1 if diverged or (self.settings.early_stop and not any(self._wrong())) else None

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.new_head is not None and len(self.losses) <= self.settings.head_steps:
            for parameter in set(self.pupil.parameters()) - set(self.new_head.parameters()):
                parameter.grad = None
        nn.utils.clip_grad_norm_(self.pupil.parameters(), self.settings.clip_norm)

    def draw(self, data: Batch) -> tuple[Tensor, Tensor]:
        picks = self.rng.integers(len(data), size=self.settings.batch_size)
        return self.tensor(data.inputs[picks]), self.tensor(data.targets[picks])

    def tensor(self, array: Ints | Floats) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def label_loss(self, below: BlockStack, blocks: Iterable[Block], data: Batch) -> Tensor:
        """Of `blocks`, put between the blocks of `below`, which get no gradient, and its head."""
        inputs, targets = self.draw(data)
        scene, state = below.final_state(inputs)
        for block in blocks:
            state = block(scene, state, self.noise)
        scores = below.scores(inputs, scene, state).movedim(-1, 1)
        return mean_loss(readout_for(below.space), scores, targets)

    def errors(self) -> tuple[int, int]:
        """How many examples of the trials are wrong, and of how many."""
        return sum(self._wrong()), sum(len(batch) for _, batch in self.trials())

    def _wrong(self) -> Iterator[int]:
        """The last trial goes first, as the likeliest to fail."""
        for model, batch in reversed(list(self.trials())):
            yield from errors_by_part(model, batch)


def until_fitted(
    new_attempt: Callable[[], Attempt], settings: Attempts, rng: np.random.Generator, stage: str
) -> Outcome[State]:
    """The pupil's weights after the attempt with the fewest errors; of equals, the last."""
    losses: list[float] = []
    attempts, fewest, errors = 0, np.inf, np.inf
    with seeded_torch(rng):
        while not attempts or (
            len(losses) < settings.max_steps and (errors or not settings.early_stop)
        ):
            if errors:
                attempt, attempts = new_attempt(), attempts + 1
            if steps := min(settings.attempt_steps, settings.max_steps - len(losses)):
                before = len(attempt.losses)
                title = stage.replace("_", " ")
                train(attempt.train(), steps, title, device=settings.device)
                losses += attempt.losses[before:]
            errors, examples = attempt.errors()
            if errors <= fewest:
                fewest, weights, kept_step = errors, weights_of(attempt.pupil), len(losses)
                report = attempt.report()
    reason = f"{fewest:,} of {examples:,} training examples are wrong at step {len(losses):,}"
    return Outcome(
        weights,
        failed_stage=stage if fewest else None,
        reason=reason if fewest else None,
        report={
            "steps": len(losses),
            "kept_step": kept_step,
            "attempts": attempts,
            "examples": examples,
            "errors": fewest,
            "parameters": sum(array.size for array in weights.values()),
            **report,
        },
        steps=len(losses),
        curves={"loss": curve(losses, range(1, len(losses) + 1))} if losses else {},
    )
