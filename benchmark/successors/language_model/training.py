"""Teaching a writer the steps from level to level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, pad_words
from peanobench.learners.checkpoints import Stepwise
from peanobench.successors.language_model.notation import END, NAMES, SEPARATOR, shuffled
from peanobench.successors.language_model.writers import Writer


class Step(NamedTuple):
    """The text of one level, and the rules that the next adds."""

    text: list[int]
    addition: list[int]


class WriterTraining(Stepwise):
    """Teaches `writer` the steps, under fresh names each time. Only additions are scored."""

    def __init__(
        self,
        writer: Writer,
        steps: Sequence[Step],
        rng: np.random.Generator,
        batch_size: int,
        learning_rate: float,
        weight_decay: float,
        shuffle_rules: bool,
    ) -> None:
        super().__init__(rng)
        self.writer, self.batch_size = writer, batch_size
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.steps, self.shuffle_rules = steps, shuffle_rules
        self.inputs = pad_words([[*text, SEPARATOR, *addition] for text, addition in steps])
        self.targets = pad_words([[PAD] * len(text) + [*addition, END] for text, addition in steps])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay
        )

    def training_step(self, step: int) -> Tensor:
        picks = self.rng.integers(len(self.inputs), size=self.batch_size)
        texts = self.inputs[picks]
        if self.shuffle_rules:
            for row, pick in zip(texts, picks, strict=True):
                text = shuffled(self.steps[pick].text, self.rng)
                row[: len(text)] = text
        renaming = np.tile(np.arange(self.writer.readout.out_features), (self.batch_size, 1))
        renaming[:, :NAMES] = self.rng.permuted(renaming[:, :NAMES], axis=1)
        inputs, targets = (
            torch.from_numpy(np.where(rows == PAD, PAD, np.take_along_axis(renaming, rows, axis=1)))
            for rows in (texts, self.targets[picks])
        )
        logits, _ = self.writer(inputs.clamp(min=0))
        loss = nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), ignore_index=PAD
        )
        self.losses.append(loss.item())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
