"""Running a Lightning module that draws its own batches."""

import logging
import math
import signal
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.utilities.exceptions import SIGTERMException

from peanobench.core.journal import OPEN_JOURNAL
from peanobench.core.progress import progress
from peanobench.core.protocols import Curve
from peanobench.learners.checkpoints import Checkpoints, Resumable
from peanobench.learners.devices import CPU
from peanobench.learners.network import one_thread
from peanobench.learners.settings import Training

CURVE_POINTS = 40

# Its notes on hardware and its tips would repeat with every fit.
logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)


def train(
    module: LightningModule, steps: int, title: str, unit: str = "step", device: str = CPU
) -> None:
    """Call `training_step` with 1, 2, ... up to `steps`, or until the module asks to stop."""
    journal = OPEN_JOURNAL.get()
    if journal is None or not isinstance(module, Resumable):
        _fit(module, range(1, steps + 1), title, unit, [], device)
    elif not (checkpoints := Checkpoints(module, steps, journal)).finished:
        _fit(module, range(checkpoints.step + 1, steps + 1), title, unit, [checkpoints], device)


def train_on(
    module: LightningModule, draw: Callable[[], object], settings: Training, by: Callback
) -> None:
    """Call `training_step` with batches, as an ordinary module expects."""
    steps = range(settings.max_steps)
    _fit(module, steps, "training", "step", [by], settings.device, lambda _: draw())


def _fit(
    module: LightningModule,
    steps: range,
    title: str,
    unit: str,
    callbacks: list[Callback],
    device: str,
    batch_of: Callable[[int], object] = int,
) -> None:
    """Lightning moves the module to the device, and back to the CPU at the end."""
    if device != CPU:
        # A GPU's dropout and noise come from a generator of its own.
        torch.get_device_module(device).manual_seed(int(torch.randint(2**62, ())))
    with (
        one_thread(),
        warnings.catch_warnings(),
        closing(progress(steps, title, unit)) as numbers,
    ):
        warnings.filterwarnings("ignore", module="lightning")
        warnings.filterwarnings("ignore", message=".*barebones")
        trainer = Trainer(
            accelerator=device,
            devices=1,
            max_epochs=1,
            limit_train_batches=len(steps),
            barebones=True,
            callbacks=callbacks,
            # A job is one process, even under Slurm or MPI.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(module, (batch_of(number) for number in numbers))
        except SIGTERMException:
            # Lightning's own exit status for this is 0.
            raise SystemExit(128 + signal.SIGTERM) from None


def curve(losses: Sequence[float], steps: Sequence[int]) -> Curve:
    """`losses`, which were measured at `steps`, averaged down to a few points."""
    points: Curve = []
    for span in np.array_split(np.arange(len(losses)), min(CURVE_POINTS, len(losses))):
        mean = sum(losses[index] for index in span) / len(span)
        points.append((steps[span[-1]], float(f"{mean:.4g}") if math.isfinite(mean) else None))
    return points
