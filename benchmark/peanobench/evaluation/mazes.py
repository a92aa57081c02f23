"""Applying a model to a user's mazes, which come and go as text.

The solver checks the model's paths, and never changes them. The text format is that of the
maze-dataset package. X marks a path:

    #####
    #SXX#
    ###X#
    #EXX#
    #####
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

import numpy as np

from peanobench.data import Flags, Hypothesis, Ints
from peanobench.errors import BadInput
from peanobench.limits import MAX_MAZE_SIDE
from peanobench.tasks._mazes import END, ON_PATH, OPEN, SPACE, START, flaws, grid_size, solve

log = logging.getLogger(__name__)

PATH_MARK = "X"
CHARACTERS = np.array([ord(each) for each in (*SPACE.symbols, PATH_MARK)], dtype=np.uint8)
UNKNOWN_CHARACTER = re.compile(f"[^{re.escape(CHARACTERS.tobytes().decode())}]")
# A path that is already marked is read as open.
TO_SYMBOLS = bytes.maketrans(CHARACTERS.tobytes(), bytes([*range(len(SPACE.symbols)), OPEN]))


class Maze(NamedTuple):
    """A maze read from text. It is maze `number` of `file`, and begins on `line`."""

    grid: Ints
    file: str
    number: int
    line: int

    @property
    def location(self) -> str:
        return _location(self.file, self.number, self.line)


class _ParseError(Exception):
    """An error in one maze. `row` counts from that maze's first line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def parse_mazes(text_lines: Iterable[str], file: str) -> list[Maze]:
    """Parse mazes that are separated by blank lines. `file` names the lines in an error."""
    mazes, line = list[Maze](), 1
    for has_text, block in groupby(text_lines, key=lambda text: bool(text.strip())):
        lines, number = list(block), len(mazes) + 1
        if has_text:
            try:
                mazes.append(Maze(_parse_grid(lines), file, number, line))
            except _ParseError as error:
                raise BadInput(f"{_location(file, number, line + error.row)}: {error}") from None
        line += len(lines)
    if not mazes:
        raise BadInput(f"{file} holds no maze")
    return mazes


def maze_text(grid: Ints, marked: Flags) -> str:
    """Write one maze as text, with an X on each open square that is `marked`."""
    codes = np.where(marked & (grid == OPEN), np.uint8(ord(PATH_MARK)), CHARACTERS[grid])
    return "".join(row.tobytes().decode() + "\n" for row in codes)


def _location(file: str, number: int, line: int) -> str:
    return f"{file}, maze {number}, line {line}"


def _parse_grid(lines: list[str]) -> Ints:
    lines = dedent("\n".join(lines)).split("\n")
    _check_size(lines)
    for row, line in enumerate(lines):
        if unknown := UNKNOWN_CHARACTER.search(line.rstrip()):
            raise _ParseError(
                row,
                f"unknown character {unknown[0]!r} in column {unknown.start() + 1}; "
                "a maze has # for a wall, a space for a passage, S and E",
            )
    text = "".join(_to_equal_width(lines))
    grid = np.frombuffer(text.encode().translate(TO_SYMBOLS), dtype=np.int8).reshape(len(lines), -1)
    if not all(size % 2 and size > 1 for size in grid.shape):
        raise _ParseError(
            0,
            f"this maze is {grid.shape[1]} characters wide and {len(grid)} high; n cells take "
            "2n + 1, and an empty line comes between mazes",
        )
    for symbol in START, END:
        _check_endpoint(grid, symbol)
    return grid


def _check_size(lines: list[str]) -> None:
    limit = grid_size(MAX_MAZE_SIDE)
    for row, line in enumerate(lines):
        if row >= limit or len(line.rstrip()) > limit:
            raise _ParseError(
                row,
                f"this maze is past the limit of {MAX_MAZE_SIDE} x {MAX_MAZE_SIDE} cells "
                f"({limit} lines of {limit} characters)",
            )


def _to_equal_width(lines: list[str]) -> list[str]:
    """Cut trailing spaces to the most common width. A line of any other width is an error."""
    trimmed = [line.rstrip() for line in lines]
    ((width, _),) = Counter(map(len, trimmed)).most_common(1)
    for row, line in enumerate(lines):
        if not len(trimmed[row]) <= width <= len(line):
            cause = f"{len(trimmed[row])} characters, where other lines have {width}"
            raise _ParseError(row, cause)
    return [line.ljust(width) for line in trimmed]


def _check_endpoint(grid: Ints, symbol: int) -> None:
    """Check that `symbol`, S or E, occurs exactly once and on a cell."""
    found, name = np.argwhere(grid == symbol).tolist(), SPACE.symbols[symbol]
    if not found:
        raise _ParseError(0, f"this maze has no {name}")
    if len(found) > 1:
        raise _ParseError(found[1][0], f"a second {name}; a maze has one S and one E")
    ((row, column),) = found
    if not (row % 2 and column % 2):
        raise _ParseError(
            row, f"{name} is not on a cell; cells are in a maze's 2nd, 4th, ... lines and columns"
        )


class Answer(NamedTuple):
    """A maze as text, with the model's marks in it, right or wrong.

    `is_sound` says whether the maze has exactly one way through.
    """

    text: str
    is_sound: bool


def answer_mazes(mazes: Sequence[Maze], hypothesis: Hypothesis) -> list[Answer]:
    """Let `hypothesis` mark each maze's path, and warn of each wrong answer and flawed maze."""
    by_shape = defaultdict(list)
    for index, maze in enumerate(mazes):
        by_shape[maze.grid.shape].append(index)
    marks: dict[int, tuple[Flags, Flags, str]] = {}
    for indices in by_shape.values():
        grids = np.stack([mazes[index].grid for index in indices])
        marks.update(zip(indices, _marks(grids, hypothesis), strict=True))
    answers = []
    for index, maze in enumerate(mazes):
        marked, path, flaw = marks[index]
        answers.append(Answer(maze_text(maze.grid, marked), not flaw))
        if flaw:
            log.warning("warning: %s: left unmarked, as %s", maze.location, flaw)
        elif not is_right(maze.grid, marked, path):
            log.warning(
                "warning: %s: the model's answer is wrong: it misses %d of the path's %d squares, "
                "and marks %d off the path",
                maze.location,
                *(each[maze.grid == OPEN].sum() for each in (path & ~marked, path, marked & ~path)),
            )
    return answers


def is_right(grids: Ints, marked: Flags, paths: Flags) -> Flags:
    """Tell for each maze whether the marks that would be shown are its path."""
    return np.asarray(((marked == paths) | (grids != OPEN)).all(axis=(-2, -1)))


def _marks(grids: Ints, hypothesis: Hypothesis) -> list[tuple[Flags, Flags, str]]:
    """Give for each maze the model's marks, the true path, and its flaw if it has one."""
    found = flaws(grids)
    marked = np.full(grids.shape, False)
    if (sound := found == "").any():
        marked[sound] = hypothesis(grids[sound]) == ON_PATH
    return list(zip(marked, solve(grids) == ON_PATH, found.tolist(), strict=True))
