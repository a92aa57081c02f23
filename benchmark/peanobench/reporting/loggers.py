"""Loggers. Each gets a record once it is safely in the store, and a live one also gets its curves.

A seed may train several networks, which are numbered from 1 in the order that they start.
"""

import csv
import io
import logging
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal, Protocol

from peanobench.io.files import write_whole
from peanobench.reporting import wandb_runs
from peanobench.reporting.export import as_text

FLUSH_SECONDS = 2

Logged = dict[str, Any]
"""A record, with its sweep's name under `sweep`."""


class Logger(Protocol):
    def log(self, record: Logged, folder: Path) -> None:
        """Publish a record. Keep any files under `folder`, which is the store's."""


class NoLogger:
    def log(self, record: Logged, folder: Path) -> None:
        pass


def log_folder(store: Path, record_id: str) -> Path:
    return store / "logs" / record_id


class Run(ABC):
    """One record's place in a logger. `experiment` is the logging library's own object."""

    experiment: Any = None

    @abstractmethod
    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None: ...

    @abstractmethod
    def close(self, record: Logged | None) -> None:
        """End it, with its results unless the job was cut off."""


class LiveLogger(ABC):
    """A logger that can open a record's run while it trains. `live` says whether it always does."""

    def __init__(self, live: bool = True) -> None:
        self.live, self._runs = live, dict[str, Run]()

    @abstractmethod
    def open(self, record: Logged, folder: Path) -> Run: ...

    def run_of(self, record: Logged, folder: Path) -> Run:
        if record["id"] not in self._runs:
            self._runs[record["id"]] = self.open(record, folder)
        return self._runs[record["id"]]

    def log(self, record: Logged, folder: Path) -> None:
        was_live, run = record["id"] in self._runs, self.run_of(record, folder)
        rows: dict[int, dict[str, float]] = defaultdict(dict)
        for name, curve in record.get("curves", {}).items():
            # Only base models are logged as they train.
            for step, loss in curve if name.startswith("successor/") or not was_live else ():
                if loss is not None:
                    rows[step][f"train/{name}"] = loss
        for step in sorted(rows):
            run.write(1, step, rows[step])
        self._runs.pop(record["id"]).close(record)

    def close(self) -> None:
        while self._runs:
            self._runs.popitem()[1].close(None)


def _named(network: int, metrics: Mapping[str, float]) -> dict[str, float]:
    prefix = f"network_{network}/" if network > 1 else ""
    return {prefix + name: value for name, value in metrics.items()}


class CsvLogger(LiveLogger):
    """Writes logs/ID/metrics.csv, with a row for each network and step."""

    def open(self, record: Logged, folder: Path) -> Run:
        return _CsvRun(log_folder(folder, record["id"]) / "metrics.csv")


class _CsvRun(Run):
    """It keeps the rows from before a kill. Training is repeatable, so they still hold."""

    def __init__(self, path: Path) -> None:
        self._path, self._written_at = path, -float("inf")
        self._rows: dict[tuple[int, int], dict[str, object]] = defaultdict(dict)
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            suppress(OSError, KeyError, TypeError, ValueError),
            path.open(encoding="utf-8") as file,
        ):
            for row in csv.DictReader(file):
                self._rows[int(row.pop("network")), int(row.pop("step"))].update(row)

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        self._rows[network, step] |= {str(as_text(name)): each for name, each in metrics.items()}
        if time.monotonic() - self._written_at >= FLUSH_SECONDS:
            self.close(None)

    def close(self, record: Logged | None) -> None:
        names = dict.fromkeys(["network", "step", *(k for row in self._rows.values() for k in row)])
        writer = csv.DictWriter(text := io.StringIO(), list(names), lineterminator="\n")
        writer.writeheader()
        for network, step in sorted(self._rows):
            writer.writerow(self._rows[network, step] | {"network": network, "step": step})
        write_whole({self._path: text.getvalue().encode()})
        self._written_at = time.monotonic()


class TensorBoardLogger(LiveLogger):
    """Writes TensorBoard's events to logs/ID."""

    def open(self, record: Logged, folder: Path) -> Run:
        from torch.utils.tensorboard import SummaryWriter

        place = log_folder(folder, record["id"])
        return _TensorBoardRun(SummaryWriter(str(place), flush_secs=FLUSH_SECONDS))


class _TensorBoardRun(Run):
    def __init__(self, writer: Any) -> None:
        self.experiment = writer

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        for name, value in _named(network, metrics).items():
            self.experiment.add_scalar(name, value, step)

    def close(self, record: Logged | None) -> None:
        for level, risk in record["risk"].items() if record else ():
            self.experiment.add_scalar("risk_by_level", risk, int(level))
        self.experiment.close()


class LightningLogger(LiveLogger):
    """For a config that names one of Lightning's loggers. `make` builds one for each record."""

    def __init__(self, make: Callable[[], Any]) -> None:
        super().__init__()
        self._make = make

    def open(self, record: Logged, folder: Path) -> Run:
        from lightning.pytorch.utilities import rank_zero_only

        # Lightning takes this from SLURM_PROCID or RANK, and above 0 its loggers do nothing.
        rank_zero_only.rank = 0  # type: ignore[attr-defined]
        (logger := self._make()).log_hyperparams({"id": record["id"], **record["config"]})
        return _LightningRun(logger)


class _LightningRun(Run):
    def __init__(self, logger: Any) -> None:
        self._logger, self.experiment = logger, getattr(logger, "experiment", None)

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        self._logger.log_metrics(_named(network, metrics), step)

    def close(self, record: Logged | None) -> None:
        if is_ok := record is not None and record["status"] == "ok":
            self._logger.log_metrics({"dgr": record and record["dgr"]})
        self._logger.finalize("success" if is_ok else "failed")


class WandbLogger(LiveLogger):
    """Makes one Weights & Biases run for each record."""

    def __init__(
        self,
        mode: Literal["offline", "online"],
        project: str,
        entity: str | None,
        live: bool | None = None,
    ) -> None:
        super().__init__(mode == "online" if live is None else live)
        self.mode, self.project, self.entity = mode, project, entity

    def log(self, record: Logged, folder: Path) -> None:
        self._check_server()
        # On a full disk, W&B prints a traceback for each line that its debug log cannot take...
        loud, logging.raiseExceptions = logging.raiseExceptions, False
        try:
            super().log(record, folder)
        finally:
            logging.raiseExceptions = loud
        # ...and says nothing of a run that it has cut short. This raises instead.
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"room")

    def open(self, record: Logged, folder: Path) -> Run:
        self._check_server()
        run = wandb_runs.Project(self.mode, self.project, self.entity).run_for(record, folder)
        return _SentRun() if run is None else _WandbRun(run)

    def close(self) -> None:
        runs, self._runs = self._runs.values(), {}
        # All at once, since in an outage each waits for as long as it may.
        with ThreadPoolExecutor(max(1, len(runs))) as threads:
            list(threads.map(lambda run: run.close(None), runs))

    def _check_server(self) -> None:
        if self.mode == "online":
            wandb_runs.SERVER.check()


class _SentRun(Run):
    """The server has all of this record already."""

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        pass

    def close(self, record: Logged | None) -> None:
        pass


class _WandbRun(Run):
    def __init__(self, run: Any) -> None:
        self.experiment, self._defined = run, set[str]()

    def write(self, network: int, step: int, metrics: Mapping[str, float]) -> None:
        # Each network counts its own steps, and W&B's own step must only rise.
        for name in (named := _named(network, metrics)).keys() - self._defined:
            self.experiment.define_metric(name, step_metric="train_step")
        self._defined |= named.keys()
        self.experiment.log({"train_step": step, **named})

    def close(self, record: Logged | None) -> None:
        is_ok = False
        try:
            if record is not None:
                wandb_runs.add_results(self.experiment, record)
                is_ok = record["status"] == "ok"
        finally:
            wandb_runs.finish(self.experiment, is_ok)
