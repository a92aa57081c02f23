"""The record: all that is known of one configuration and seed, as JSON values."""

import hashlib
import json
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from peanobench.config.settings import Settings, parameters

Record = dict[str, Any]

FORMAT = 2
ID_LENGTH = 16
# The fields that every record has, and that hold a single value.
SCALARS = (
    *("id", "task", "method", "paradigm", "model", "depth", "horizon", "seed", "status", "error"),
    *("failed_stage", "reason", "steps", "finished_at", "dgr", "reach", "length_control"),
)
LIBRARIES = ("peanobench", "torch", "lightning", "numpy", "aalpy")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:ID_LENGTH]


def record_id(settings: Settings, seed: int) -> str:
    return digest(_config(settings, seed))


def new_record(settings: Settings, seed: int, **results: Any) -> Record:
    """A record with every field of the contract; those that `results` lacks are empty."""
    record = dict.fromkeys(("format", *SCALARS)) | {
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
        "risk": {},
        **results,
        "config": _config(settings, seed),
        "versions": _versions(),
    }
    # Levels become strings here, so that a fresh record is the same as one read back.
    return dict(json.loads(json.dumps(record, allow_nan=False)))


def _config(settings: Settings, seed: int) -> Settings:
    return {**parameters(settings), "seed": seed}


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
