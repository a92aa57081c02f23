"""A record's model, for the commands that apply one."""

import logging
from functools import cached_property

from peanobench.config.settings import build_method
from peanobench.config.stored import restore
from peanobench.core.data import Space
from peanobench.core.errors import BadInput
from peanobench.core.protocols import Hypothesis, OutOfReach, Solution
from peanobench.evaluation.slots import slotted_space
from peanobench.store.folder import Store
from peanobench.store.record import Record

log = logging.getLogger(__name__)


class StoredModel:
    """It is loaded when first asked for a level, so that bad input need not wait for torch."""

    def __init__(self, store: Store, record: Record) -> None:
        if record["status"] != "ok":
            raise BadInput(
                f"record {record['id']} has no model, as its run crashed: {record['error']}"
            )
        self.store, self.record = store, record
        self.space = Space(*(record["space"][key] for key in ("form", "symbols", "labels")))

    def at(self, level: int | None) -> Hypothesis:
        try:
            return self._solution.at(level)
        except OutOfReach as limit:
            last = self.record["depth"] + limit.times
            raise BadInput(f"--level {level} is past this model's last, {last}: {limit}") from limit

    @cached_property
    def _solution(self) -> Solution:
        record, state = self.record, self.store.state(self.record)
        solution = build_method(restore(record["config"])).load(slotted_space(self.space), state)
        if stage := record["failed_stage"]:
            log.warning("warning: this run failed at %s (%s)", stage, record["reason"])
        elif (report := record["report"].get("successor", {})).get("verdict") == "unchecked":
            log.warning("warning: this run's rule is unchecked: %s", report["grounds"])
        return solution
