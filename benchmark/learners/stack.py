"""The Lightning module that trains many replicas as one.

A replica must come out bit-identical whatever shares its stack. Torch rounds differently in the
scalar tail of a vectorised loop, and takes another path for a product of one matrix. So each
replica's weights and batch are padded to whole vectors, and a lone replica is computed twice.
"""

from collections.abc import Sequence

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from peanobench.core.data import PAD, Space
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.models.architecture import Architecture

# The floats in one turn of torch's widest loop: two AVX-512 vectors.
LANES = 32
# Batches are drawn, and replicas may stop, once in this many steps.
ROUND = 50


class Stack(LightningModule):
    """Trains `replicas`, whose data share a shape, and leaves the weights in their modules."""

    def __init__(
        self,
        architecture: Architecture,
        space: Space,
        replicas: Sequence[Replica],
        settings: Training,
    ) -> None:
        super().__init__()
        self.architecture, self.space, self.settings = architecture, space, settings
        self.replicas = replicas
        self.shapes = {name: p.shape for name, p in replicas[0].module.named_parameters()}
        self.sizes = [shape.numel() for shape in self.shapes.values()]
        rows = torch.stack([parameters_to_vector(r.module.parameters()) for r in replicas])
        self.weights = nn.Parameter(nn.functional.pad(rows.detach(), (0, -rows.shape[1] % LANES)))
        self.active = list(range(len(replicas)))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            [self.weights], lr=self.settings.learning_rate, weight_decay=self.settings.weight_decay
        )

    def training_step(self, step: int) -> Tensor:
        turn = (step - 1) % ROUND
        if turn == 0:
            self._begin_round()
        targets = self._targets[turn].long()
        logits = self(self._inputs[turn].long())
        losses = example_losses(logits, targets).sum(dim=1) / self.settings.batch_size
        with torch.no_grad():
            self._loss_sums += losses
            self._erred |= _erred(logits, targets)
        # A sum, so that each replica gets the gradient it would have alone.
        return losses[: len(self.active)].sum()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = self.weights.index_select(0, self._rows)[:, : sum(self.sizes)]
        parts = zip(self.shapes.items(), rows.split(self.sizes, dim=1), strict=True)
        weights = {name: part.unflatten(1, shape) for (name, shape), part in parts}
        return self.architecture.stacked(self.space, weights, inputs)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        gradients = self.weights.grad
        assert gradients is not None
        norms = torch.linalg.vector_norm(gradients, dim=1, keepdim=True)
        gradients *= (self.settings.clip_norm / (norms + 1e-6)).clamp(max=1)

    def on_train_batch_end(self, outputs: object, step: int, batch_idx: int) -> None:
        if step % ROUND == 0 or step == self.settings.max_steps:
            self._end_round(step)

    def _begin_round(self) -> None:
        replicas = [self.replicas[index] for index in self.active]
        picks = [replica.draw(ROUND, self.settings.batch_size) for replica in replicas]
        inputs = [r.data.inputs[pick] for r, pick in zip(replicas, picks, strict=True)]
        targets = [r.data.targets[pick] for r, pick in zip(replicas, picks, strict=True)]
        copies = 2 if len(replicas) == 1 else 1
        self._rows = torch.tensor(self.active * copies)
        self._inputs, self._targets = _by_step(inputs * copies), _by_step(targets * copies)
        self._loss_sums = torch.zeros(len(self._rows))
        self._erred = torch.zeros(len(self._rows), dtype=torch.bool)

    def _end_round(self, step: int) -> None:
        last = step == self.settings.max_steps
        for row, index in enumerate(list(self.active)):
            replica = self.replicas[index]
            replica.steps.append(step)
            replica.losses.append(self._loss_sums[row].item() / ((step - 1) % ROUND + 1))
            # Checking the whole training set is dear, so wait for a round without a mistake.
            if last or (self.settings.early_stop and not self._erred[row]):
                # A copy, since AdamW goes on moving the rows of replicas that have stopped.
                weights = self.weights[index].detach().clone()
                vector_to_parameters(weights, replica.module.parameters())
                if last or replica.errors() == 0:
                    self.active.remove(index)
        self.trainer.should_stop = not self.active


def example_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy by (replica, example): the mean over the example's scored positions."""
    replicas, batch = len(targets), targets.shape[-1]
    losses = nn.functional.cross_entropy(logits, targets, ignore_index=PAD, reduction="none")
    scored = (targets != PAD).view(replicas, -1, batch).sum(dim=1)
    return losses.view(replicas, -1, batch).sum(dim=1) / scored.clamp(min=1)


def _erred(logits: Tensor, targets: Tensor) -> Tensor:
    return ((logits.argmax(dim=1) != targets) & (targets != PAD)).flatten(1).any(dim=1)


def _by_step(batches: list[np.ndarray]) -> Tensor:
    """Each replica's (steps, batch, ...) as one (steps, replicas, ..., padded batch)."""
    stacked = torch.from_numpy(np.stack(batches, axis=1)).movedim(2, -1)
    return nn.functional.pad(stacked, (0, -stacked.shape[-1] % LANES), value=PAD).contiguous()
