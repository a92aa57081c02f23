"""One model trained as people usually write it: with plain Lightning, and in a bare torch loop."""

import inspect
from collections.abc import Callable, Iterator

import torch
from lightning.pytorch import LightningModule, Trainer
from torch import Tensor, nn

from peanobench.data import PAD, Batch

Body = Callable[[int, int], nn.Module]
"""From the widths of its input and output to a model."""

HIDDEN, BATCH_SIZE, RATE = 16, 32, 0.01


class Plain(LightningModule):
    def __init__(self, body: Body, hidden: int) -> None:
        super().__init__()
        self.layer, self.readout = body(3, hidden), nn.Linear(hidden, 2)
        self.takes_lengths = "lengths" in inspect.signature(self.layer.forward).parameters

    def training_step(self, batch: list[Tensor]) -> Tensor:
        tokens, lengths, labels = batch
        output = self.layer(
            nn.functional.one_hot(tokens, 3).float(), *[lengths] * self.takes_lengths
        )
        hidden = output[0] if isinstance(output, tuple) else output
        logits = self.readout(hidden[torch.arange(len(tokens)), lengths])
        return nn.functional.cross_entropy(logits, labels)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=RATE, weight_decay=RATE)


def with_lightning(body: Body, hidden: int, data: Batch, steps: int) -> None:
    """With no logger, progress bar, checkpoints or DataLoader, all of which would slow it."""
    trainer = Trainer(accelerator="cpu", max_steps=steps, gradient_clip_val=1.0, barebones=True)
    trainer.fit(Plain(body, hidden), _batches(data, steps))


def in_a_bare_loop(body: Body, hidden: int, data: Batch, steps: int) -> None:
    """With torch's fastest AdamW."""
    model = Plain(body, hidden)
    parameters = list(model.parameters())
    optimiser = torch.optim.AdamW(parameters, lr=RATE, weight_decay=RATE, fused=True)
    for batch in _batches(data, steps):
        optimiser.zero_grad()
        model.training_step(batch).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()


def _batches(data: Batch, steps: int) -> Iterator[list[Tensor]]:
    inputs, labels = torch.tensor(data.inputs).long(), torch.tensor(data.targets)
    tokens = nn.functional.pad(inputs.masked_fill(inputs == PAD, 2), (1, 0), value=2)
    lengths = (inputs != PAD).sum(dim=1)
    for picks in torch.randint(len(data), (steps, BATCH_SIZE)):
        yield [tokens[picks], lengths[picks], labels[picks]]
