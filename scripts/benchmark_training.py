"""CPU time per model and step: stacked seeds against plain Lightning, in one run.

    python scripts/benchmark_training.py [--cells rnn gru lstm] [--seeds 20] [--steps 1000]

Both sides train the same network on the same data, on one thread, and pay for drawing batches,
the forward and backward passes, clipping and AdamW. Each side's best of three repeats counts.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator

import torch
from lightning.pytorch import LightningModule, Trainer
from torch import Tensor, nn

from peanobench.core.data import PAD, Batch
from peanobench.core.protocols import Lesson
from peanobench.core.randomness import stream
from peanobench.learners.stacked import StackedLearner
from peanobench.models.cells import CELLS
from peanobench.models.recurrent import Recurrent
from peanobench.tasks.dyck1 import Dyck1

LEVEL, EXAMPLES, HIDDEN, BATCH_SIZE, RATE, REPEATS = 4, 10_000, 16, 32, 0.01, 3


class Plain(LightningModule):
    """One model as it is usually written, on torch's own recurrent layer."""

    def __init__(self, cell: str) -> None:
        super().__init__()
        self.layer = CELLS[cell].layer(3, HIDDEN, batch_first=True)
        self.readout = nn.Linear(HIDDEN, 2)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        tokens, lengths, labels = batch
        hidden, _ = self.layer(nn.functional.one_hot(tokens, 3).float())
        logits = self.readout(hidden[torch.arange(len(tokens)), lengths])
        return nn.functional.cross_entropy(logits, labels)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=RATE, weight_decay=RATE)


def train_plain(cell: str, data: Batch, steps: int) -> None:
    """With no logger, progress bar, checkpoints or DataLoader, all of which would slow it."""
    inputs, labels = torch.tensor(data.inputs).long(), torch.tensor(data.targets)
    tokens = nn.functional.pad(inputs.masked_fill(inputs == PAD, 2), (1, 0), value=2)
    lengths = (inputs != PAD).sum(dim=1)

    def batches() -> Iterator[list[Tensor]]:
        for picks in torch.randint(len(data), (steps, BATCH_SIZE)):
            yield [tokens[picks], lengths[picks], labels[picks]]

    trainer = Trainer(accelerator="cpu", max_steps=steps, gradient_clip_val=1.0, barebones=True)
    trainer.fit(Plain(cell), batches())


def train_stacked(cell: str, data: list[Batch], steps: int) -> None:
    learner = StackedLearner(
        Recurrent(cell, HIDDEN),
        max_steps=steps,
        early_stop=False,
        batch_size=BATCH_SIZE,
        learning_rate=RATE,
        weight_decay=RATE,
        clip_norm=1.0,
    )
    learner.fit(Dyck1.space, [Lesson(seed, {LEVEL: batch}) for seed, batch in enumerate(data)])


def cpu_ms(work: Callable[..., None], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=list(CELLS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", module="lightning")
    data = [Dyck1().sample(LEVEL, EXAMPLES, stream(seed)) for seed in range(options.seeds)]
    print(f"CPU ms per model and step\ncell  plain  {options.seeds:3} stacked  ratio")
    for cell in options.cells:
        plain, stacked = [], []
        for _ in range(REPEATS):
            plain.append(cpu_ms(train_plain, cell, data[0], options.steps) / options.steps)
            total = cpu_ms(train_stacked, cell, data, options.steps)
            stacked.append(total / options.steps / options.seeds)
        ratio = min(plain) / min(stacked)
        print(f"{cell:4}  {min(plain):5.2f}  {min(stacked):11.3f}  {ratio:5.1f}")


if __name__ == "__main__":
    main()
