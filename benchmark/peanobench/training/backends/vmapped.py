"""The backend that trains a group of any module's replicas in one pass, with `torch.func.vmap`.

How torch rounds a number can depend on the size of its tensor and on where in it the number lies.
So a group always has the same number of slots, however many are in use, and a replica's slot
follows from its own seed and attempt. Nothing that it computes then depends on its neighbours.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from peanobench.config.schema import TrainConfig
from peanobench.data import PAD
from peanobench.training.backends.base import (
    ChunkResult,
    TorchBackend,
    as_parameters,
    chunk_result,
    flushing_denormals,
)
from peanobench.training.backends.recording import Recording, replay, replayable
from peanobench.training.backends.vmap_rules import Batchable
from peanobench.training.data import Drawn
from peanobench.training.optimizers import learning_rates
from peanobench.training.replica import Replica


class VmappedBackend(TorchBackend):
    """For replicas whose weights and data have the same shapes, and whose slots all differ."""

    def __init__(self, replicas: Sequence[Replica], config: TrainConfig, size: int) -> None:
        self.slots = [slot_of(each, size) for each in replicas]
        by_slot = dict(zip(self.slots, replicas, strict=True))
        # An empty slot computes with a copy of the first replica, and gets no gradient.
        filled = [by_slot.get(slot, replicas[0]) for slot in range(size)]
        super().__init__(filled, config)
        self._networks = [each.module for each in filled]
        self._step: Step | None = None

    def update(self, active: Mapping[int, Replica], done: int, updates: int) -> list[ChunkResult]:
        replicas, slots = list(active.values()), [self.slots[row] for row in active]
        drawn = [each.draw(updates, self.config.batch_size) for each in replicas]
        sources = [slots.index(slot) if slot in slots else 0 for slot in range(len(self.weights))]
        parts = zip(*(_arrays(drawn[source]) for source in sources), strict=True)
        batches = [np.stack(each, axis=1) for each in parts]
        scored = torch.from_numpy(batches[0] != PAD)
        shares = self.shares(scored.view(*scored.shape[:3], -1), 3)[:, slots]
        step = self._step = self._step or self._record([each[0] for each in batches])
        objectives = {at: each.objective for at, each in enumerate(replicas) if each.objective}
        rows = torch.tensor(slots)
        rates, losses = learning_rates(self.config, self.config.max_steps, done, updates), []
        with flushing_denormals():
            for update, (rate, share) in enumerate(zip(rates, shares, strict=True)):
                losses.append(step.forward([each[update] for each in batches])[rows].view_as(share))
                factors = share.clone()
                for place, objective in objectives.items():
                    given = losses[-1][place], share[place], drawn[place].levels[update]
                    factors[place] = self.weighted(objective, *given)
                self.descend(step.backward(rows, factors), rate)
        stacked = torch.stack(losses)
        return [
            chunk_result(stacked[:, place], shares[:, place], self.weights[slot])
            for place, slot in enumerate(slots)
        ]

    def _record(self, batch: Sequence[np.ndarray]) -> "Step":
        logits_of = vmapped(self._networks)

        def losses(targets: Tensor, *arguments: Tensor) -> Tensor:
            logits = logits_of(self.weights, self.shapes, *arguments).flatten(0, 1).movedim(-1, 1)
            return self.readout.losses(logits, targets.flatten(0, 1)).view(targets.shape)

        return Step(losses, self.weights, batch)


class Step:
    """A recording of `function`, from a batch to values by slot, and of their gradient."""

    def __init__(
        self, function: Callable[..., Tensor], weights: Tensor, batch: Sequence[np.ndarray]
    ) -> None:
        self._batch = list(map(to_tensor, batch))
        with Recording() as recording:
            values = function(*self._batch)
        self._factors, middle = torch.zeros_like(values), len(recording.calls)
        with recording:
            (self._grads,) = torch.autograd.grad(values, weights, self._factors)
        self._values, self.work = values.detach(), (recording.operations, recording.numbers)
        functions = replayable(recording.calls, [self._values, self._grads])
        self._forward, self._backward = functions[:middle], functions[middle:]

    def forward(self, batch: Sequence[np.ndarray]) -> Tensor:
        for tensor, array in zip(self._batch, batch, strict=True):
            tensor.copy_(torch.from_numpy(array))
        replay(self._forward)
        return self._values

    def backward(self, slots: Tensor, factors: Tensor) -> Tensor:
        """Give the gradient of the sum of the values in `slots`, each times its factor."""
        self._factors.zero_()[slots] = factors.view(len(slots), *self._factors.shape[1:])
        replay(self._backward)
        return self._grads


def vmapped(networks: Sequence[nn.Module]) -> Callable[..., Tensor]:
    """Make a function that runs them all, on what `as_parameters` takes and then their inputs."""
    template = deepcopy(networks[0]).train()
    frozen = [
        dict(each.named_buffers())
        | {name: value for name, value in each.named_parameters() if not value.requires_grad}
        for each in networks
    ]
    constants = {name: torch.stack([own[name] for own in frozen]) for name in frozen[0]}

    def one(weights: dict[str, Tensor], *arguments: Tensor) -> Any:
        with Batchable(arguments[0].new_zeros(())):
            return functional_call(template, weights, arguments)

    return lambda rows, shapes, *given: vmap(one)(as_parameters(rows, shapes) | constants, *given)


def slot_of(replica: Replica, size: int) -> int:
    """Consecutive seeds, with all their attempts, fill one group after another."""
    request = replica.request
    return (request.learner.seed * request.config.restarts + request.attempt) % size


def groups_of(replicas: Sequence[Replica], size: int) -> Iterator[list[Replica]]:
    """Put the replicas in as few groups as their slots allow."""
    queues = [[each for each in replicas if slot_of(each, size) == slot] for slot in range(size)]
    for turn in range(max(map(len, queues))):
        yield [queue[turn] for queue in queues if turn < len(queue)]


def _arrays(drawn: Drawn) -> list[np.ndarray]:
    """List the targets, and then the network's arguments."""
    extra = [] if drawn.conditioning is None else [drawn.conditioning]
    return [drawn.targets, drawn.inputs, *extra]


def to_tensor(array: np.ndarray) -> Tensor:
    """Copy inputs, targets or a conditioning to the type that a network takes."""
    return torch.tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else torch.long)
