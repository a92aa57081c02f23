"""Mazes as text, in the form of the maze-dataset package."""

import re
from collections import Counter
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

import numpy as np

from peanobench.data import Flags, Ints
from peanobench.errors import BadInput
from peanobench.io.files import read_lines
from peanobench.limits import MAX_MAZE_SIDE
from peanobench.mazes.grid import END, OPEN, SPACE, START, characters

MARK = "X"
CHARACTERS = np.array([ord(each) for each in (*SPACE.symbols, MARK)], dtype=np.uint8)
UNKNOWN = re.compile(f"[^{re.escape(CHARACTERS.tobytes().decode())}]")
# A path that is already marked is read as open.
SYMBOLS = bytes.maketrans(CHARACTERS.tobytes(), bytes([*range(len(SPACE.symbols)), OPEN]))


class Maze(NamedTuple):
    """The `number`th maze of `file`, which begins on `line`."""

    grid: Ints
    file: str
    number: int
    line: int

    @property
    def place(self) -> str:
        return _place(self.file, self.number, self.line)


class _Fault(Exception):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def read_mazes(file: str) -> list[Maze]:
    """The mazes of `file`, or of standard input for "-"."""
    mazes, line = list[Maze](), 1
    for filled, run in groupby(read_lines(file), key=lambda text: bool(text.strip())):
        lines, number = list(run), len(mazes) + 1
        if filled:
            try:
                mazes.append(Maze(_grid(lines), file, number, line))
            except _Fault as fault:
                raise BadInput(f"{_place(file, number, line + fault.row)}: {fault}") from None
        line += len(lines)
    if not mazes:
        raise BadInput(f"{file} holds no maze")
    return mazes


def maze_text(grid: Ints, marked: Flags) -> str:
    codes = np.where(marked & (grid == OPEN), np.uint8(ord(MARK)), CHARACTERS[grid])
    return "".join(row.tobytes().decode() + "\n" for row in codes)


def _place(file: str, number: int, line: int) -> str:
    return f"{file}, maze {number}, line {line}"


def _grid(lines: list[str]) -> Ints:
    lines = dedent("\n".join(lines)).split("\n")
    _check_size(lines)
    for row, line in enumerate(lines):
        if unknown := UNKNOWN.search(line.rstrip()):
            raise _Fault(
                row,
                f"unknown character {unknown[0]!r} in column {unknown.start() + 1}; "
                "a maze has # for a wall, a space for a passage, S and E",
            )
    text = "".join(_of_one_width(lines))
    grid = np.frombuffer(text.encode().translate(SYMBOLS), dtype=np.int8).reshape(len(lines), -1)
    if not all(size % 2 and size > 1 for size in grid.shape):
        raise _Fault(
            0,
            f"this maze is {grid.shape[1]} characters wide and {len(grid)} high; n cells take "
            "2n + 1, and an empty line comes between mazes",
        )
    for symbol in START, END:
        _check_end(grid, symbol)
    return grid


def _check_size(lines: list[str]) -> None:
    most = characters(MAX_MAZE_SIDE)
    for row, line in enumerate(lines):
        if row >= most or len(line.rstrip()) > most:
            raise _Fault(
                row,
                f"this maze is past the limit of {MAX_MAZE_SIDE} x {MAX_MAZE_SIDE} cells "
                f"({most} lines of {most} characters)",
            )


def _of_one_width(lines: list[str]) -> list[str]:
    """Spaces after a line's end do not count. The odd line out is the one at fault."""
    trimmed = [line.rstrip() for line in lines]
    ((width, _),) = Counter(map(len, trimmed)).most_common(1)
    for row, line in enumerate(lines):
        if not len(trimmed[row]) <= width <= len(line):
            raise _Fault(row, f"{len(trimmed[row])} characters, where other lines have {width}")
    return [line.ljust(width) for line in trimmed]


def _check_end(grid: Ints, symbol: int) -> None:
    places, name = np.argwhere(grid == symbol).tolist(), SPACE.symbols[symbol]
    if not places:
        raise _Fault(0, f"this maze has no {name}")
    if len(places) > 1:
        raise _Fault(places[1][0], f"a second {name}; a maze has one S and one E")
    ((row, column),) = places
    if not (row % 2 and column % 2):
        raise _Fault(
            row, f"{name} is not on a cell; cells are in a maze's 2nd, 4th, ... lines and columns"
        )
