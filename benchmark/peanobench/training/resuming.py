"""Checkpoints of Lightning's full loop, kept in the store as plain arrays.

They are Lightning's own, taken between two epochs, with what it leaves out: the random generator,
the logged metrics, and attributes that have changed. A training with state that cannot be stored
is not checkpointed, and starts again. Either way it ends with the same weights.
"""

import logging
from collections import Counter, OrderedDict, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.plugins import TorchCheckpointIO
from torch import Tensor, nn

from peanobench.config.fingerprint import fingerprint
from peanobench.data import State
from peanobench.training.cache import ACTIVE_CHECKPOINTS
from peanobench.training.loop import ResumableModule
from peanobench.training.network import load_weights, weights_of

log = logging.getLogger(__name__)

# The path by which Lightning asks for the checkpoint that `_InMemory` holds.
IN_MEMORY = "peanobench-checkpoint"
# The attributes that torch and Lightning keep on any module or callback.
NOT_STATE = {*vars(LightningModule()), "log", "log_dict", "_hparams", "_hparams_initial"}
CONTAINERS = {each.__name__: each for each in (list, tuple, set)}
MAPPINGS = {each.__name__: each for each in (dict, OrderedDict, Counter)}


class Resuming(Callback):
    """Saves `module` as it trains. It must be the first callback; `ours` are the method's own.

    Attributes:
        finished: The training ended in an earlier run, and `module` now has its result.
        drawn: The number of batches so far.
        path: What to give to `fit` as `ckpt_path`.
    """

    def __init__(self, module: LightningModule, ours: Sequence[Callback]) -> None:
        self._module, self._ours, self._manager = module, ours, ACTIVE_CHECKPOINTS.get()
        self.io, self.path, self.is_loading = _InMemory(), None, False
        self.finished, self.drawn, self._done = False, 0, 0
        self._initial: dict[tuple[int, str], str] = {}
        self._found: Any = None
        if self._manager is None:
            return
        self._key, self._started = self._manager.next_key(), self._manager.cpu_seconds()
        if (found := self._manager.load(self._key)) is None:
            return
        self._manager.credit(found["cpu_seconds"])
        self._found = _decoded(found["state"])
        self.drawn, self._done = self._found["counts"]
        if "lightning" in self._found:
            self.io.checkpoint, self.path = self._found["lightning"], IN_MEMORY
            log.info("going on from a checkpoint, after step %d", self.drawn)
        else:
            load_weights(module, self._found["weights"])
            self._restore(ours)
            self.finished = True

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        if self._manager is not None:
            members = _attributes(self._owners(trainer))
            self._initial = {key: fingerprint(value) for key, value in members}

    def on_fit_start(self, *_: Any) -> None:
        self.is_loading = self.path is not None

    def on_train_start(self, *_: Any) -> None:
        self.is_loading = False

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        # Only now, as the hooks that start a training may have set these anew.
        if self._found is not None:
            trainer.callback_metrics.update(self._found["metrics"])
            self._restore(self._owners(trainer))
        elif self._manager is not None and self.drawn and self._manager.is_due():
            trainer.save_checkpoint(IN_MEMORY, weights_only=False)
            checkpoint = self.io.checkpoint
            checkpoint.pop(LightningModule.CHECKPOINT_HYPER_PARAMS_KEY, None)
            # Lightning has counted this epoch already, and would skip it.
            for counts in checkpoint["loops"]["fit_loop"]["epoch_progress"].values():
                counts["ready"] -= 1
            self._save(
                self._owners(trainer), lightning=checkpoint, metrics=trainer.callback_metrics
            )

    def on_train_batch_end(self, *_: Any) -> None:
        self._done += 1

    def teardown(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        # Later than `on_train_end`, where a callback may still change the weights.
        self._save(self._ours, weights=weights_of(module))

    def _owners(self, trainer: Trainer) -> list[object]:
        """List the objects whose attributes may be state that Lightning does not save."""
        _, *callbacks = vars(trainer)["callbacks"]
        theirs = [
            each
            for each in callbacks
            if each not in self._ours and not isinstance(each, ProgressBar)
            if type(each).state_dict is Callback.state_dict
        ]
        modules = [] if isinstance(self._module, ResumableModule) else self._module.modules()
        layers = [each for each in modules if not type(each).__module__.startswith("torch.")]
        return [*self._ours, *theirs, *layers]

    def _save(self, owners: Sequence[object], **state: object) -> None:
        if self._manager is None:
            return
        state["attributes"] = {
            key: value
            for key, value in _attributes(owners)
            if self._initial.get(key) != fingerprint(value)
        }
        state |= {"counts": [self.drawn, self._done], "torch_rng": torch.get_rng_state()}
        if isinstance(self._module, ResumableModule):
            state["progress"] = self._module.progress(self._done)
        try:
            encoded = _encoded(state)
        except TypeError as error:
            log.warning("warning: this training would start again if it were killed: %s", error)
            self._manager = None
            return
        seconds = self._manager.cpu_seconds() - self._started
        self._manager.save(self._key, {"state": encoded, "cpu_seconds": seconds})

    def _restore(self, owners: Sequence[object]) -> None:
        found, self._found = self._found, None
        for (owner, name), value in found["attributes"].items():
            vars(owners[owner])[name] = value
        if isinstance(self._module, ResumableModule):
            self._module.resume(found["progress"])
        torch.set_rng_state(found["torch_rng"])


class _InMemory(TorchCheckpointIO):
    """Holds our checkpoint. Any other, such as one of `ModelCheckpoint`, is a file as usual."""

    checkpoint: dict[str, Any]

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, *more: Any, **keys: Any
    ) -> None:
        if path == IN_MEMORY:
            self.checkpoint = checkpoint
        else:
            super().save_checkpoint(checkpoint, path, *more, **keys)

    def load_checkpoint(self, path: Any, *more: Any, **keys: Any) -> dict[str, Any]:
        return (
            self.checkpoint if path == IN_MEMORY else super().load_checkpoint(path, *more, **keys)
        )


def _attributes(owners: Sequence[object]) -> Iterator[tuple[tuple[int, str], object]]:
    for number, owner in enumerate(owners):
        for name, value in vars(owner).items():
            if name not in NOT_STATE and not isinstance(value, nn.Module):
                yield (number, name), value


def _encoded(value: Any) -> Any:
    """Copy `value` as JSON values and arrays, with the name of each type that those would lose."""
    kind = type(value).__name__
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Tensor):
        return {"Tensor": value.detach().cpu().numpy().copy()}
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return {"ndarray" if isinstance(value, np.ndarray) else "scalar": np.array(value)}
    if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
        return {"Generator": value.bit_generator.state}
    if type(value) is deque:
        return {kind: [_encoded(list(value)), value.maxlen]}
    if type(value) in CONTAINERS.values():
        return {kind: list(map(_encoded, value))}
    if type(value) in MAPPINGS.values():
        return {kind: [[_encoded(key), _encoded(each)] for key, each in value.items()]}
    raise TypeError(f"its state has a {kind}, which the store cannot hold")


def _decoded(value: State | Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    match kind:
        case "Tensor":
            return torch.tensor(content)
        case "ndarray":
            return content
        case "scalar":
            return content[()]
        case "Generator":
            (rng := np.random.default_rng()).bit_generator.state = content
            return rng
        case "deque":
            return deque(_decoded(content[0]), content[1])
    if kind in CONTAINERS:
        return CONTAINERS[kind](map(_decoded, content))
    return MAPPINGS[kind]({_decoded(key): _decoded(each) for key, each in content})
