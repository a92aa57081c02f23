"""What a launcher runs: one job, whose results or crashes end up in the store."""

import logging
import traceback
from dataclasses import dataclass, field
from functools import partial

from hydra.core.hydra_config import HydraConfig
from hydra.utils import to_absolute_path
from omegaconf import DictConfig

from peanobench.config.data_files import describe_data
from peanobench.config.settings import Settings, parameters, plain, settings_of
from peanobench.config.validation import checked_seeds
from peanobench.core.digest import digest
from peanobench.core.errors import raised_in
from peanobench.core.journal import Journal
from peanobench.evaluation.memory import Memory
from peanobench.learners.sharing import SharingLearner
from peanobench.reporting.summary import titles
from peanobench.store.folder import Store
from peanobench.store.record import crash_record, record_id, versions
from peanobench.sweep.delivery import Delivery
from peanobench.sweep.job import Result, train_and_score
from peanobench.sweep.pooled import settle_in

log = logging.getLogger(__name__)

DRAWN = Memory()


def run_job(config: DictConfig) -> list[str]:
    """Hydra's task function. Returns what went wrong: to exit would end the other jobs."""
    settle_in()
    describe_data(config)
    settings = settings_of(config, dict(HydraConfig.get().runtime.choices))
    store = Store(to_absolute_path(config.store))
    # Another sweep may have finished some while this job waited.
    seeds = [
        seed
        for seed in checked_seeds([plain(config.seed)])
        if config.rerun or not store.is_done(record_id(settings, seed))
    ]
    delivery = Delivery(store, plain(config.logger), config.sweep)
    worker = Worker(settings, delivery, config.rerun, config.checkpoint_seconds)
    if seeds:
        worker.run(seeds)
    return worker.troubles


@dataclass
class Worker:
    settings: Settings
    delivery: Delivery
    rerun: bool
    checkpoint_seconds: float
    troubles: list[str] = field(default_factory=list)

    def run(self, seeds: list[int]) -> None:
        log.info("%s seed=%s", *titles([self.settings]), ",".join(map(str, seeds)))
        store, job = self.delivery.store, digest([parameters(self.settings), seeds, versions()])
        journal = Journal(store.checkpoints, job, self.checkpoint_seconds)
        sharing = partial(
            SharingLearner,
            recipe=self._recipe(),
            shelf=store.base_models,
            journal=journal,
            reuse=not self.rerun,
        )
        try:
            with journal.opened():
                clock = journal.cpu_seconds
                results = train_and_score(self.settings, seeds, sharing, clock, DRAWN)
            if self._deliver(results):
                journal.discard()
            return
        except (Exception, SystemExit) as error:
            if _is_order_to_stop(error):
                raise
            message, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
        journal.discard()
        self._crashed(seeds, message, trace)

    def _crashed(self, seeds: list[int], message: str, trace: str) -> None:
        if len(seeds) > 1:
            log.error("the job crashed, so its seeds run one by one: %s", message)
            for seed in seeds:
                self.run([seed])
            return
        log.error("seed %d crashed: %s", *seeds, message if message in self.troubles else trace)
        self.troubles.append(message)
        self._deliver([(crash_record(self.settings, seeds[0], message, trace), None)])

    def _deliver(self, results: list[Result]) -> bool:
        if trouble := self.delivery.deliver(results, keep_done=not self.rerun):
            self.troubles.append(trouble)
        return trouble is None

    def _recipe(self) -> str:
        given, parts = parameters(self.settings), ("model", "train")
        sources = [given.get("sources", {}).get(part) for part in parts]
        return digest([[given[part] for part in parts], sources, versions()])


def _is_order_to_stop(error: BaseException) -> bool:
    """A signal, or submitit's time limit. An exit from anywhere else is a crash."""
    origin = raised_in(error)
    from_signal = isinstance(error, SystemExit) and origin in ("peanobench", "lightning")
    return from_signal or origin == "submitit"
