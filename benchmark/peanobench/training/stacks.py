"""Training a whole stack of blocks as a base model, in torch or in the kernel."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
import torch
from torch import Tensor

from peanobench.data import PAD, Batch, Hypothesis, State
from peanobench.models.blocks import BlockStack
from peanobench.models.readout import readout_for
from peanobench.training.data import Drawn, Sampler, TrainRequest
from peanobench.training.loop import CHUNK, run_steps
from peanobench.training.monitor import RATE
from peanobench.training.network import Network
from peanobench.training.objective import RunningObjective
from peanobench.training.optimizers import learning_rates
from peanobench.training.restarts import Restart, RestartConfig

DRAWN_SYMBOLS = 2**18


class StackRestart(Restart):
    """Trains the stack in torch, with all of a request's options."""

    def __init__(
        self,
        stack: BlockStack,
        request: TrainRequest,
        sampler: Sampler,
        config: RestartConfig,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(stack, config, rng, stack.head if request.start is None else None)
        self.stack, self.request, self.sampler = stack, request, sampler
        self.objective = RunningObjective.of(request)

    def loss(self) -> Tensor:
        """The mean over all scored positions of the batch."""
        drawn = self.sampler.draw(self.rng, self.config.batch_size)
        inputs, targets = self._tensor(drawn.inputs), self._tensor(drawn.targets)
        conditioning = None if drawn.conditioning is None else self._tensor(drawn.conditioning)
        logits = self.stack.training_logits(inputs, conditioning, self.noise).movedim(-1, 1)
        losses = readout_for(self.stack.space).losses(logits, targets)
        scored = (targets != PAD).sum().clamp(min=1)
        if self.objective is not None:
            by_example = losses.detach().sum(dim=(1, 2)) * len(losses) / scored
            weights = self.objective(by_example.cpu().double().numpy(), drawn.levels)
            losses = losses * self._tensor(weights.astype(np.float32))[:, None, None]
        return losses.sum() / scored

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if (penalty := self.request.options.penalty) is not None:
            for name, weights in self.stack.named_parameters():
                if weights.grad is not None and name in penalty.center:
                    distance = weights.detach() - self._tensor(penalty.center[name])
                    weights.grad += self._tensor(penalty.importance[name]) * distance
        super().on_before_optimizer_step(optimizer)

    def checks(self) -> Iterable[tuple[Hypothesis, Batch]]:
        return [(self.hypothesis(level), batch) for level, batch in self.request.data.items()]

    def hypothesis(self, level: int) -> Hypothesis:
        return Network(self.stack, self.stack.space, self.request.options.conditioning, level)

    def report(self) -> dict[str, Any]:
        return {} if self.objective is None else self.objective.objective.report()

    def progress(self, steps: int) -> State:
        return super().progress(steps) | {"objective": self.objective and self.objective.state()}

    def resume(self, progress: State) -> None:
        super().resume(progress)
        if self.objective is not None:
            self.objective.restore(progress["objective"])


class KernelRestart(StackRestart):
    """The same, but the kernel makes each update. So it has no optimiser for a callback to use."""

    def __init__(self, stack: Any, *given: Any) -> None:
        # Numba is slow to import.
        from peanobench.training.backends.compiled_stacks import StackUpdates

        super().__init__(stack, *given)
        self.automatic_optimization, config = False, self.config
        # The updates in one of Lightning's steps, and the number of the last.
        self._chunk, self._last = 1, config.max_steps
        settings = config.learning_rate, config.weight_decay, config.clip_norm, config.optimizer
        self.updates = StackUpdates(stack, self.request.options.penalty, *settings)

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, step: int) -> Any:
        """Make the updates from the number `step` on."""
        config, updates = self.config, min(self._chunk, self._last + 1 - step)
        # A restart that has fitted may be run again, and `step` then counts from 1 again.
        earlier = len(self.losses) + 1 - step
        head_alone = 0 if self.new_head is None else max(0, config.head_steps - earlier)
        schedule = min(config.attempt_steps, config.max_steps)
        rates = learning_rates(config, schedule, step - 1, updates)
        for number, (rate, drawn) in enumerate(
            zip(rates, self._batches(updates), strict=True), step
        ):
            self.losses.append(self.updates.backward(drawn, self._noise(), self.objective))
            self.updates.step(max(0, number - head_alone), number, rate)
        return {"loss": torch.tensor(self.losses[-1]), RATE: rates[-1]}

    def progress(self, steps: int) -> State:
        return super().progress(min(steps * self._chunk, self._last))

    def _batches(self, count: int) -> Iterator[Drawn]:
        """Draw several at once, since a conditioning may cost much for each call."""
        size = self.config.batch_size
        most = max(1, DRAWN_SYMBOLS // (size * self.sampler.data.inputs[0].size))
        for first in range(0, count, most):
            *parts, extra = self.sampler.draw(self.rng, min(most, count - first), size)
            yield from map(Drawn, *parts, repeat(None) if extra is None else extra)

    def _run_unwatched(self, steps: int, title: str, device: str) -> None:
        self._chunk, self._last, chunks = CHUNK, steps, math.ceil(steps / CHUNK)
        run_steps(self, chunks, title, device, batch_of=lambda n: (n - 1) * CHUNK + 1, unit="chunk")
