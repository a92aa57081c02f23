"""Speed against the maze-dataset package; and, given a record, `peano predict` on its mazes.

    python scripts/compare_maze_dataset.py [--record ID] [--store DIR]

It is not a dependency, so use a spare environment that has peanobench and:

    pip install maze-dataset 'muutils<0.9' 'zanj<0.6' 'pandas<3'
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from peanobench.tasks._mazes import solve
from peanobench.tasks.mazes import Mazes

# Ours, and theirs for the same algorithm.
PAIRS = {"backtracker": "gen_dfs", "kruskal": "gen_kruskal"}
PERFECT = ("gen_dfs", "gen_kruskal", "gen_prim", "gen_recursive_division", "gen_wilson")
MAZES, REPEATS = 1000, 3


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(REPEATS))


def ours(generator: str, n: int, side: int) -> None:
    """Sampling finds each path already. They are solved again, so that the search is in full."""
    moves, rng = np.full(n, 2 * side), np.random.default_rng(0)
    solve(Mazes([generator]).with_paths(moves, side, rng).inputs)


def theirs(generator: str, n: int, side: int) -> list[tuple[Any, Any]]:
    """Their bare generator and search, without the dataset around them."""
    make = import_module("maze_dataset.generation.generators").GENERATORS_MAP[generator]
    mazes = (make(np.array([side, side])) for _ in range(n))
    return [(maze, maze.generate_random_path()) for maze in mazes]


def compare_speed() -> None:
    for name, their_name in PAIRS.items():
        slow = seconds(partial(theirs, their_name, MAZES, 10)) / MAZES
        for n in MAZES, 1:
            fast = seconds(partial(ours, name, n, 10)) / n
            print(
                f"{name}, 10 x 10, {n} at a time: {fast * 1e3:.3f} ms a maze, "
                f"maze-dataset {slow * 1e3:.2f} ms, ratio {slow / fast:.1f}"
            )
        costs = (
            f"{side} x {side}: {seconds(partial(ours, name, 200, side)) / 200 / side**2 * 1e6:.2f}"
            for side in (10, 20, 40, 80, 160)
        )
        print(f"{name}, microseconds a cell, 200 at a time: {', '.join(costs)}")


def check_predict(record: str, store: str) -> None:
    solved_maze = import_module("maze_dataset.maze").SolvedMaze.from_lattice_maze
    for generator in PERFECT:
        drawn = [*theirs(generator, 20, 10), *theirs(generator, 10, 60)]
        texts = [solved_maze(maze, path).as_ascii() for maze, path in drawn]
        command = [sys.executable, "-m", "peanobench", "predict", record, "-", "--store", store]
        unsolved = "\n\n".join(texts).replace("X", " ")
        answers = subprocess.check_output(command, input=unsolved, text=True).strip().split("\n\n")
        same = sum(answer == text for answer, text in zip(answers, texts, strict=True))
        longest = max(len(path) for _, path in drawn) - 1
        print(f"{generator}: {same} of {len(texts)} as theirs; the longest has {longest} moves")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", metavar="ID")
    parser.add_argument("--store", default="results", metavar="DIR")
    options = parser.parse_args()
    compare_speed()
    if options.record:
        check_predict(options.record, options.store)


if __name__ == "__main__":
    main()
