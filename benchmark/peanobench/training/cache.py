"""Keeping work in the store: checkpoints of a running job, and finished base models."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from peanobench.data import State, stored_space
from peanobench.method import Outcome
from peanobench.training.data import TrainRequest
from peanobench.utils import cpu_seconds, digest

log = logging.getLogger(__name__)


class Cache(Protocol):
    """Holds states that could be computed again, so `put` may fail without harm."""

    def get(self, key: str) -> State | None: ...

    def put(self, key: str, state: State) -> None: ...

    def clear(self, prefix: str) -> None: ...


class CheckpointManager:
    """Saves the trainings of one job, so that the job can go on after it was killed.

    A job is repeatable, so its n-th training is the same one each time that it is run, and that
    number is enough to name a checkpoint. They are written every `interval` seconds, so a short
    job never writes one.
    """

    def __init__(self, cache: Cache, job: str, interval: float) -> None:
        self._cache, self._job, self._interval = cache, job, interval
        self._scope, self._numbers = job, count()
        self._unwritten: dict[str, State] = {}
        self._written_at = time.monotonic()
        self._credit = 0.0

    def cpu_seconds(self) -> float:
        """Read a clock that also counts work which was taken from the store and not redone."""
        return cpu_seconds() + self._credit

    def credit(self, seconds: float) -> None:
        self._credit += seconds

    def next_key(self) -> str:
        return f"{self._job}-{digest([self._scope, next(self._numbers)])}"

    @contextmanager
    def scope(self, name: object) -> Iterator[None]:
        """Number the trainings inside separately, so that those after keep their numbers.

        This is for trainings that a later run of the job may skip, having found them cached.
        """
        scope, outer = digest([self.next_key(), name]), (self._scope, self._numbers)
        self._scope, self._numbers = scope, count()
        try:
            yield
        finally:
            self._scope, self._numbers = outer

    def load(self, key: str) -> State | None:
        return self._cache.get(key)

    def is_due(self) -> bool:
        return time.monotonic() - self._written_at >= self._interval

    def save(self, key: str, checkpoint: State) -> None:
        self._unwritten[key] = checkpoint
        if self.is_due():
            while self._unwritten:
                self._cache.put(*self._unwritten.popitem())
            self._written_at = time.monotonic()

    def discard(self) -> None:
        self._cache.clear(self._job)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Checkpoint all training inside the block, without methods having to pass this on."""
        token = ACTIVE_CHECKPOINTS.set(self)
        try:
            yield
        finally:
            ACTIVE_CHECKPOINTS.reset(token)


ACTIVE_CHECKPOINTS: ContextVar[CheckpointManager | None] = ContextVar("checkpoints", default=None)

Train = Callable[[Sequence[TrainRequest]], list[Outcome[State]]]


@dataclass(frozen=True)
class BaseModelCache:
    """Trains each base model once, whichever methods and depths ask for it.

    `recipe` is a hash of all that shapes a model besides its request. Unless `reuse` is set,
    models are only written.
    """

    cache: Cache
    recipe: str
    checkpoints: CheckpointManager
    reuse: bool

    def get_or_train(
        self, requests: Sequence[TrainRequest], train: Train, device: str
    ) -> list[Outcome[State]]:
        keys = [self._key(request, device) for request in requests]
        found = [self._find(key) for key in keys]
        missing = [index for index, outcome in enumerate(found) if outcome is None]
        if taken := len(requests) - len(missing):
            log.info("base models taken from the store: %d", taken)
        with self.checkpoints.scope([missing, device]):
            started = self.checkpoints.cpu_seconds()
            trained = train([requests[index] for index in missing]) if missing else []
            spent = self.checkpoints.cpu_seconds() - started
        per_step = spent / max(1, sum(outcome.steps for outcome in trained))
        for index, outcome in zip(missing, trained, strict=True):
            if key := keys[index]:
                self.cache.put(key, vars(outcome) | {"cpu_seconds": per_step * outcome.steps})
        fresh = iter(trained)
        return [outcome or next(fresh) for outcome in found]

    def _find(self, key: str | None) -> Outcome[State] | None:
        if not (self.reuse and key and (stored := self.cache.get(key))):
            return None
        # A method costs the same whether it came first or second.
        self.checkpoints.credit(stored.pop("cpu_seconds"))
        return Outcome(**stored)

    def _key(self, request: TrainRequest, device: str) -> str | None:
        """Hash a request. One with code in its options cannot be hashed, and gets None."""
        learner, options = request.learner, request.options
        if options.conditioning is not None or options.objective is not None:
            return None
        data = [[level, batch.inputs, batch.targets] for level, batch in request.data.items()]
        described = vars(options) | {
            "hidden": options.hidden or learner.hidden,
            "penalty": options.penalty and vars(options.penalty),
            "level_weights": options.level_weights and list(options.level_weights.items()),
        }
        place = self.recipe, device, stored_space(learner.space), learner.seed
        return digest([place, data, request.start, described])
