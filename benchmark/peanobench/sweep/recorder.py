"""Putting a job's results in the store, and giving them and its curves to the config's logger."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from peanobench.config.build import build, locate
from peanobench.config.schema import RunConfig
from peanobench.data import State
from peanobench.errors import is_order_to_stop
from peanobench.reporting.loggers import (
    LightningLogger,
    LiveLogger,
    Logger,
    NoLogger,
    Run,
    log_folder,
)
from peanobench.store.locks import locked
from peanobench.store.record import Record, new_record
from peanobench.store.store import Store

log = logging.getLogger(__name__)


def build_logger(config: RunConfig) -> Logger:
    if hasattr(locate(config.logger["_target_"]), "log_metrics"):
        return LightningLogger(partial(build, config.logger))
    logger: Logger = build(config.logger)
    return logger


class Recorder:
    """Puts results in the store first, and then gives them to the logger, once each."""

    def __init__(self, store: Store, config: RunConfig, sweep: str | None) -> None:
        self.store, self.config, self.sweep = store, config, sweep

    def save(self, results: Sequence[tuple[Record, State | None]], keep_done: bool) -> str | None:
        """Returns why they could not all be saved, if so."""
        failure = None
        try:
            for record, state in results:
                self.store.save(record, state, keep_done, to_log=self._logs)
        except OSError as error:
            failure = f"cannot save to the store {self.store.root}: {error.strerror}"
            log.error("%s", failure)
        for record, _ in results:
            self._log(record["id"])
        return failure

    def catch_up(self, ids: Iterable[str]) -> None:
        """Log what an earlier run stored and did not log, unless the logger still fails."""
        all(map(self._log, ids))

    @cached_property
    def live_logger(self) -> LiveLogger | None:
        """The logger, if it takes curves. One that cannot be built is reported with its record."""
        try:
            logger = build_logger(self.config)
        except Exception:
            return None
        return logger if isinstance(logger, LiveLogger) else None

    def curves_of(self, seed: int) -> "Curves | None":
        if self.live_logger is None:
            return None
        record = {**new_record(self.config, seed), "sweep": self.sweep}
        return Curves(self.live_logger, record, self.store.root)

    def folder_of(self, seed: int) -> Path:
        return log_folder(self.store.root, self.config.record_id(seed))

    def close(self) -> None:
        """End the runs that were opened for curves and never got their records."""
        try:
            if self.live_logger is not None:
                self.live_logger.close()
        except Exception as error:
            log.warning("warning: the logger failed: %s", error)

    @property
    def _logs(self) -> bool:
        return not self.config.logger["_target_"].endswith(f".{NoLogger.__name__}")

    def _log(self, id_: str) -> bool:
        store = self.store
        if not (self._logs and store.is_unlogged(id_)):
            return True
        try:
            # Not the record's own lock: a logger may wait for a server, and no saving must.
            with locked(store.root / "locks" / f"log-{id_[:2]}"):
                if store.is_unlogged(id_) and (record := store.get(id_)):
                    logger = self.live_logger or build_logger(self.config)
                    logger.log({**record, "sweep": self.sweep}, store.root)
                    self._mark_logged(record)
        except Exception as error:
            if is_order_to_stop(error):
                raise
            log.warning("warning: record %s is stored, but logging it failed: %s", id_, error)
            return False
        return True

    def _mark_logged(self, record: Record) -> None:
        """Unless a rerun has replaced it meanwhile."""
        with self.store.locked(record["id"]):
            if self.store.get(record["id"]) == record:
                self.store.mark_logged(record["id"])


class Curves:
    """One seed's way to a live logger. Its run opens on first use. A failure costs no training."""

    def __init__(self, logger: LiveLogger, record: dict[str, Any], folder: Path) -> None:
        self._logger, self._record, self._folder, self._failed = logger, record, folder, False

    @property
    def experiment(self) -> Any:
        return self._run().experiment

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        try:
            if not self._failed:
                self._run().write(network, step, metrics)
        except Exception as error:
            if is_order_to_stop(error):
                raise
            self._failed = True
            log.warning("warning: training goes on without curves, as logging failed: %s", error)

    def _run(self) -> Run:
        return self._logger.run_of(self._record, self._folder)
