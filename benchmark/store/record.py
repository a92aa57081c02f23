"""The record: all that is known of one configuration and seed, as JSON values."""

import json
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from peanobench.conf.schema import REFERENCE
from peanobench.config.settings import Settings, data_path, parameters
from peanobench.config.sources import own_source
from peanobench.core.digest import digest
from peanobench.core.route import Route
from peanobench.store.formats import FORMAT, Given
from peanobench.store.stamp import is_tuned

Record = dict[str, Any]

# The fields that every record has, and that hold a single value.
SCALARS = (
    *("id", "task", "method", "paradigm", "model", "depth", "horizon", "seed", "status", "error"),
    *("failed_stage", "reason", "steps", "finished_at", "dgr", "reach", "length_control"),
)
# The same, but a record from an older release may lack them.
FLAGS = ("ranked", "tuned", "diverged")
LIBRARIES = ("peanobench", "torch", "lightning", "numpy", "numba", "aalpy")


def record_id(settings: Settings, seed: int) -> str:
    return digest(_config(settings, seed))


def new_record(settings: Settings, seed: int, **results: Any) -> Record:
    """A record with every field of the contract; those that `results` lacks are empty."""
    record = dict.fromkeys(("format", *SCALARS, *FLAGS)) | {
        "format": FORMAT,
        "id": record_id(settings, seed),
        "task": settings["task"]["name"],
        "method": settings["method"]["name"],
        "paradigm": settings["method"]["paradigm"],
        "model": settings["model"]["name"],
        "depth": settings["depth"],
        "horizon": settings["horizon"],
        "seed": seed,
        "status": "ok",
        "finished_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "ranked": settings["method"]["paradigm"] != REFERENCE,
        "tuned": is_tuned(settings),
        "given": given(settings["method"], settings["model"]),
        "risk": {},
        **Route()._asdict(),
        **results,
        "config": _config(settings, seed),
        "versions": versions(),
    }
    if (path := data_path(settings)) is not None:
        record["data_path"] = path
    # Levels become strings here, so that a fresh record is the same as one read back.
    return dict(json.loads(json.dumps(record, allow_nan=False)))


def crash_record(settings: Settings, seed: int, error: str, traceback: str) -> Record:
    # A message may quote a file name that is not valid text.
    error, traceback = (text.encode(errors="replace").decode() for text in (error, traceback))
    return new_record(settings, seed, status="failed", error=error, traceback=traceback)


def given(method: Settings, model: Settings) -> Given:
    """What their configs say that they are given, besides the data."""
    priors = [part["priors"] for part in (method, model) if part.get("priors")]
    return {"level": method.get("told_level"), "priors": priors}


def _config(settings: Settings, seed: int) -> Settings:
    return {**parameters(settings), "seed": seed}


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **libraries, "source": own_source()}
