"""Watching a seed's trainings: validation, the curves that loggers get, and the user's callbacks.

The risk at unseen levels is computed here and handed to loggers. It is never returned, and nothing
that a method or a callback is given leads to it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import torch
from lightning.pytorch import Callback
from lightning.pytorch.loggers import Logger

from peanobench.data import Batch, Hypothesis, Levels, wrong_examples
from peanobench.slots import answers
from peanobench.training.data import TrainRequest

LOSS, RATE, VALIDATION_RISK = "train/loss", "train/lr", "val/risk"

ModelAt = Callable[[int], Hypothesis]
"""From a level to the network in training, as it answers there."""


class CurveWriter(Protocol):
    @property
    def experiment(self) -> Any:
        """The logging library's own object, which Lightning calls the experiment."""

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None: ...


@dataclass(kw_only=True)
class Monitor:
    """All that watches one seed.

    Attributes:
        validation: Gives held-out examples of each training level.
        writer: That of the config's logger.
        live: Whether `writer` gets curves even from trainings that Lightning's loop does not run.
        loggers: The user's own objects.
        callbacks: Makes the callbacks of one training, if the user asked for any.
        folder: For files that callbacks write.
    """

    validation: Callable[[], Levels] = dict
    writer: CurveWriter | None = None
    live: bool = False
    loggers: Sequence[Logger] = ()
    callbacks: Callable[[], list[Callback]] | None = None
    folder: Path | None = None
    trainings: int = 0

    @property
    def wants_curves(self) -> bool:
        return self.live or bool(self.loggers)

    def begin(self, request: TrainRequest) -> "TrainingLog":
        self.trainings += 1
        return TrainingLog(self, request, self.trainings)


class TrainingLog:
    """The curves of one training, which is the seed's network number `network`."""

    def __init__(self, monitor: Monitor, request: TrainRequest, network: int) -> None:
        self.monitor, self.network, self._space = monitor, network, request.learner.space
        self.tags = {"seed": float(request.learner.seed), "network": float(network)}
        held_out = monitor.validation()
        self.validation = {k: held_out[k] for k in request.data if k in held_out} or held_out

    def write(self, step: int, metrics: Mapping[str, float], to_loggers: bool = True) -> None:
        """Lightning's loop gives its metrics to the user's loggers itself."""
        if self.monitor.writer is not None:
            self.monitor.writer.write(self.network, step, metrics)
        for logger in self.monitor.loggers if to_loggers else ():
            # Lightning numbers steps from 0.
            logger.log_metrics({**metrics, **self.tags}, step - 1)

    def validate(self, step: int, model_at: ModelAt) -> float | None:
        """Give the mean validation risk over the levels, and log the risk at unseen ones."""
        # A model may draw random numbers as it answers, and to watch it must not change it.
        with torch.random.fork_rng(devices=[]):
            if (watched := _watched.get()) is not None and watched.unseen:
                sets = watched.unseen.items()
                risks = {f"test/risk_{k}": self._risk(model_at(k), batch) for k, batch in sets}
                if watched.hold_back:
                    watched.held.append(partial(self.write, step, risks))
                else:
                    self.write(step, risks)
            own = [self._risk(model_at(level), batch) for level, batch in self.validation.items()]
        return fmean(own) if own else None

    def _risk(self, model: Hypothesis, batch: Batch) -> float:
        outputs = answers(self._space, model, batch.inputs)
        return float(wrong_examples(outputs, batch.targets).mean())


@dataclass
class _Watched:
    monitors: Mapping[int, Monitor]
    unseen: Levels
    hold_back: bool
    held: list[Callable[[], None]] = field(default_factory=list)


_watched: ContextVar[_Watched | None] = ContextVar("watched", default=None)


def monitor_of(request: TrainRequest) -> Monitor:
    watched = _watched.get()
    return Monitor() if watched is None else watched.monitors[request.learner.seed]


@contextmanager
def monitoring(monitors: Mapping[int, Monitor], unseen: Levels, hold_back: bool) -> Iterator[None]:
    """Watch each seed's trainings inside the block.

    Args:
        monitors: By seed.
        unseen: The test sets whose risk the user wants to see over steps.
        hold_back: Whether loggers get that risk only after the block, as code that runs in it
            could read their files.
    """
    token = _watched.set(watched := _Watched(monitors, unseen, hold_back))
    try:
        yield
    finally:
        _watched.reset(token)
    for write in watched.held:
        write()
    for monitor in monitors.values():
        for logger in monitor.loggers:
            logger.save()
