"""A user's data files as integer arrays, for `task=files`.

The result depends on the examples alone, and not on the files' format or the order of their rows.
"""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import ne
from pathlib import Path
from typing import Self

import numpy as np

from peanobench import limits
from peanobench.data import PAD, Flags, Ints, Space, stored_space
from peanobench.errors import BadInput
from peanobench.io.data_encoding import TooManySymbols, encode_words, find_rare, warn_of_rare
from peanobench.io.data_formats import read_rows
from peanobench.io.data_labels import UNSCORED, Answers, detect_form, name_labels, read_labels
from peanobench.io.data_levels import Ranking, assign_levels, function_file
from peanobench.io.data_rows import (
    TEST,
    TRAIN,
    VALIDATION,
    Options,
    Rows,
    Source,
    counted,
    listed,
    quoted,
)
from peanobench.io.data_sources import find_sources, unread_entries
from peanobench.utils import digest

FORM_IN_WORDS = {
    "word": "one label for each input",
    "positions": "a label for each position",
    "seq2seq": "a sequence for each input",
}
MAX_LISTED, MAX_WARNINGS, TEXT_WIDTH = 60, 20, 100


@dataclass(frozen=True, eq=False)
class Ragged:
    """n sequences of different lengths, stored without padding.

    Attributes:
        indices: All the sequences end to end, of shape (lengths.sum(),).
        lengths: The length of each, of shape (n,).
    """

    # The names of these fields are hashed into `Dataset.version`, and so into record ids.
    indices: Ints
    lengths: Ints

    @classmethod
    def from_encoded(cls, words: list[str]) -> Self:
        """Build one from the encoded words of `data_encoding`."""
        codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), dtype="<i4")
        indices = codes.astype("<i2" if codes.max(initial=0) < 2**15 else "<i4")
        indices += PAD
        return cls(indices, np.fromiter(map(len, words), dtype="<i4"))

    def padded(self, chosen: Flags) -> Ints:
        """Return the sequences that the (n,) mask `chosen` selects, as rows padded with `PAD`."""
        lengths = self.lengths[chosen]
        inside = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(inside.shape, PAD, dtype=self.indices.dtype)
        padded[inside] = self.indices[np.repeat(chosen, self.lengths)]
        return padded

    def distinct(self, chosen: Flags) -> set[int]:
        """Return the indices that are in the sequences that `chosen` selects, without `PAD`."""
        counts = np.bincount(self.indices[np.repeat(chosen, self.lengths)].astype(int) - PAD)
        return set(np.flatnonzero(counts[1:]).tolist())

    def containing(self, index: int) -> Flags:
        """Mark the sequences that have `index`."""
        found = self.lengths.cumsum().searchsorted(np.flatnonzero(self.indices == index), "right")
        return np.isin(np.arange(len(self.lengths)), found)


@dataclass(frozen=True, eq=False)
class Level:
    """The examples of one level, sorted by word.

    Attributes:
        is_first: Marks the first copy of each word.
        is_test: Marks the test rows of the user's own split, or is None if there is none.
        values: What puts a row in this level, such as its lengths, as text.
    """

    words: Ragged
    targets: Ragged
    is_first: Flags
    is_test: Flags | None
    values: str


@dataclass(frozen=True)
class Dataset:
    """All the levels, starting with level 1.

    Attributes:
        version: A hash of their content.
        summary: What was read, in a few lines for the user.
        warnings: What was left out or is in doubt, in a line each.
    """

    space: Space
    levels: list[Level]
    version: str
    summary: str
    warnings: list[str]


def read_dataset(path: Path, test_path: Path | None, options: Options) -> Dataset:
    """Read the data at `path`. The result is cached until a file changes.

    Raises:
        BadInput: If the data cannot be used. The message names the file and line.
    """
    sources = tuple(find_sources(path, test_path))
    files = [file for source in sources for file in source.files]
    if (code := function_file(options.levels)) and code.is_file():
        files.append(code)
    stamps = tuple((each.st_ino, each.st_size, each.st_ctime_ns) for each in map(Path.stat, files))
    dataset = _build_dataset(path, sources, options, stamps)
    warnings = dataset.warnings[:MAX_WARNINGS]
    if more := len(dataset.warnings[MAX_WARNINGS:]):
        warnings.append(f"and {more:,} more")
    for folder in filter(None, (path, test_path)):
        if unread := unread_entries(folder, sources):
            copies = Counter(each.name for each in unread)
            names = dict.fromkeys(
                f"{each.name} (in {copies[each.name]} folders)"
                if copies[each.name] > 1
                else str(each.relative_to(folder))
                for each in unread
            )
            warnings.append(f"not read, in {folder}: {listed(names, MAX_LISTED)}")
    return replace(dataset, warnings=warnings)


# A sweep asks for its data many times. The `stamps` are here only to be in the cache's key.
@lru_cache(maxsize=2)
def _build_dataset(
    path: Path, sources: tuple[Source, ...], options: Options, stamps: object
) -> Dataset:
    rows, column = read_rows(sources, options)
    if options.split is not None and not any(rows.splits):
        raise rows.error(0, f"no column {quoted(options.split)} gives the split")
    try:
        symbols, words = _encode(rows, False, options)
        form = options.read_as or detect_form(rows, words, column)
        if form != "seq2seq":
            answers = read_labels(form, rows, words, options)
        elif options.labels is None:
            outputs, targets = _encode(rows, True, options)
            answers = Answers([*outputs], targets, [])
        else:
            raise BadInput(f"task.labels is for labels, and the answers in {path} are sequences")
    except TooManySymbols:
        raise BadInput(f"{path} is past the limit of {limits.MAX_DATA_SYMBOLS:,} symbols") from None
    if not symbols:
        raise BadInput(f"{path} has no input but the empty word")
    kept = np.arange(len(rows)) if form == "seq2seq" else _scored_rows(rows, answers)
    if {rows.splits[row] for row in kept.tolist()} == {TRAIN}:
        # With nothing to test on, the data is not split after all.
        rows.splits = [None] * len(rows)
    ranking = assign_levels(rows, kept, words, symbols, options)
    labels: tuple[str, ...] | None = tuple(map(str, answers.labels))
    targets = answers.targets
    if form != "seq2seq":
        first, last = (ranking.members[index].tolist() for index in (0, -1))
        labels, targets = name_labels(rows, answers, first, last, options)
        if len(answers.labels) == 1:
            rows.warnings.append(f"{path} has only one label, so a constant answer makes no error")
    space, members = Space(form, tuple(symbols), labels), _used_rows(path, rows, ranking)
    levels = [
        _build_level(rows, own, words, targets, values, options.allow_conflicts)
        for own, values in zip(members, ranking.values, strict=True)
    ]
    content: list[object] = [[vars(level.words), vars(level.targets)] for level in levels]
    content += [level.is_test for level in levels if level.is_test is not None]
    summary = _summarise(path, rows, space, answers, levels, ranking.basis)
    return Dataset(space, levels, digest([stored_space(space), content]), summary, rows.warnings)


def _encode(rows: Rows, answer: bool, options: Options) -> tuple[list[str], list[str]]:
    symbols, words = encode_words(rows, answer)
    if not options.allow_rare:
        rare = {symbols[ord(code) - 1]: found for code, found in find_rare(words).items()}
        warn_of_rare(rows, "output symbol" if answer else "symbol", rare, answer)
    return symbols, words


def _scored_rows(rows: Rows, answers: Answers) -> Ints:
    scored = np.array([bool(each.strip(UNSCORED)) for each in answers.targets])
    if not scored.any():
        raise rows.error(0, "no row has a label that is scored", answer=True)
    if left_out := np.count_nonzero(~scored):
        cause = f"{counted(int(left_out), 'row')} left out, here first, for having no scored label"
        rows.warn(int(scored.argmin()), cause, answer=True)
    return np.flatnonzero(scored)


def _used_rows(path: Path, rows: Rows, ranking: Ranking) -> list[list[int]]:
    """List the rows of each level. Validation rows serve only a level that has no test rows."""
    members, spare = [each.tolist() for each in ranking.members], []
    if not any(rows.splits):
        return members
    for own in members:
        if any(rows.splits[row] == TEST for row in own):
            spare += [row for row in own if rows.splits[row] == VALIDATION]
            own[:] = [row for row in own if rows.splits[row] != VALIDATION]
    if spare:
        cause = "left out, here first, since their levels have test rows"
        rows.warn(min(spare), f"{counted(len(spare), 'validation row')} {cause}")
    if not any(rows.splits[row] == TRAIN for own in members for row in own):
        raise BadInput(f"{path} has no training rows")
    return members


def _build_level(
    rows: Rows,
    members: list[int],
    all_words: list[str],
    all_targets: list[str],
    values: str,
    allow_conflicts: bool,
) -> Level:
    """Sort a level's encoded rows, and check that copies of a word have the same target."""
    if allow_conflicts:
        members = sorted(members, key=all_targets.__getitem__)
    if has_split := rows.splits[0] is not None:
        members = sorted(members, key=lambda row: rows.splits[row] != TRAIN)
    members = sorted(members, key=all_words.__getitem__)
    words, targets = (list(map(each.__getitem__, members)) for each in (all_words, all_targets))
    for column in words, targets:
        _check_size(rows, members, column)
    is_first = np.array([True, *map(ne, words, words[1:])])
    for copy in np.flatnonzero(~is_first).tolist():
        if targets[copy] != targets[copy - 1] and not allow_conflicts:
            first, row = members[copy - 1 : copy + 1]
            same_file = rows.sources[first] == rows.sources[row]
            other = f"on line {rows.lines[first]}" if same_file else f"in {rows.place(first, True)}"
            raise rows.error(
                row,
                f"conflicting labels: {quoted(rows.inputs[row])} has {quoted(rows.answers[row])} "
                f"here, and {quoted(rows.answers[first])} {other}\n"
                "To take such labels as noise, set task.conflicts=noise.",
                answer=True,
            )
    is_test = np.array([rows.splits[row] != TRAIN for row in members]) if has_split else None
    return Level(
        Ragged.from_encoded(words), Ragged.from_encoded(targets), is_first, is_test, values
    )


def _check_size(rows: Rows, members: list[int], column: list[str]) -> None:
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
    raise rows.error(members[column.index(longest)], cause)


def _summarise(
    path: Path, rows: Rows, space: Space, answers: Answers, levels: Sequence[Level], basis: str
) -> str:
    def names(items: Iterable[object]) -> str:
        texts = (each if each.isprintable() else repr(each) for each in map(str, items))
        return listed(texts, MAX_LISTED, " ")

    lines = [
        f"form: {space.form}, with {FORM_IN_WORDS[space.form]}",
        f"{counted(len(space.symbols), 'symbol')}: {names(space.symbols)}",
        f"labels: the numerals up to {answers.labels[-1]}"
        if space.labels is None
        else f"{counted(len(space.labels), 'label')}: {names(space.labels)}",
    ]
    if answers.marks:
        advice = " (to score -1, list it in task.labels)" * (-1 in answers.marks)
        lines.append(f"not scored: {names(answers.marks)}{advice}")
    for split in TRAIN, VALIDATION, TEST:
        files = (each.files[0] for each in rows.formats if each.split == split)
        if found := listed(
            str(each.relative_to(path) if path in each.parents else each) for each in files
        ):
            lines.append(f"{split}: {found}")
    lines = [
        textwrap.fill(line, TEXT_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines
    ]
    lines.append(f"{len(levels):,} levels, by {basis}:")
    sizes = []
    for number, level in enumerate(levels, start=1):
        size = counted(len(level.is_first), "row")
        if level.is_test is not None:
            size += f", {(~level.is_test).sum():,} to train and {level.is_test.sum():,} to test"
            word = level.is_first.cumsum()
            if seen := np.isin(word[level.is_test], word[~level.is_test]).sum():
                size += f", of which {seen:,} repeat a training row"
        values = f" ({level.values})" * (level.values != str(number))
        sizes.append(f"  level {number}{values}: {size}")
    lines += listed(sizes, MAX_LISTED, "\n").split("\n")
    formats = listed(dict.fromkeys(rows.formats.values()))
    return "\n  ".join([f"read {counted(len(rows), 'row')} from {path}, as {formats}", *lines])
