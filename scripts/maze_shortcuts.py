"""What a maze's path can be guessed from without a search, on the task's own test sets.

python scripts/maze_shortcuts.py
"""

import numpy as np

from peanobench.config.catalogue import Catalogue
from peanobench.config.schema import levels_to_test
from peanobench.data import Flags, Ints, wrong_examples
from peanobench.evaluation.datasets import Datasets
from peanobench.tasks._mazes import END, OPEN, START, WALL, find_symbol
from peanobench.tasks.mazes import Mazes

DEPTH = 6


def fill_dead_ends(mazes: Ints, rounds: int) -> Flags:
    """What is left open. A round fills the last cell of every dead end, and its doorway."""
    left: Flags = mazes != WALL
    for _ in range(2 * rounds):
        ways = sum(np.roll(left, shift, axis).astype(int) for shift in (-1, 1) for axis in (1, 2))
        left &= (ways > 1) | (mazes != OPEN)
    return left


def straight_line(mazes: Ints) -> Flags:
    """The characters nearest to the line from S to E."""
    start, end = (np.array(np.divmod(find_symbol(mazes, s), mazes.shape[2])) for s in (START, END))
    rows, columns = np.linspace(start, end, 2 * sum(mazes.shape[1:]), axis=1).round().astype(int)
    marked = np.full(mazes.shape, False)
    marked[np.arange(len(mazes)), rows, columns] = True
    return marked


def main() -> None:
    about = Catalogue().defaults(task="mazes").task
    datasets = Datasets(Mazes(), "mazes", about.version, 0, about.test_examples)
    solved: dict[str, list[float]] = {}
    for level in levels_to_test(DEPTH, about.horizon)[DEPTH:]:
        batch = datasets.test(level)
        guesses = {
            f"dead ends filled for {DEPTH} rounds": fill_dead_ends(batch.inputs, DEPTH),
            "the straight line": straight_line(batch.inputs),
            "dead ends filled for m rounds at level m": fill_dead_ends(batch.inputs, level),
        }
        for name, marked in guesses.items():
            wrong = wrong_examples(marked.astype(int), batch.targets)
            solved.setdefault(name, []).append(1 - float(wrong.mean()))
    for name, shares in solved.items():
        print(
            f"{name}: solves {np.mean(shares):.2%} of test mazes; at most {max(shares):.1%} a level"
        )


if __name__ == "__main__":
    main()
