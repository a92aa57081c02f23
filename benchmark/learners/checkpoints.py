"""Saving a training as it goes, and going on from there to the very same result."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning_utilities.core.apply_func import apply_to_collection

from peanobench.core.journal import Journal
from peanobench.core.protocols import Emphasis, State
from peanobench.learners.network import load_weights, weights_of

log = logging.getLogger(__name__)


class Resumable(LightningModule, ABC):
    @abstractmethod
    def progress(self, steps: int) -> State:
        """A copy of all that the last `steps` have changed, besides its weights and optimiser."""

    @abstractmethod
    def resume(self, progress: State) -> None: ...


class Stepwise(Resumable):
    """Each step draws from `rng`, and adds one loss to `losses`."""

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


def emphasis_state(emphasis: Emphasis | None) -> State:
    return {} if emphasis is None else deepcopy(vars(emphasis))


def resume_emphasis(emphasis: Emphasis | None, state: State) -> None:
    for name, value in state.items():
        setattr(emphasis, name, value)


class Checkpoints(Callback):
    """Puts `module` back where the journal has it: `finished`, or after `step` of its `steps`."""

    def __init__(self, module: Resumable, steps: int, journal: Journal) -> None:
        self._module, self._steps, self._journal = module, steps, journal
        self._key, self._started = journal.next_key(), journal.cpu_seconds()
        self._found = journal.find(self._key)
        self.step, self.finished = 0, False
        if (found := self._found) is not None:
            self.step, self.finished = found["step"], "optimiser" not in found
            load_weights(module, found["weights"])
            module.resume(found["progress"])
            torch.set_rng_state(torch.tensor(found["torch_rng"]))
            journal.credit(found["cpu_seconds"])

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
        if self._journal.is_due() and self.step < self._steps and not trainer.should_stop:
            self._note(
                optimiser=_arrays(trainer.optimizers[0].state_dict()),
                schedules=[_arrays(c.scheduler.state_dict()) for c in trainer.lr_scheduler_configs],
            )

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._note()

    def _note(self, **unfinished: Any) -> None:
        entry = {
            "step": self.step,
            "weights": weights_of(self._module),
            "progress": self._module.progress(self.step),
            "torch_rng": torch.get_rng_state().numpy(),
            "cpu_seconds": self._journal.cpu_seconds() - self._started,
        }
        self._journal.note(self._key, entry | unfinished)


def _arrays(state: Mapping[str, Any]) -> State:
    return dict(apply_to_collection(state, torch.Tensor, lambda each: each.cpu().numpy().copy()))
