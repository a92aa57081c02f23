"""Results go to the store first, and then to the logger, once each."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from peanobench.config.settings import Settings, build
from peanobench.reporting.logger import Logger, NoLogger
from peanobench.store.folder import Store
from peanobench.sweep.job import Result

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Delivery:
    store: Store
    logger: Settings
    sweep: str | None

    def deliver(self, results: Sequence[Result], keep_done: bool) -> str | None:
        """Returns why they could not all be saved, if so."""
        trouble = None
        try:
            for record, state in results:
                self.store.save(record, state, keep_done, to_log=self._logs)
        except OSError as error:
            trouble = f"cannot save to the store {self.store.root}: {error.strerror}"
            log.error("%s", trouble)
        for record, _ in results:
            self._log(record["id"])
        return trouble

    def catch_up(self, ids: Iterable[str]) -> None:
        """Log what an earlier attempt stored and did not log, unless the logger still fails."""
        all(map(self._log, ids))

    @property
    def _logs(self) -> bool:
        return not self.logger["_target_"].endswith(f".{NoLogger.__name__}")

    def _log(self, id_: str) -> bool:
        store = self.store
        if not (self._logs and store.is_unlogged(id_)):
            return True
        try:
            with store.locked(id_):
                if store.is_unlogged(id_) and (record := store.get(id_)):
                    logger: Logger = build(self.logger)
                    logger.log(record | {"sweep": self.sweep}, store.root)
                    store.mark_logged(id_)
        except Exception as error:
            log.warning("warning: record %s is stored, but logging it failed: %s", id_, error)
            return False
        return True
