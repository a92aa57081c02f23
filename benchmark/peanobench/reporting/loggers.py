"""Loggers, which get each record once it is safely in the store."""

import glob
import logging
import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Literal, Protocol

from peanobench.store.record import FLAGS

CELL = ("task", "method", "paradigm", "model", "depth", "seed")
SUMMARY = ("id", "status", "error", "failed_stage", "steps", "dgr", "reach", "length_control")


class Logger(Protocol):
    def log(self, record: dict[str, Any], folder: Path) -> None:
        """Publish a record, with its sweep's name under `sweep`. Keep any files under `folder`."""


class NoLogger:
    def log(self, record: dict[str, Any], folder: Path) -> None:
        pass


@dataclass(frozen=True)
class WandbLogger:
    """Makes one Weights & Biases run for each record."""

    mode: Literal["offline", "online"]
    project: str
    entity: str | None

    def log(self, record: dict[str, Any], folder: Path) -> None:
        # On a full disk, W&B prints a traceback for each line that its debug log cannot take...
        loud, logging.raiseExceptions = logging.raiseExceptions, False
        try:
            self._log(record, folder)
        finally:
            logging.raiseExceptions = loud
        # ...and says nothing of a run that it has cut short. This raises instead.
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"room")

    def _log(self, record: dict[str, Any], folder: Path) -> None:
        # W&B reads this on import. Left on, it calls home even when offline.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        # A table waits there until it is sent, so it belongs with its run.
        os.environ.setdefault("WANDB_DATA_DIR", str(folder / "wandb"))
        import wandb

        if self.mode == "offline":
            # Of a crash that has been mended, of a rerun, or cut off while it was written.
            for earlier in (folder / "wandb").glob(f"offline-run-*-{glob.escape(record['id'])}"):
                shutil.rmtree(earlier, ignore_errors=True)
        run = wandb.init(
            id=record["id"],
            resume="allow" if self.mode == "online" else None,
            group=os.environ.get("WANDB_RUN_GROUP") or record["sweep"],
            tags=[record["paradigm"], *filter(None, os.environ.get("WANDB_TAGS", "").split(","))],
            dir=folder,
            mode=self.mode,
            project=self.project,
            entity=self.entity,
            name="{task}-{method}-{model}-depth{depth}-seed{seed}".format(**record),
            config=record["config"],
            # Otherwise a run that is already open would be reused.
            reinit="create_new",
            # The run starts after training, so the machine's state would say nothing about it.
            settings=wandb.Settings(
                silent=True,
                console="off",
                disable_git=True,
                x_disable_stats=True,
                x_disable_meta=True,
            ),
        )
        exit_code = 1
        try:
            run.define_metric("train/*", step_metric="train_step")
            run.define_metric("risk*", step_metric="level")
            for row in _training_rows(record) + _risk_rows(record):
                run.log(row)
            if record["risk"]:
                table = wandb.Table([*CELL, "level", "risk", "trained"], data=_table_rows(record))
                run.log({"by_level": table})
            run.summary.update({key: record.get(key) for key in (*CELL, *SUMMARY, *FLAGS)})
            exit_code = int(record["status"] != "ok")
        finally:
            run.finish(exit_code)


def _table_rows(record: dict[str, Any]) -> list[list[object]]:
    """Each names its cell, so that a dashboard can join the tables of many runs and group them."""
    cell, levels = [record[key] for key in CELL], map(int, record["risk"])
    return [[*cell, at, record["risk"][str(at)], at <= record["depth"]] for at in levels]


def _training_rows(record: dict[str, Any]) -> list[dict[str, float]]:
    rows: dict[int, dict[str, float]] = defaultdict(dict)
    for name, curve in record.get("curves", {}).items():
        for step, loss in curve:
            if loss is not None:
                rows[step][f"train/{name}"] = loss
    return [{"train_step": step, **rows[step]} for step in sorted(rows)]


def _risk_rows(record: dict[str, Any]) -> list[dict[str, float]]:
    return [
        {"level": int(level), "risk": risk}
        | {f"risk_{name}": stage["risk"][level] for name, stage in record["stages"].items()}
        for level, risk in record["risk"].items()
    ]
