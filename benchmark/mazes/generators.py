"""Random perfect mazes: any two cells are joined by exactly one path.

A generator makes `n` mazes of `side` x `side` cells at once, and says which characters are open.
Places are indices into all their characters in one row.
"""

from collections.abc import Callable

import numpy as np

from peanobench.data import Flags, Ints
from peanobench.mazes.grid import characters

Generator = Callable[[int, int, np.random.Generator], Flags]


def backtracker(n: int, side: int, rng: np.random.Generator) -> Flags:
    """Depth-first search: long corridors, and few branches."""
    width, cells = characters(side), _cells(n, side)
    is_open = _walled_in(cells)
    # The spare row is for the last maze to look past its edge.
    unvisited = np.append(is_open, np.full(width, False))
    came_from = np.zeros(is_open.size, dtype=np.intp)
    moves, mazes = 2 * np.array([-width, width, -1, 1]), np.arange(n)
    here = cells[mazes, rng.integers(side, size=n), rng.integers(side, size=n)]
    # The search goes through each doorway once in each direction.
    for _ in range(2 * (side * side - 1)):
        unvisited[here] = False
        neighbours = here[:, None] + moves
        ahead = neighbours[mazes, (unvisited[neighbours] + rng.random((n, 4))).argmax(axis=1)]
        onward = unvisited[ahead]
        came_from[ahead[onward]] = here[onward]
        there = np.where(onward, ahead, came_from[here])
        is_open[(here + there) // 2] = True
        here = there
    return is_open.reshape(n, width, width)


def kruskal(n: int, side: int, rng: np.random.Generator) -> Flags:
    """The lightest spanning tree under random weights: short corridors, and many branches.

    Kruskal would open one wall at a time. Here every region opens its lightest wall at once
    (Boruvka's way), which gives the same tree.
    """
    cells = _cells(n, side)
    is_open, regions = _walled_in(cells), cells.size
    numbers = np.arange(regions).reshape(cells.shape)
    # The regions on either side of each wall. At first, every cell is one.
    near = np.append(numbers[:, :-1], numbers[:, :, :-1])
    far = np.append(numbers[:, 1:], numbers[:, :, 1:])
    walls, weights = (cells.take(near) + cells.take(far)) // 2, rng.permutation(len(near))
    while len(walls):
        lightest = np.full(regions, weights.max())
        np.minimum.at(lightest, near, weights)
        np.minimum.at(lightest, far, weights)
        by_near = weights == lightest[near]
        by_far = (weights == lightest[far]) & ~by_near
        is_open[walls[by_near | by_far]] = True
        joins = np.arange(regions)
        joins[near[by_near]], joins[far[by_far]] = far[by_near], near[by_far]
        merged = _numbered_roots(joins)
        near, far, regions = merged[near], merged[far], merged.max() + 1
        apart = near != far
        near, far, walls, weights = near[apart], far[apart], walls[apart], weights[apart]
    return is_open.reshape(n, characters(side), characters(side))


def _cells(n: int, side: int) -> Ints:
    """The place of each cell, by maze, row and column."""
    width = characters(side)
    odd = np.arange(1, width, 2)
    return (np.arange(n)[:, None, None] * width + odd[:, None]) * width + odd


def _walled_in(cells: Ints) -> Flags:
    is_open = np.full(len(cells) * characters(cells.shape[1]) ** 2, False)
    is_open[cells] = True
    return is_open


def _numbered_roots(parents: Ints) -> Ints:
    """For each node of a forest, the number of its tree."""
    while not np.array_equal(parents, grandparents := parents[parents]):
        parents = grandparents
    numbers: Ints = np.cumsum(parents == np.arange(len(parents))) - 1
    return numbers[parents]


GENERATORS: dict[str, Generator] = {"backtracker": backtracker, "kruskal": kruskal}
