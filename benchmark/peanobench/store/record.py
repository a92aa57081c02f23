"""The record, which is all that is known of one configuration and seed, and a sweep's manifest.

Both are JSON files. The types here say what they hold. Reading checks the part that tables are made
from, and passes over the rest.
"""

import json
import platform
from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar, cast

import msgspec
import numpy as np

from peanobench.config.effects import is_among
from peanobench.config.schema import PLAIN, MethodConfig, ModelConfig, RunConfig, leaves
from peanobench.config.sources import own_source
from peanobench.data import SLOTS
from peanobench.errors import BadInput
from peanobench.limits import MAX_LEVEL
from peanobench.method import Curve
from peanobench.utils import digest

FORMAT = 2

# The fields that every record has, and that hold a single value.
SCALARS = (
    *("id", "task", "method", "paradigm", "model", "depth", "horizon", "seed", "status", "error"),
    *("failed_stage", "reason", "steps", "finished_at", "dgr", "reach", "length_control"),
)
# The same, but a record from an older release may lack them.
FLAGS = ("ranked", "tuned", "diverged")
# How its result was come by. An older record lacks these too, and is plain and ours.
UNMARKED = {"track": PLAIN, "external": False, "fixed_program": False}
MARKS = tuple(UNMARKED)
# The further single values, which came later.
MEASURES = ("token_accuracy", "skill", "stretch", "parameters")
# The `model` of a record whose model was trained elsewhere, and what is said of it.
EXTERNAL, UNCHECKED = "external", "trained elsewhere, not checked"
FIXED = "fixed program"
NO_COMMAND = "# There is no command: the model was trained elsewhere, and given to evaluate."
LIBRARIES = ("peanobench", "torch", "lightning", "numpy", "numba", "aalpy")

T = TypeVar("T")
Level = Annotated[int, msgspec.Meta(ge=1, le=MAX_LEVEL)]


class Versioned(TypedDict):
    format: int


class Cell(TypedDict):
    """One task, method, model, depth and seed of a sweep, with the id of its record."""

    id: str
    task: str
    method: str
    model: str
    depth: Level
    seed: int


class CellStatus(Cell):
    status: Literal["ok", "failed"]
    error: str | None
    failed_stage: str | None


class Cost(TypedDict):
    cpu_seconds: NotRequired[float]


class StoredSpace(TypedDict):
    form: NotRequired[str]
    symbols: list[str]
    labels: list[str] | None
    real: NotRequired[bool]


class Given(TypedDict):
    """What a method has besides the data: whether it is told the test level, and its priors."""

    level: bool | None
    priors: list[str]


class Common(Versioned, CellStatus):
    """The fields that a `Summary` and a `Record` share."""

    paradigm: str
    horizon: Level
    reason: str | None
    steps: int | None
    finished_at: str
    dgr: float | None
    reach: int | None
    length_control: float | None
    config: dict[str, Any]
    ranked: NotRequired[bool | None]
    tuned: NotRequired[bool | None]
    diverged: NotRequired[bool | None]
    track: NotRequired[str]
    external: NotRequired[bool]
    fixed_program: NotRequired[bool]
    token_accuracy: NotRequired[float]
    skill: NotRequired[float | None]
    stretch: NotRequired[float | None]
    parameters: NotRequired[int | None]
    no_effect: NotRequired[list[str]]
    given: NotRequired[Given]
    data_path: NotRequired[str]
    training_examples: NotRequired[int]
    training_device: NotRequired[str | None]
    unseen_overlap: NotRequired[dict[str, float]]
    cost: NotRequired[Cost]
    space: NotRequired[StoredSpace]
    report: NotRequired[dict[str, Any]]
    versions: NotRequired[dict[str, str]]


class Counts(TypedDict):
    examples: dict[int, int]
    errors: dict[int, int]


class Summary(Common):
    """The part of a record that tables are made from. Its levels are integers."""

    risk: dict[int, float]
    constant_risk: NotRequired[dict[int, float]]
    counts: NotRequired[Counts]


class StageScores(TypedDict):
    dgr: float
    reach: int
    length_control: float | None
    risk: dict[str, float]
    exact: dict[str, bool]


class Shown(TypedDict, total=False):
    """The further fields that a run's summary and its model need. A crashed run lacks them."""

    exact: dict[str, bool]
    overlap: dict[str, float]
    stages: dict[str, StageScores]
    forgetting: float | None
    slots: dict[str, int]
    files: dict[str, str]


class Details(Shown, total=False):
    """The fields that a crashed run lacks, or that only some methods have."""

    training_path: str | None
    kernel_version: int
    constant_risk: dict[str, float]
    counts: dict[str, dict[str, int]]
    position_accuracy: dict[str, float]
    risk_by_kind: dict[str, dict[str, float]]
    risk_matrix: list[list[float]]
    curves: dict[str, Curve]
    not_finite: list[int]
    traceback: str


class Record(Common, Details):
    """A whole record, as its file has it. Its levels are strings."""

    risk: dict[str, float]


class Named(TypedDict):
    name: str


class Sampled(Named):
    version: int | str
    examples: int


class StoredConfig(TypedDict):
    task: Sampled
    method: Named
    model: Named
    train: dict[str, Any]
    eval: dict[str, Any]
    sizes: NotRequired[dict[str, int | None]]
    sources: NotRequired[dict[str, str]]
    encoding: NotRequired[dict[str, Any]]


class WholeConfig(TypedDict):
    """What the command that repeats a record needs of its config, and tables do without."""

    depth: Level
    seed: int


class Manifest(Versioned):
    """What one sweep was meant to run."""

    cells: list[Cell]
    name: NotRequired[str]
    command: NotRequired[str]


def summary_of(path: Path, content: bytes) -> Summary:
    summary = _decoded(path, content, Summary)
    msgspec.convert(summary["config"], StoredConfig)
    if path.name != f"{summary['id']}.json":
        raise ValueError("its name is not that of the record in it")
    return summary


def record_of(path: Path, content: bytes) -> Record:
    usable_summary_of(path, content)
    return cast(Record, json.loads(content))


def usable_summary_of(path: Path, content: bytes) -> Summary:
    """Check the rest that is shown of a record too, so that a damaged one never counts as done."""
    summary = summary_of(path, content)
    msgspec.json.decode(json_text(content), type=Shown)
    msgspec.convert(summary["config"], WholeConfig)
    return summary


def manifest_of(path: Path, content: bytes) -> Manifest:
    manifest = _decoded(path, content, Manifest)
    manifest.setdefault("name", path.stem)
    return manifest


def json_text(content: bytes) -> bytes:
    return content.removeprefix(BOM_UTF8).strip()


def _decoded(path: Path, content: bytes, shape: type[T]) -> T:
    text = json_text(content)
    try:
        decoded: Any = msgspec.json.decode(text, type=shape)
    except msgspec.ValidationError:
        # A newer format need not have our fields.
        _refuse_newer(path, msgspec.json.decode(text, type=Versioned))
        raise
    _refuse_newer(path, decoded)
    checked: T = decoded
    return checked


def _refuse_newer(path: Path, file: Versioned) -> None:
    if file["format"] > FORMAT:
        raise BadInput(
            f"{path} is in store format {file['format']}, and this peanobench reads up to "
            f"{FORMAT}; upgrade peanobench"
        )


def has_score(record: Common) -> bool:
    return record["status"] == "ok" and record["dgr"] is not None


def by_config(records: Sequence[Summary]) -> list[list[Summary]]:
    """Group the records that differ only in their seed."""
    groups: dict[str, list[Summary]] = {}
    for record in records:
        groups.setdefault(digest(record["config"] | {"seed": None}), []).append(record)
    return list(groups.values())


def report_section(record: Common, name: str) -> dict[str, Any]:
    """Return `record["report"][name]` if it is a dict, and else {}. Methods report anything."""
    found = record.get("report", {}).get(name)
    return found if isinstance(found, dict) else {}


def reported_by_stage(record: Common, name: str) -> list[int]:
    """Give one of the counts that a lifelong method reports after each of its stages."""
    stages = (each for each in report_section(record, "stages").values() if isinstance(each, dict))
    return [each[name] for each in stages if isinstance(each.get(name), int)]


def what_was_learned(record: Common) -> dict[str, Any]:
    """Give the part of the report that has a step or a program in words, with its verdict."""
    return report_section(record, "successor") or report_section(record, "program")


def learned_lines(record: Common) -> list[str]:
    rule = what_was_learned(record).get("rule")
    return list(map(str, rule)) if isinstance(rule, list) else []


def hints_said(record: Common) -> list[str]:
    """Say, for a reader, which of its task's hints a record's model took."""
    return [f"takes the hint {name}" for name in record["config"].get("hints", ())]


def decoding_of(record: Common) -> str:
    """A config leaves this key out while it has its default."""
    return str(record["config"].get("encoding", {}).get("decoding", SLOTS))


def new_record(
    config: RunConfig, seed: int, no_effect: Sequence[str] = (), **results: Any
) -> Record:
    """Make a record with every field of the contract. Those that `results` lacks are empty."""
    identity = config.identity(seed)
    settings = [key for key, _ in leaves(identity)]
    record = dict.fromkeys(("format", *SCALARS, *FLAGS)) | {
        "format": FORMAT,
        **cell_of(config, seed),
        "paradigm": config.method.paradigm,
        "horizon": config.horizon,
        "status": "ok",
        "finished_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "ranked": config.method.is_ranked,
        "tuned": config.is_tuned,
        "track": config.track,
        "external": False,
        "fixed_program": False,
        "no_effect": [key for key in no_effect if any(is_among(each, [key]) for each in settings)],
        "given": given(config.method, config.model),
        "risk": {},
        "skill": None,
        "stretch": None,
        "parameters": None,
        "training_path": None,
        "training_device": None,
        **results,
        "config": identity,
        "versions": versions(),
    }
    if config.task.data_path is not None:
        record["data_path"] = config.task.data_path
    # Levels become strings here, so that a fresh record is the same as one read back.
    return cast(Record, json.loads(json.dumps(record, allow_nan=False, default=_as_json)))


def _as_json(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a report holds JSON values and arrays, not {type(value).__name__}")
    return value.tolist()


def crash_record(config: RunConfig, seed: int, error: str, traceback: str) -> Record:
    # A message may quote a file name that is not valid text.
    error, traceback = (text.encode(errors="replace").decode() for text in (error, traceback))
    return new_record(config, seed, status="failed", error=error, traceback=traceback)


def cell_of(config: RunConfig, seed: int) -> Cell:
    return Cell(
        id=config.record_id(seed),
        task=config.task.name,
        method=config.method.name,
        model=config.model.name,
        depth=config.depth,
        seed=seed,
    )


def given(method: MethodConfig | None, model: ModelConfig | None) -> Given:
    """Say what their configs declare. None stands for one that is not installed."""
    priors = [part.priors for part in (method, model) if part is not None and part.priors]
    return {"level": None if method is None else method.told_level, "priors": priors}


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **libraries, "source": own_source()}
