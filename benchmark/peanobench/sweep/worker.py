"""What a launcher runs for each job, so that its results or crashes end up in the store."""

import logging
import multiprocessing
import os
import time
import traceback
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from threading import Thread
from typing import Self

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn
from hydra.utils import to_absolute_path
from omegaconf import DictConfig

from peanobench.config.hydra_private import job_value
from peanobench.config.plugins import plugin_folders, plugins
from peanobench.config.schema import RunConfig
from peanobench.config.validation import checked_seeds, job_config
from peanobench.data import State
from peanobench.errors import BadInput, is_order_to_stop
from peanobench.evaluation.datasets import DATASETS
from peanobench.reporting.summary import titles
from peanobench.store.record import Record, crash_record
from peanobench.store.store import Store
from peanobench.sweep.preflight import settled
from peanobench.sweep.provenance import as_in_the_plan, as_recorded, forget_plan
from peanobench.sweep.recorder import Recorder
from peanobench.sweep.signals import stoppable
from peanobench.utils import collect_less_garbage, hide_progress

log = logging.getLogger(__name__)

# How often a worker of joblib's pool looks whether its sweep is still alive.
WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class TaskFunction:
    """What Hydra calls with each job's config, perhaps in another process.

    `command` is the command that runs the sweep, and `folders` are those of the user's plugins.
    `token` tells this sweep from any other that the process has served.
    """

    command: str
    folders: tuple[str, ...]
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        forget_plan()

    @stoppable
    def __call__(self, composed: DictConfig) -> list[str]:
        """Run the job. Returns what went wrong, since to raise would end the other jobs."""
        _set_up_pool_worker()
        DATASETS.serve(self.token)
        with plugin_folders(filter(os.path.isdir, self.folders)):
            # This also puts the folders on Python's path.
            plugins()
            config = settled(job_config(composed, dict(HydraConfig.get().runtime.choices)))
            config = as_in_the_plan(config)
            store = Store(to_absolute_path(config.store))
            # Another sweep may have finished some while this job waited.
            seeds = [
                seed
                for seed in checked_seeds([config.seed])
                if config.rerun or not store.is_done(config.record_id(seed))
            ]
            worker = Worker(config, Recorder(store, config, config.sweep))
            if seeds:
                worker.run(seeds)
            return worker.errors


@dataclass(frozen=True)
class JobResult:
    """How a job ended. One that died could not store its crash, and has its `traceback` here."""

    errors: list[str]
    traceback: str | None = None

    @classmethod
    def of(cls, returned: JobReturn) -> Self:
        if isinstance(value := job_value(returned), BaseException):
            return cls.of_death(f"{type(value).__name__}: {value}", value)
        return cls(value)

    @classmethod
    def of_death(cls, cause: str, error: BaseException) -> Self:
        return cls([cause], "".join(traceback.format_exception(error)))


@dataclass
class Worker:
    """Runs a job's seeds together. If that crashes, it runs them one by one to find which did."""

    config: RunConfig
    recorder: Recorder
    errors: list[str] = field(default_factory=list)
    # The errors that need no traceback.
    _told: set[str] = field(default_factory=set)

    def run(self, seeds: list[int]) -> None:
        log.info("%s seed=%s", *titles([self.config]), ",".join(map(str, seeds)))
        # This imports torch, which a sweep with nothing to train can do without.
        from peanobench.sweep import job

        cache = job.cache_for(self.config, seeds, self.recorder.store, self.recorder)
        try:
            with as_recorded(self.config) as files:
                results = job.train_and_score(self.config, seeds, cache, self.recorder)
            for record, _ in results if files else ():
                record["files"] = files
            if self._save(results):
                cache.checkpoints.discard()
            return
        except (Exception, SystemExit) as error:
            if is_order_to_stop(error):
                raise
            message, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
            if isinstance(error, BadInput):
                # It says all there is to say.
                self._told.add(message)
        finally:
            self.recorder.close()
        cache.checkpoints.discard()
        self._crashed(seeds, message, trace)

    def _crashed(self, seeds: list[int], message: str, trace: str) -> None:
        if len(seeds) > 1:
            log.error("the job crashed, so its seeds run one by one: %s", message)
            for seed in seeds:
                self.run([seed])
            return
        log.error("seed %d crashed: %s", *seeds, message if message in self._told else trace)
        self._told.add(message)
        self.errors.append(message)
        self._save([(crash_record(self.config, seeds[0], message, trace), None)])

    def _save(self, results: Sequence[tuple[Record, State | None]]) -> bool:
        if failure := self.recorder.save(results, keep_done=not self.config.rerun):
            self.errors.append(failure)
        return failure is None


@cache
def _set_up_pool_worker() -> None:
    """This is the one place that uses joblib's private names."""
    process = multiprocessing.current_process()
    if not process.name.startswith("LokyProcess"):
        return
    # Several workers would draw over each other.
    hide_progress()
    collect_less_garbage()
    # Not asked of the system, since the sweep may be dead already.
    parent = vars(process)["_parent_pid"]
    if os.name == "posix":
        Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """A worker whose sweep was killed would go on with the queue, and then idle for minutes."""
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os._exit(1)
