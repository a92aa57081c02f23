"""Giving each row of a user's data its level.

Each row has a *value*: its level as the files give it, a cell of another column, its input's
length, or what a user's function makes of its input. The levels are the distinct values in
increasing order, or bands of them.
"""

import math
import pkgutil
import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from peanobench.data import Floats, Ints
from peanobench.errors import BadInput
from peanobench.io.data_encoding import find_rare, parse_number, warn_of_rare
from peanobench.io.data_formats import LENGTH, LEVEL, is_function
from peanobench.io.data_rows import TEST, TRAIN, VALIDATION, Options, Rows, listed, quoted
from peanobench.limits import MAX_DEPTH, MAX_HORIZON

# Twice the default depth, so that half of the levels are unseen.
DEFAULT_BANDS = 8
# If this share of the test rows lies above all training rows, that is what the user wants tested.
MIN_BEYOND_SHARE = 0.1


@dataclass(frozen=True)
class Ranking:
    """The levels of a data set.

    Attributes:
        members: The indices of the rows of each level.
        values: The values of each level, as text.
        basis: What the values are, in words.
    """

    members: list[Ints]
    values: list[str]
    basis: str


def function_file(levels: str | None) -> Path | None:
    """The file in a `task.levels` such as `depths.py:nesting`."""
    file = (levels or "").rpartition(":")[0]
    return Path(file).expanduser() if file.endswith(".py") else None


def assign_levels(
    rows: Rows, kept: Ints, words: list[str], symbols: Sequence[str], options: Options
) -> Ranking:
    """Put the `kept` rows in levels. `words` are the encoded inputs of all the rows."""
    key, bands = options.levels, options.bands
    order = bands if isinstance(bands, tuple) and None in map(parse_number, bands) else None
    has_own = any(each.level is not None for each in rows.formats)
    has_column = any(each is not None for each in rows.levels)
    if key is not None and is_function(key):
        values, basis = _call(key, rows, words, symbols), f"the function {key}"
    elif has_column or (key or "").lower() not in ("", LENGTH) or (has_own and key is None):
        values = _cells(rows, (key or LEVEL).lower(), order)
        basis = f"the column {quoted(key or LEVEL)}" if has_column else "the names of the files"
    else:
        values, basis = np.fromiter(map(len, words), float), "the length of the input"
        basis += "" if key else ", as the data names none (see task.levels and task.bands)"
        bands = bands or DEFAULT_BANDS
    values = values[kept]
    edges = np.unique(values)
    if key is None and bands is None:
        _check_steps(rows, kept, values, edges)
    elif bands is None and len(edges) > MAX_DEPTH and (key or "").lower() != LEVEL:
        bands = DEFAULT_BANDS
    if isinstance(bands, int):
        edges = _even_bands(values, np.array([rows.splits[row] for row in kept.tolist()]), bands)
    elif bands is not None and order is None:
        edges = _given_bands(values, bands)
    where = rows.sources[0].files[0]
    if len(edges) > MAX_HORIZON:
        raise BadInput(f"{where} is past the limit of {MAX_HORIZON:,} levels; set task.bands")
    if len(edges) == 1:
        raise BadInput(
            f"{where} has only level 1, by {basis}, which leaves no level 2 to test on; "
            "task.levels can name a column or a function that tells the rows apart"
        )
    numbers = edges.searchsorted(values)
    by_level = np.argsort(numbers, kind="stable")
    groups = np.split(by_level, np.bincount(numbers).cumsum()[:-1])
    names = [order[int(values[each[0]])] if order else _span(values[each]) for each in groups]
    if has_column and not options.allow_rare and (bands is None or order):
        rare = find_rare(list(map(chr, numbers.tolist())))
        named = {names[ord(code)]: kept[found].tolist() for code, found in rare.items()}
        warn_of_rare(rows, "level", named, answer=False)
    return Ranking([kept[each] for each in groups], names, basis)


def _span(values: Floats) -> str:
    return " to ".join(dict.fromkeys(f"{each:.12g}" for each in (values.min(), values.max())))


def _cells(rows: Rows, column: str, order: tuple[str, ...] | None) -> Floats:
    """Read each row's value from its cell, or else from its file's name."""
    known: dict[tuple[str | None, int | None], float] = {}
    values = np.empty(len(rows))
    for row, (cell, source) in enumerate(zip(rows.levels, rows.sources, strict=True)):
        named = source.level if column == LEVEL else None
        if (value := known.get((cell, named))) is None:
            if cell is None and named is None:
                hint = ". A function is named as FILE.py:NAME" * ("." in column)
                raise rows.error(row, f"no column {quoted(column)} gives the level{hint}")
            value = known[cell, named] = _value(
                rows, row, column, str(named if cell is None else cell), order
            )
            if named not in (None, value):
                raise rows.error(row, f"level {value} in the file of level {named}")
        values[row] = value
    return values


def _value(rows: Rows, row: int, column: str, cell: str, order: tuple[str, ...] | None) -> float:
    cell = cell.strip()
    if order is not None:
        if cell not in order:
            raise rows.error(row, f"the {column} {quoted(cell)} is not one of task.bands")
        return order.index(cell)
    if (number := parse_number(cell)) is None:
        raise rows.error(
            row,
            f"the {column} {quoted(cell)} is not a number. If the levels have names, list them in "
            "order, as in task.bands=[easy,hard]",
        )
    return number


def _check_steps(rows: Rows, kept: Ints, values: Floats, distinct: Floats) -> None:
    """A gap among the levels is more likely a typo or a lost file than what the user wants."""
    steps = np.diff(distinct).round(9)
    # Two levels alone set no pattern, unless they do not start at 1.
    step = 1 if 1 in steps or not len(steps) or (len(steps), distinct[0]) == (1, 1) else steps.min()
    if not (uneven := np.flatnonzero(steps != step)).size:
        return
    below, above = distinct[uneven[0] : uneven[0] + 2]
    rarer = min(above, below, key=lambda each: np.count_nonzero(values == each))
    gap = f"no level {below + step:.12g}" if above - below > step else "levels in uneven steps"
    raise rows.error(
        int(kept[np.argmax(values == rarer)]),
        f"this is level {rarer:.12g}, and the data has {gap}: its levels are "
        f"{listed(f'{each:.12g}' for each in distinct)}. If that is meant, set task.levels={LEVEL}",
    )


def _even_bands(values: Floats, splits: Any, count: int) -> Floats:
    """Return the highest value of each of up to `count` bands, with about equally many rows.

    If the user tests on values above the training rows', those get half of the bands.
    """
    trained = values[splits == TRAIN]
    tested = values[splits == (TEST if TEST in splits else VALIDATION)]
    beyond = tested[tested > trained.max(initial=-math.inf)]
    if not len(trained) or len(beyond) < max(1, MIN_BEYOND_SHARE * len(tested)):
        edges = _quantiles(trained if len(trained) else values, count)
    else:
        edges = [*_quantiles(trained, count // 2), *_quantiles(beyond, count - count // 2)]
    return np.array([*edges[:-1], values.max()])


def _quantiles(values: Floats, count: int) -> list[float]:
    """Cut `values` into `count` bands, or as many as they have distinct values."""
    distinct, sizes = np.unique(values, return_counts=True)
    totals, ends = sizes.cumsum(), [-1]
    for left in range(min(count, len(distinct)), 0, -1):
        done = totals[ends[-1]] if ends[1:] else 0
        end = int(totals.searchsorted(done + (len(values) - done) / left))
        ends.append(min(max(end, ends[-1] + 1), len(distinct) - left))
    return [float(distinct[end]) for end in ends[1:]]


def _given_bands(values: Floats, bands: tuple[str, ...]) -> Floats:
    """Values above the last of the user's bands make one more."""
    edges = np.array([parse_number(each) for each in bands], dtype=float)
    if (np.diff(edges) <= 0).any():
        raise BadInput("task.bands must list the highest value of each level, in increasing order")
    edges = np.append(edges, values.max()) if values.max() > edges[-1] else edges
    if not (sizes := np.bincount(edges.searchsorted(values), minlength=len(edges))).all():
        raise BadInput(
            f"the band of task.bands that ends at {bands[sizes.argmin()]} has no rows; the values "
            f"go from {_span(values)}"
        )
    return edges


def _call(name: str, rows: Rows, words: list[str], symbols: Sequence[str]) -> Floats:
    """Ask the user's function for the value of each distinct word."""
    function, known = _load(name), dict[str, float]()
    for row, word in enumerate(words):
        if word not in known:
            try:
                value = function([symbols[ord(code) - 1] for code in word])
            except Exception as error:
                raise rows.error(row, f"{name} raised {type(error).__name__}: {error}") from error
            if not isinstance(value, Real) or not math.isfinite(value):
                raise rows.error(row, f"{name} must return a number, not {quoted(repr(value))}")
            known[word] = float(value)
    return np.fromiter(map(known.__getitem__, words), float)


def _load(name: str) -> Callable[[list[str]], Any]:
    try:
        if file := function_file(name):
            function = runpy.run_path(str(file)).get(name.rpartition(":")[2])
        else:
            function = pkgutil.resolve_name(name)
    except Exception as error:
        raise BadInput(
            f"cannot load task.levels={name}: {type(error).__name__}: {error}"
        ) from error
    if not callable(function):
        raise BadInput(f"task.levels={name} names no function")
    loaded: Callable[[list[str]], Any] = function
    return loaded
