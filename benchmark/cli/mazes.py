"""Answering a user's mazes. The solver checks the model's paths, and never stands in for it."""

import logging
import sys
from collections import defaultdict

import numpy as np

from peanobench.api import Result
from peanobench.data import Flags, Hypothesis, Ints
from peanobench.errors import BadInput, RunFailed
from peanobench.mazes.grid import ON_PATH, OPEN, SPACE
from peanobench.mazes.solver import flaws, solve
from peanobench.mazes.text import maze_text, read_mazes

log = logging.getLogger(__name__)

WRONG = "what the model marks is not its path"


def predict_mazes(file: str, model: Result, level: int | None) -> None:
    check_reads_mazes(model)
    mazes = read_mazes(file)
    hypothesis, by_shape = model.hypothesis(level), defaultdict(list)
    for index, maze in enumerate(mazes):
        by_shape[maze.grid.shape].append(index)
    answers: dict[int, tuple[Flags, str]] = {}
    for indices in by_shape.values():
        grids = np.stack([mazes[index].grid for index in indices])
        answers.update(zip(indices, _answers(grids, hypothesis), strict=True))

    for index, maze in enumerate(mazes):
        marked, trouble = answers[index]
        sys.stdout.write("\n" * bool(index) + maze_text(maze.grid, marked))
        if trouble:
            log.warning("warning: %s: left unmarked, as %s", maze.place, trouble)
    if flawed := sum(trouble not in ("", WRONG) for _, trouble in answers.values()):
        raise RunFailed(f"{flawed:,} of {len(mazes):,} mazes do not have exactly one way through")


def check_reads_mazes(model: Result) -> None:
    if model.space != SPACE:
        record = model.record
        raise BadInput(f"record {record['id']} is of task {record['task']}, which has no mazes")


def is_right(grids: Ints, marked: Flags, paths: Flags) -> Flags:
    """For each maze, whether the marks that would be shown are its path."""
    return np.asarray(((marked == paths) | (grids != OPEN)).all(axis=(-2, -1)))


def _answers(grids: Ints, hypothesis: Hypothesis) -> list[tuple[Flags, str]]:
    """For each maze what to mark, and the reason if that is nothing."""
    troubles = flaws(grids)
    marked = np.full(grids.shape, False)
    if (sound := troubles == "").any():
        marked[sound] = hypothesis(grids[sound]) == ON_PATH
    right = sound & is_right(grids, marked, solve(grids) == ON_PATH)
    marked[~right] = False
    return list(zip(marked, np.where(sound & ~right, WRONG, troubles).tolist(), strict=True))
