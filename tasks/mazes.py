"""Mark the path from S to E in a perfect maze. At level m it has at most m + 1 moves."""

from collections.abc import Sequence

import numpy as np

from peanobench import PAD, BadInput, Batch, Task
from peanobench.data import Flags, Hypothesis, Ints
from peanobench.tasks._mazes import (
    END,
    GENERATORS,
    OPEN,
    SPACE,
    START,
    WALL,
    distances,
    grid_size,
    trace_back,
)

# Making a maze takes many times the memory of keeping it.
CELLS_AT_ONCE = 2**22


def side_of(level: int) -> int:
    """Enough cells that most mazes hold the path, and that it is a small part of them."""
    return 8 + level // 5


class Mazes(Task):
    space = SPACE
    last_level = 1000

    def __init__(self, generators: Sequence[str] = tuple(GENERATORS)) -> None:
        if not generators:
            raise BadInput(f"task.generators needs at least one of {', '.join(GENERATORS)}")
        for name in generators:
            if name not in GENERATORS:
                raise BadInput.unknown("maze generator", str(name), GENERATORS)
        self._generators = generators

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        moves = np.where(rng.random(n) < 0.5, level + 1, rng.integers(1, level + 2, size=n))
        return self.with_paths(moves, side_of(level), rng)

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self.with_paths(np.full(n, level + 1), side_of(level), rng)

    def sample_long(self, level: int, horizon: int, n: int, rng: np.random.Generator) -> Batch:
        return self.with_paths(np.full(n, level + 1), side_of(horizon), rng)

    def reference(self, level: int) -> Hypothesis:
        return _without_dead_ends

    def with_paths(self, moves: Ints, side: int, rng: np.random.Generator) -> Batch:
        """A maze for each path length in `moves`. The generators take turns."""
        kinds = np.resize(self._generators, len(moves))
        shape = len(moves), grid_size(side), grid_size(side)
        inputs, targets = np.empty(shape, dtype=np.int8), np.empty(shape, dtype=np.int8)
        for name in dict.fromkeys(self._generators):
            missing = np.flatnonzero(kinds == name)
            while len(missing):
                now, later = np.split(missing, [max(1, CELLS_AT_ONCE // side**2)])
                is_open = GENERATORS[name](len(now), side, rng)
                drawn, holds_path = _with_ends(is_open, 2 * moves[now], rng)
                inputs[now], targets[now] = drawn.inputs, drawn.targets
                missing = np.append(now[~holds_path], later)
        return Batch(inputs, targets, kinds)


def _with_ends(is_open: Flags, lengths: Ints, rng: np.random.Generator) -> tuple[Batch, Flags]:
    """The mazes, with S and E `lengths` characters apart; and which have so long a path."""
    n, width, _ = is_open.shape
    rows, columns = 2 * rng.integers(width // 2, size=(2, n)) + 1
    first = rows * width + columns
    distance = distances(is_open, first, lengths.max())
    # Where no cell is far enough, the farthest is an end of the maze's longest path: try that.
    short = distance.max(axis=(1, 2)) < lengths
    first[short] = distance.reshape(n, -1)[short].argmax(axis=1)
    distance[short] = distances(is_open[short], first[short], lengths.max())
    second = _one_of(distance.reshape(n, -1) == lengths[:, None], rng)

    inputs = np.where(is_open, np.int8(OPEN), np.int8(WALL))
    ends = rng.permuted(np.column_stack([first, second]), axis=1)
    np.put_along_axis(inputs.reshape(n, -1), ends, [START, END], axis=1)
    targets = np.where(is_open, trace_back(distance, second), np.int8(PAD))
    return Batch(inputs, targets), distance.max(axis=(1, 2)) >= lengths


def _without_dead_ends(mazes: Ints) -> Ints:
    """Fill in dead ends until none is left. In a perfect maze, only the path stays open."""
    squares, width = mazes.ravel(), mazes.shape[2]
    is_open, steps = squares > WALL, np.array([-width, width, -1, 1])
    # Every maze has a wall round it, so no step leaves it.
    candidates = np.flatnonzero(squares == OPEN)
    while len(candidates):
        dead_ends = candidates[sum(is_open[candidates + step] * np.int8(1) for step in steps) <= 1]
        is_open[dead_ends] = False
        beside = (dead_ends[:, None] + steps).ravel()
        candidates = np.unique(beside[is_open[beside] & (squares[beside] == OPEN)])
    return is_open.reshape(mazes.shape).astype(np.int8)


def _one_of(choices: Flags, rng: np.random.Generator) -> Ints:
    """For each row, one of its true columns at random, or 0 if it has none."""
    rows, columns = choices.nonzero()
    order = rng.permutation(len(rows))
    found, firsts = np.unique(rows[order], return_index=True)
    chosen = np.zeros(len(choices), dtype=np.intp)
    chosen[found] = columns[order[firsts]]
    return chosen
