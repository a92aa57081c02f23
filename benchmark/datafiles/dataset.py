"""A progression from files, in a form that does not depend on how they were written."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from operator import ne
from pathlib import Path

import numpy as np

from peanobench import limits
from peanobench.data import Flags, Space
from peanobench.datafiles.gathering import Typed, gather
from peanobench.datafiles.layout import Source, sources_in
from peanobench.datafiles.lines import OUTPUT, quoted
from peanobench.datafiles.ragged import Ragged
from peanobench.datafiles.symbols import StraySpace, TooManySymbols, coded
from peanobench.datafiles.targets import UNSCORED, coded_labels, form_of
from peanobench.errors import BadInput
from peanobench.utils import digest


@dataclass(frozen=True, eq=False)
class Level:
    """Its rows in the order of their words. `is_first` marks those whose word is new."""

    words: Ragged
    targets: Ragged
    is_first: Flags


@dataclass(frozen=True)
class Dataset:
    space: Space
    levels: list[Level]
    version: str


def read_dataset(path: Path, form: str | None = None) -> Dataset:
    """A sweep asks again and again, so files are read only if they have changed."""
    sources = tuple(sources_in(path))
    states = (file.stat() for source in sources for file in source.files)
    stamps = tuple((each.st_ino, each.st_size, each.st_ctime_ns) for each in states)
    known = _parsed(path, sources, stamps)
    if form not in known:
        dataset = _read(path, sources, form)
        known[form] = known[dataset.space.form] = dataset
    return known[form]


@lru_cache(maxsize=2)
def _parsed(*identity: object) -> dict[str | None, Dataset]:
    return {}


def _read(path: Path, sources: tuple[Source, ...], form: str | None) -> Dataset:
    typed, column = gather(path, sources)
    labels: tuple[str, ...] | None
    try:
        symbols, words = _coded(typed, [level.inputs for level in typed])
        form = form or ("seq2seq" if column == OUTPUT else form_of(typed, words))
        if form == "seq2seq":
            written, targets = _coded(typed, [level.answers for level in typed])
            labels = tuple(written)
        else:
            labels, targets = coded_labels(form, typed, words)
    except TooManySymbols:
        raise BadInput(f"{path} is past the limit of {limits.MAX_DATA_SYMBOLS:,} symbols") from None
    if not symbols:
        raise BadInput(f"{path} has no input but the empty word")
    space = Space(form, tuple(symbols), labels)
    levels = [_level(form, *each) for each in zip(typed, words, targets, strict=True)]
    content = [[vars(level.words), vars(level.targets)] for level in levels]
    return Dataset(space, levels, digest([asdict(space), content]))


def _coded(typed: list[Typed], columns: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    try:
        return coded(columns)
    except StraySpace as stray:
        raise typed[stray.column].bad_input(
            stray.row,
            f"{quoted(columns[stray.column][stray.row])} has long symbols between spaces, and most "
            "rows have no space; remove it, or write lists in JSON Lines",
        ) from None


def _level(form: str, typed: Typed, words: list[str], targets: list[str]) -> Level:
    for column in words, targets:
        _check_size(typed, column)
    rows = sorted(range(len(words)), key=words.__getitem__)
    if form == "positions" and not (rows := [row for row in rows if targets[row].strip(UNSCORED)]):
        raise typed.bad_answer(0, "no position of this level has a label")
    words, targets = (list(map(column.__getitem__, rows)) for column in (words, targets))
    is_first = np.array([True, *map(ne, words, words[1:])])
    for again in np.flatnonzero(~is_first).tolist():
        if targets[again] != targets[again - 1]:
            first, row = rows[again - 1 : again + 1]
            raise typed.bad_answer(
                row,
                f"conflicting labels: {quoted(typed.inputs[row])} has {quoted(typed.answers[row])} "
                f"here, and {quoted(typed.answers[first])} on line {typed.lines[first]}",
            )
    return Level(Ragged.of(words), Ragged.of(targets), is_first)


def _check_size(typed: Typed, column: list[str]) -> None:
    longest = max(column, key=len)
    if len(longest) > limits.MAX_INPUT_SYMBOLS:
        cause = f"{len(longest):,} symbols are past the limit of {limits.MAX_INPUT_SYMBOLS:,}"
    elif len(longest) * len(column) > limits.MAX_DATA_CELLS:
        cause = (
            f"padded to these {len(longest):,} symbols, the level's {len(column):,} rows are past "
            f"the limit of {limits.MAX_DATA_CELLS:,} symbols"
        )
    else:
        return
    raise typed.bad_input(column.index(longest), cause)
