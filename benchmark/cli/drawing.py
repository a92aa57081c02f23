"""Drawing what a stored model marks in one maze, level by level."""

from pathlib import Path

import numpy as np

from peanobench.api import Result
from peanobench.cli.mazes import check_reads_mazes, is_right
from peanobench.data import Ints
from peanobench.errors import BadInput
from peanobench.io.files import write_output
from peanobench.mazes.grid import ON_PATH
from peanobench.mazes.picture import draw
from peanobench.mazes.solver import flaws, solve
from peanobench.mazes.text import read_mazes
from peanobench.tasks.mazes import Mazes
from peanobench.utils import stream

PANELS = 12
SAMPLE_LEVEL = 40


def draw_levels(model: Result, maze_file: str | None, out: Path) -> None:
    check_reads_mazes(model)
    if out.suffix.lower() != ".png":
        raise BadInput(f"--draw {out}: the picture is a PNG, so its name must end in .png")
    grids = _sample() if maze_file is None else _first_maze(maze_file)
    (path,), depth = solve(grids) == ON_PATH, model.record["depth"]
    # A path of m + 1 moves covers 2m + 3 characters.
    needed = (int(path.sum()) - 3) // 2
    panels = {}
    for level in _levels(depth, needed):
        (marked,) = model.hypothesis(level)(grids) == ON_PATH
        verdict = "right" if is_right(grids[0], marked, path) else "wrong"
        panels[f"level {level:,} ({'trained' if level <= depth else 'unseen'}): {verdict}"] = marked
    write_output(out, draw(grids[0], path, panels))


def _sample() -> Ints:
    return Mazes().sample_test(SAMPLE_LEVEL, 1, stream("picture")).inputs


def _first_maze(file: str) -> Ints:
    maze = read_mazes(file)[0]
    if flaw := flaws(maze.grid[None])[0]:
        raise BadInput(f"{maze.place}: not drawn, as {flaw}")
    return maze.grid[None]


def _levels(depth: int, needed: int) -> list[int]:
    """Evenly spread up to the maze's own level: from 1 if there is room, or else from k."""
    last = max(depth, needed)
    first = depth if needed - depth >= PANELS else 1
    return sorted(set(np.linspace(first, last, PANELS).round().astype(int).tolist()))
