"""What the JSON files of a store must hold. Reading checks that, and passes over all the rest."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

import msgspec

from peanobench.core.errors import BadInput

FORMAT = 2

T = TypeVar("T")


class Versioned(TypedDict):
    format: int


class Cell(TypedDict):
    id: str
    task: str
    method: str
    model: str
    depth: int
    seed: int


class Ended(Cell):
    status: Literal["ok", "failed"]
    error: str | None


class Cost(TypedDict):
    cpu_seconds: NotRequired[float]


class Space(TypedDict):
    form: NotRequired[str]
    symbols: list[str]
    labels: list[str] | None


class Given(TypedDict):
    level: bool | None
    priors: list[str]


class Brief(Versioned, Ended):
    """The part of a record that tables are made from."""

    paradigm: str
    horizon: int
    failed_stage: str | None
    reason: str | None
    steps: int | None
    finished_at: str
    dgr: float | None
    reach: int | None
    length_control: float | None
    risk: dict[int, float]
    config: dict[str, Any]
    ranked: NotRequired[bool | None]
    tuned: NotRequired[bool | None]
    diverged: NotRequired[bool | None]
    given: NotRequired[Given]
    data_path: NotRequired[str]
    training_examples: NotRequired[int]
    cost: NotRequired[Cost]
    space: NotRequired[Space]
    report: NotRequired[dict[str, Any]]
    versions: NotRequired[dict[str, str]]


class Named(TypedDict):
    name: str


class Sampled(Named):
    version: int | str
    examples: int


class Config(TypedDict):
    task: Sampled
    method: Named
    model: Named
    train: dict[str, Any]
    eval: dict[str, Any]
    sizes: NotRequired[dict[str, int | None]]


class Manifest(Versioned):
    """What one sweep was meant to run."""

    cells: list[Cell]
    name: NotRequired[str]
    command: NotRequired[str]


def brief_of(path: Path, content: bytes) -> Brief:
    brief = _decoded(path, content, Brief)
    msgspec.convert(brief["config"], Config)
    if path.name != f"{brief['id']}.json":
        raise ValueError("its name is not that of the record in it")
    return brief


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
