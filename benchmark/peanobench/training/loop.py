"""Running a LightningModule that draws its own batches, with checkpoints.

A training that goes on from a checkpoint ends with the very same weights as one that never stopped.
"""

import logging
import math
import signal
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.utilities import rank_zero_only
from lightning_utilities.core.apply_func import apply_to_collection

from peanobench.data import State
from peanobench.method import Curve
from peanobench.training.cache import ACTIVE_CHECKPOINTS, CheckpointManager
from peanobench.training.network import CPU, load_weights, weights_of
from peanobench.utils import one_thread, progress

log = logging.getLogger(__name__)

CURVE_POINTS = 40
# The updates in one Lightning step, whose overhead would dwarf the cost of one update.
CHUNK = 50

# Its notes on hardware and its tips would repeat with every fit.
logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)


class ResumableModule(LightningModule, ABC):
    """A module that can be checkpointed. Its weights and optimiser are saved for it."""

    @abstractmethod
    def progress(self, steps: int) -> State:
        """Copy whatever else the last `steps` steps have changed."""

    @abstractmethod
    def resume(self, progress: State) -> None:
        """Go back to what `progress` returned."""


class StepwiseModule(ResumableModule):
    """The base class of a LightningModule for `run_steps`, which checkpoints it.

    Write `configure_optimizers`, and a `training_step(self, step)` that draws its batch from
    `self.rng`, appends its loss to `self.losses` as a float, and returns the loss.

    Args:
        rng: The generator for batches.

    Example:
        >>> class Mean(StepwiseModule):
        ...     def __init__(self, rng):
        ...         super().__init__(rng)
        ...         self.mean = torch.nn.Parameter(torch.zeros(()))
        ...
        ...     def configure_optimizers(self):
        ...         return torch.optim.SGD(self.parameters(), lr=0.1)
        ...
        ...     def training_step(self, step):
        ...         loss = (self.mean - self.rng.normal(3, 0.1)) ** 2
        ...         self.losses.append(loss.item())
        ...         return loss
        >>> run_steps(module := Mean(np.random.default_rng(0)), steps=50, title="fitting a mean")
        >>> round(module.mean.item())
        3
    """

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.rng = rng
        self.losses: list[float] = []

    def progress(self, steps: int) -> State:
        losses = np.array(self.losses[len(self.losses) - steps :])
        return {"rng": self.rng.bit_generator.state, "losses": losses}

    def resume(self, progress: State) -> None:
        self.rng.bit_generator.state = progress["rng"]
        self.losses += progress["losses"].tolist()


def run_steps(
    module: LightningModule,
    steps: int,
    title: str,
    device: str = CPU,
    *,
    batch_of: Callable[[int], object] = int,
    callbacks: Sequence[Callback] = (),
    unit: str = "step",
) -> None:
    """Train `module` with Lightning for `steps` steps, or until it asks to stop.

    Args:
        module: It is back on the CPU at the end. All the steps are one epoch.
        steps: The most calls of `training_step`.
        title: For the progress bar.
        device: cpu, cuda or mps.
        batch_of: From the step's number, which starts at 1, to its batch. By default the batch is
            that number.
        callbacks: Lightning's callbacks.
        unit: What the progress bar calls a step.
    """
    first, manager = 1, ACTIVE_CHECKPOINTS.get()
    if manager is not None and isinstance(module, ResumableModule):
        if (checkpointing := Checkpointing(module, steps, manager)).finished:
            return
        first, callbacks = checkpointing.step + 1, [*callbacks, checkpointing]
    remaining = range(first, steps + 1)
    with closing(progress(remaining, title, unit)) as numbers, quiet():
        trainer = IsolatedTrainer(
            **trainer_options(device),
            max_epochs=1,
            limit_train_batches=len(remaining),
            barebones=True,
            callbacks=list(callbacks),
        )
        trainer.fit(module, (batch_of(number) for number in numbers))


def trainer_options(device: str, *plugins: object) -> dict[str, Any]:
    """Give the arguments of every `Trainer` here. A job is one process, even under Slurm or MPI."""
    if device != CPU:
        # A GPU's dropout and noise come from a generator of its own.
        torch.get_device_module(device).manual_seed(int(torch.randint(2**62, ())))
    return {"accelerator": device, "devices": 1, "plugins": [LightningEnvironment(), *plugins]}


class IsolatedTrainer(Trainer):
    """A trainer on one thread, which takes nothing from its cluster and leaves signals alone.

    Being a subclass, it does not take default arguments from `PL_TRAINER_*` variables.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Lightning takes this from SLURM_PROCID or RANK, and above 0 skips loggers and some hooks.
        rank_zero_only.rank = 0  # type: ignore[attr-defined]
        # Under Slurm it would go on from any hpc_ckpt_*.ckpt that lies in its folder.
        vars(self._checkpoint_connector)["_select_ckpt_path"] = lambda _, path, **__: path
        # It would exit on SIGTERM, which submitit waits out so as to requeue the job.
        vars(self._signal_connector)["register_signal_handlers"] = lambda: None

    def fit(self, *arguments: Any, **keywords: Any) -> None:
        on_interrupt = signal.getsignal(signal.SIGINT)
        with one_thread():
            try:
                super().fit(*arguments, **keywords)
            except SystemExit as error:
                # Lightning answers Ctrl-C by ignoring any more of them, and leaving Python.
                if isinstance(error.__context__, KeyboardInterrupt):
                    signal.signal(signal.SIGINT, on_interrupt)
                    raise error.__context__ from None
                raise


@contextmanager
def quiet() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        warnings.filterwarnings("ignore", message=".*barebones")
        yield


def loss_curve(losses: Sequence[float], steps: Sequence[int] | None = None) -> Curve:
    """Average `losses` down to at most 40 points, for `Outcome.curves`.

    Args:
        losses: At least one.
        steps: The step at which each was measured. By default 1, 2, 3, ...

    Example:
        >>> loss_curve([0.9, 0.5, float("nan")])
        [(1, 0.9), (2, 0.5), (3, None)]
    """
    steps, points = steps or range(1, len(losses) + 1), Curve()
    for span in np.array_split(np.arange(len(losses)), min(CURVE_POINTS, len(losses))):
        mean = sum(losses[index] for index in span) / len(span)
        points.append((steps[span[-1]], float(f"{mean:.4g}") if math.isfinite(mean) else None))
    return points


class Checkpointing(Callback):
    """Saves `module` as it trains. If there is a checkpoint already, it starts by loading that.

    The module is then either `finished`, or has done `step` of its `steps`.
    """

    def __init__(self, module: ResumableModule, steps: int, manager: CheckpointManager) -> None:
        self._module, self._steps, self._manager = module, steps, manager
        self._key, self._started = manager.next_key(), manager.cpu_seconds()
        self._found = manager.load(self._key)
        self.step, self.finished = 0, False
        if (found := self._found) is not None:
            self.step, self.finished = found["step"], "optimiser" not in found
            load_weights(module, found["weights"])
            module.resume(found["progress"])
            torch.set_rng_state(torch.tensor(found["torch_rng"]))
            manager.credit(found["cpu_seconds"])

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self._found is None:
            return
        log.info("going on from a checkpoint, %d%% through", 100 * self.step // self._steps)
        if saved := apply_to_collection(self._found["optimiser"], np.ndarray, torch.tensor):
            moments = {int(index): each for index, each in saved["state"].items()}
            trainer.optimizers[0].load_state_dict(saved | {"state": moments})
        schedules = zip(trainer.lr_scheduler_configs, self._found["schedules"], strict=True)
        for config, state in schedules:
            config.scheduler.load_state_dict(state)

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.step += 1
        if self._manager.is_due() and self.step < self._steps and not trainer.should_stop:
            self._save(
                optimiser=_arrays(trainer.optimizers[0].state_dict()),
                schedules=[_arrays(c.scheduler.state_dict()) for c in trainer.lr_scheduler_configs],
            )

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._save()

    def _save(self, **unfinished: Any) -> None:
        checkpoint = {
            "step": self.step,
            "weights": weights_of(self._module),
            "progress": self._module.progress(self.step),
            "torch_rng": torch.get_rng_state().numpy(),
            "cpu_seconds": self._manager.cpu_seconds() - self._started,
        }
        self._manager.save(self._key, checkpoint | unfinished)


def _arrays(state: Mapping[str, Any]) -> State:
    return dict(apply_to_collection(state, torch.Tensor, lambda each: each.cpu().numpy().copy()))
