"""The language model, and its training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.core.data import PAD, pad_words
from peanobench.learners.checkpoints import Stepwise
from peanobench.models.cells import CELLS
from peanobench.successors.language_model.notation import END, NAMES, SEPARATOR


class Step(NamedTuple):
    """The text of one level, and the rules that the next adds."""

    text: list[int]
    addition: list[int]


class Writer(nn.Module):
    def __init__(self, tokens: int, cell: str, hidden: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, hidden)
        self.layer = CELLS[cell].layer(hidden, hidden, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.readout = nn.Linear(hidden, tokens)

    def forward(self, tokens: Tensor, carry: object = None) -> tuple[Tensor, object]:
        """Logits for the token after each of `tokens`."""
        hidden, carry = self.layer(self.dropout(self.embedding(tokens)), carry)
        return self.readout(self.dropout(hidden)), carry

    @torch.inference_mode()
    def continue_text(self, text: list[int], most: int) -> list[int] | None:
        """Decode greedily, reading its own output. None if it has not ended in `most` tokens."""
        unread, carry, written = [*text, SEPARATOR], None, list[int]()
        while len(written) <= most:
            logits, carry = self(torch.tensor([unread]), carry)
            unread = [int(logits[0, -1].argmax())]
            if unread == [END]:
                return written
            written += unread
        return None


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
    ) -> None:
        super().__init__(rng)
        self.writer, self.batch_size = writer, batch_size
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.inputs = pad_words([[*text, SEPARATOR, *addition] for text, addition in steps])
        self.targets = pad_words([[PAD] * len(text) + [*addition, END] for text, addition in steps])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay
        )

    def training_step(self, step: int) -> Tensor:
        picks = self.rng.integers(len(self.inputs), size=self.batch_size)
        renaming = np.tile(np.arange(self.writer.readout.out_features), (self.batch_size, 1))
        renaming[:, :NAMES] = self.rng.permuted(renaming[:, :NAMES], axis=1)
        inputs, targets = (
            torch.from_numpy(np.where(rows == PAD, PAD, np.take_along_axis(renaming, rows, axis=1)))
            for rows in (self.inputs[picks], self.targets[picks])
        )
        logits, _ = self.writer(inputs.clamp(min=0))
        loss = nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), ignore_index=PAD
        )
        self.losses.append(loss.item())
        return loss

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
