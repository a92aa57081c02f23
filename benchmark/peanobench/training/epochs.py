"""Training one module in Lightning's full loop, with epochs, validation, callbacks and loggers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from tempfile import TemporaryDirectory
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint, ModelSummary, ProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities.model_helpers import is_overridden

from peanobench.training.data import Examples, examples_of
from peanobench.training.loop import IsolatedTrainer, quiet, trainer_options
from peanobench.training.monitor import LOSS, RATE, VALIDATION_RISK, ModelAt, TrainingLog
from peanobench.training.resuming import Resuming
from peanobench.utils import progress

# A generated level has no natural size, and one pass over it can outlast the whole training.
LONGEST_EPOCH = 100
LOG_EVERY = 50
VALIDATION_BATCH = 250


def epoch_length(asked: int | None, examples: int, batch_size: int) -> int:
    """Give the steps in an epoch. `asked` is `train.epoch_steps`."""
    return asked or min(math.ceil(examples / batch_size), LONGEST_EPOCH)


def run_epochs(
    module: LightningModule,
    batch_of: Callable[[int], object],
    log: TrainingLog,
    model_at: ModelAt,
    *,
    steps: int,
    epoch_steps: int,
    device: str,
    clip_norm: float | None = None,
    callbacks: Sequence[Callback] = (),
) -> None:
    """Train `module` on `steps` batches, or until something stops it.

    Args:
        module: It is back on the CPU at the end.
        batch_of: From the step's number to its batch. It is called for 1, 2, 3, ... in order.
        log: Has the validation sets, the loggers and the user's callbacks.
        model_at: What is validated.
        clip_norm: For a module that does not clip its own gradients.
        callbacks: Ours, which run before the user's.
    """
    validation = _validation_batches(log)
    if validation and not is_overridden("validation_step", module):
        # Without one, Lightning would skip validation and all its hooks.
        vars(module)["validation_step"] = _nothing
    theirs = log.monitor.callbacks() if log.monitor.callbacks else []
    resuming = Resuming(module, callbacks)
    if resuming.finished:
        return
    # A resumed training must go on with the batches that it would have had.
    for step in range(1, resuming.drawn + 1):
        batch_of(step)
    remaining = progress(range(resuming.drawn + 1, steps + 1), "training", "step")
    with closing(remaining), TemporaryDirectory() as temporary, quiet():
        batches = _Batches(remaining, batch_of, min(epoch_steps, steps), resuming)
        forwarder = _Forwarder(log, str(log.monitor.folder or temporary))
        trainer = _Trainer(
            **trainer_options(device, resuming.io),
            max_epochs=math.ceil(steps / epoch_steps),
            callbacks=[resuming, _Metrics(log, model_at, resuming, steps), *callbacks, *theirs],
            logger=[*log.monitor.loggers, forwarder],
            default_root_dir=forwarder.save_dir,
            gradient_clip_val=clip_norm,
            log_every_n_steps=LOG_EVERY,
            num_sanity_val_steps=0,
            limit_val_batches=1.0 if validation else 0,
            enable_checkpointing=any(isinstance(each, Checkpoint) for each in theirs),
            enable_progress_bar=any(isinstance(each, ProgressBar) for each in theirs),
            enable_model_summary=any(isinstance(each, ModelSummary) for each in theirs),
        )
        trainer.budget, trainer.resuming = steps, resuming
        trainer.fit(module, batches, _Loader(validation), ckpt_path=resuming.path)


class _Trainer(IsolatedTrainer):
    """Tells schedulers the budget as `max_steps`, though it is `_Metrics` that ends the training.

    Lightning's own limit counts the steps of all optimisers, and stops without validating.
    """

    budget: int = -1
    resuming: Resuming | None = None

    @property
    def max_steps(self) -> int:
        # With a limit, Lightning takes any checkpoint for one from the middle of an epoch.
        return -1 if self.resuming is not None and self.resuming.is_loading else self.budget


class _Batches:
    """Each pass over it draws the next `length` batches."""

    def __init__(
        self, steps: Iterator[int], batch_of: Callable[[int], object], length: int, count: Resuming
    ) -> None:
        self._steps, self._batch_of, self._length, self._count = steps, batch_of, length, count

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[object]:
        for _, step in zip(range(self._length), self._steps, strict=False):
            self._count.drawn = step
            yield self._batch_of(step)


class _Loader:
    """Lightning would take a list of batches for several loaders."""

    def __init__(self, batches: Sequence[Examples]) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Examples]:
        return (Examples(*(each.clone() for each in batch)) for batch in self._batches)


def _validation_batches(log: TrainingLog) -> list[Examples]:
    return [
        examples_of(batch.inputs[part], batch.targets[part], [level] * len(batch.inputs[part]))
        for level, batch in log.validation.items()
        for first in range(0, len(batch), VALIDATION_BATCH)
        for part in [slice(first, first + VALIDATION_BATCH)]
    ]


def _nothing(*_: object) -> None:
    pass


class _Metrics(Callback):
    """Logs the loss, the learning rate and the validation risk, and stops at the last step."""

    def __init__(self, log: TrainingLog, model_at: ModelAt, count: Resuming, steps: int) -> None:
        self._log, self._model_at, self._count, self._steps = log, model_at, count, steps
        self._losses: list[float] = []
        self._rate, self._validated = math.nan, 0
        self._logs_own_loss: bool | None = None

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        if trainer.optimizers and (groups := trainer.optimizers[0].param_groups):
            self._rate = float(groups[0]["lr"])

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        trainer.should_stop |= self._count.drawn == self._steps
        if self._logs_own_loss is None:
            self._logs_own_loss = LOSS in trainer.callback_metrics
        # A module with no optimiser may give its rate beside its loss.
        metrics = {RATE: (outputs or {}).get(RATE, self._rate), **self._tags()}
        if outputs and "loss" in outputs and not self._logs_own_loss:
            self._losses = [*self._losses[1 - LOG_EVERY :], float(outputs["loss"])]
            metrics[LOSS] = sum(self._losses) / len(self._losses)
        module.log_dict(metrics, on_step=True, on_epoch=False, batch_size=1)

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        modes = [(each, each.training) for each in module.modules()]
        self._validated = self._count.drawn
        if (risk := self._log.validate(self._validated, self._model_at)) is not None:
            module.log_dict({VALIDATION_RISK: risk, **self._tags()}, batch_size=1)
        for each, mode in modes:
            each.training = mode

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        # A module that cuts its epoch short skips validation, whose risk a callback may expect.
        if self._validated < self._count.drawn:
            self.on_validation_epoch_end(trainer, module)

    def state_dict(self) -> dict[str, Any]:
        return {"losses": self._losses, "logs_own_loss": self._logs_own_loss}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._losses, self._logs_own_loss = state_dict["losses"], state_dict["logs_own_loss"]

    def _tags(self) -> Mapping[str, float]:
        return self._log.tags if self._log.monitor.loggers else {}


class _Forwarder(Logger):
    """Hands all that is logged to the config's logger."""

    def __init__(self, log: TrainingLog, folder: str) -> None:
        super().__init__()
        self._log, self._folder = log, folder

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return f"network_{self._log.network}"

    @property
    def save_dir(self) -> str:
        return self._folder

    @property
    def experiment(self) -> Any:
        writer = self._log.monitor.writer
        return None if writer is None else writer.experiment

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        own = {name: float(each) for name, each in metrics.items() if name not in self._log.tags}
        self._log.write(int(step or 0) + 1, own, to_loggers=False)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """The record has the config."""
