"""The Lightning module that trains many replicas as one.

A replica must come out bit-identical whatever shares its stack. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and batch are padded to whole vectors, and a lone replica is computed twice.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.func import functional_call

from peanobench.core.data import PAD, Ints, Space
from peanobench.core.protocols import State
from peanobench.learners.checkpoints import Resumable
from peanobench.learners.network import weights_of
from peanobench.learners.pool import Drawn
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.architecture import Stackable
from peanobench.models.readout import SURE, readout_for

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32
# The updates in one Lightning step, whose overhead would rival an update's cost.
ROUND = 50


class Stack(Resumable):
    """Trains `replicas`, whose data share a shape, and leaves the weights in their modules.

    Without an `architecture` to compute them together, there is one replica, which runs itself.
    """

    def __init__(
        self,
        architecture: Stackable | None,
        space: Space,
        replicas: Sequence[Replica],
        settings: Training,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.architecture, self.space, self.settings = architecture, space, settings
        self.readout = readout_for(space)
        self.rounds = math.ceil(settings.max_steps / ROUND)
        self.replicas, self.active = replicas, dict(enumerate(replicas))
        self.shapes = {name: each.shape for name, each in replicas[0].trainable.items()}
        sizes = [shape.numel() for shape in self.shapes.values()]
        self.sizes = [*sizes, -sum(sizes) % LANES]
        self.weights = nn.Parameter(self._rows(weights_of(each.module) for each in replicas))
        self.anchors: tuple[Tensor, Tensor] | None = None
        if anchors := [each.lesson.anchor for each in replicas if each.lesson.anchor is not None]:
            centres = self._rows(anchor.centre for anchor in anchors)
            self.anchors = centres, self._rows(anchor.stiffness for anchor in anchors)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW([self.weights], lr=rate, weight_decay=decay, fused=True)

    def forward(self, rows: Tensor, inputs: Tensor, context: Tensor | None) -> Tensor:
        *parts, _ = self.weights.index_select(0, rows).split(self.sizes, dim=1)
        named = zip(self.shapes.items(), parts, strict=True)
        weights = {name: part.view(len(part), *shape) for (name, shape), part in named}
        if self.architecture is not None:
            return self.architecture.stacked(self.space, weights, inputs, context)
        given = (each[0].movedim(-1, 0) for each in (inputs.long(), context) if each is not None)
        own = {name: part.squeeze(0) for name, part in weights.items()}
        module = self.active[0].module
        scores: Tensor = functional_call(module.train(), own, tuple(given))
        module.eval()
        return scores.transpose(0, -1)[None]

    def training_step(self, number: int) -> None:
        """One round of updates, after which the replicas that fit may stop."""
        step = min(number * ROUND, self.settings.max_steps)
        rows, drawn = self._draw(step - (number - 1) * ROUND)
        inputs = _by_update([each.inputs for each in drawn], PAD)
        targets = _by_update([each.targets for each in drawn], PAD)
        given = [each.context for each in drawn if each.context is not None]
        contexts = _by_update(given, 0) if given else [None] * len(inputs)
        levels = np.stack([each.levels for each in drawn], axis=1)
        # An example's loss is the mean over its scored positions.
        scored = (targets != PAD).view(*targets.shape[:2], -1, targets.shape[-1])
        shares = scored / (scored.sum(dim=2, keepdim=True).clamp(min=1) * self.settings.batch_size)
        batches = zip(inputs, contexts, targets, shares, levels, strict=True)
        losses = torch.stack([self._update(rows, *batch) for batch in batches])
        for place, row in enumerate(list(self.active)):
            self._review(row, step, losses[:, place].clone(), shares[:, place].clone())
        self.trainer.should_stop = not self.active

    def progress(self, steps: int) -> State:
        return {
            "active": list(self.active),
            "replicas": [each.progress() for each in self.replicas],
        }

    def resume(self, progress: State) -> None:
        self.active = {row: self.replicas[row] for row in progress["active"]}
        for replica, own in zip(self.replicas, progress["replicas"], strict=True):
            replica.resume(own)

    def _rows(self, states: Iterable[State]) -> Tensor:
        rows = [np.concatenate([state[name].ravel() for name in self.shapes]) for state in states]
        return nn.functional.pad(torch.from_numpy(np.stack(rows)), (0, self.sizes[-1]))

    def _draw(self, updates: int) -> tuple[Tensor, list[Drawn]]:
        """The rows to compute, with the batches of each."""
        drawn = [each.draw(updates, self.settings.batch_size) for each in self.active.values()]
        times = 2 if len(drawn) == 1 and self.architecture is not None else 1
        return torch.tensor(list(self.active) * times), drawn * times

    def _update(
        self,
        rows: Tensor,
        inputs: Tensor,
        context: Tensor | None,
        targets: Tensor,
        shares: Tensor,
        levels: Ints,
    ) -> Tensor:
        """Returns the losses by (replica, position, example)."""
        losses = self.readout.losses(self(rows, inputs, context), targets).reshape_as(shares)
        # A sum over replicas, so that each gets the gradient that it would have alone.
        total = self._emphasised((losses * shares)[: len(self.active)], levels).sum()
        (gradients,) = torch.autograd.grad(total, self.weights)
        if self.anchors is not None:
            centres, stiffness = self.anchors
            gradients = gradients + stiffness * (self.weights.detach() - centres)
        norms = torch.linalg.vector_norm(gradients, dim=1, keepdim=True)
        self.weights.grad = gradients * (self.settings.clip_norm / (norms + 1e-6)).clamp(max=1)
        self.trainer.optimizers[0].step()
        return losses.detach()

    def _emphasised(self, terms: Tensor, levels: Ints) -> Tensor:
        if all(replica.emphasis is None for replica in self.active.values()):
            return terms
        size, values = self.settings.batch_size, terms.detach().numpy()
        factors = np.ones((len(terms), 1, terms.shape[2]), dtype=np.float32)
        for place, replica in enumerate(self.active.values()):
            if replica.emphasis is not None:
                losses = size * values[place, :, :size].sum(axis=0, dtype=float)
                factors[place, 0, :size] = replica.emphasis(losses, levels[place])
        return terms * torch.from_numpy(factors)

    def _review(self, row: int, step: int, losses: Tensor, shares: Tensor) -> None:
        replica = self.active[row]
        # A copy, since AdamW goes on moving the rows of replicas that have stopped.
        checkpoint = step, self.weights[row].detach().clone()
        loss = float((losses * shares).sum()) / len(losses)
        diverged = not (math.isfinite(loss) and checkpoint[1].isfinite().all())
        replica.steps.append(step)
        replica.losses.append(math.nan if diverged else loss)
        if not diverged:
            replica.last_finite = checkpoint
        if diverged or step == self.settings.max_steps:
            replica.finish(replica.last_finite)
            del self.active[row]
        # Checking the whole training set is dear, so wait for a round without a mistake.
        elif losses.max() < SURE:
            if not self.settings.early_stop:
                replica.promising.append(checkpoint)
            elif replica.can_stop(checkpoint):
                del self.active[row]


def _by_update(batches: Sequence[NDArray[Any]], padding: int) -> Tensor:
    """Each replica's (updates, batch, ...) as one (updates, replicas, ..., padded batch)."""
    stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
    return nn.functional.pad(stacked, (0, -stacked.shape[-1] % LANES), value=padding).contiguous()
