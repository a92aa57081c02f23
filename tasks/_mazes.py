"""Generating and solving mazes, a whole batch at a time.

A maze of n x n cells is a grid of 2n + 1 by 2n + 1 squares, one for each character of its text.
Cells lie at odd rows and odd columns. The square between two neighbouring cells is either a wall
or open. The generators make *perfect* mazes, in which exactly one path joins any two cells.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peanobench import Space
from peanobench.data import Flags, Ints

SPACE = Space("grid", ("#", " ", "S", "E"), ("off", "on"))
WALL, OPEN, START, END = range(4)
OFF_PATH, ON_PATH = range(2)
UNREACHED = -1

MazeGenerator = Callable[[int, int, np.random.Generator], Flags]
"""Takes `(n, side, rng)`, and makes n mazes of `side` x `side` cells.

The result has the shape (n, 2 * side + 1, 2 * side + 1), and is True at the open squares.
"""


def grid_size(cells: int) -> int:
    """The number of squares along a side that has this many cells."""
    return 2 * cells + 1


def backtracker(n: int, side: int, rng: np.random.Generator) -> Flags:
    """Generate mazes by randomised depth-first search: long corridors, and few branches."""
    width, cells = grid_size(side), _cell_indices(n, side)
    is_open = _open_cells_only(cells)
    # The spare row lets the last maze look past its edge.
    unvisited = np.append(is_open, np.full(width, False))
    came_from = np.zeros(is_open.size, dtype=np.intp)
    moves, mazes = 2 * np.array([-width, width, -1, 1]), np.arange(n)
    here = cells[mazes, rng.integers(side, size=n), rng.integers(side, size=n)]
    # The search crosses each of the tree's side * side - 1 edges once in each direction.
    for _ in range(2 * (side * side - 1)):
        unvisited[here] = False
        neighbours = here[:, None] + moves
        ahead = neighbours[mazes, (unvisited[neighbours] + rng.random((n, 4))).argmax(axis=1)]
        advances = unvisited[ahead]
        came_from[ahead[advances]] = here[advances]
        there = np.where(advances, ahead, came_from[here])
        is_open[(here + there) // 2] = True
        here = there
    return is_open.reshape(n, width, width)


def kruskal(n: int, side: int, rng: np.random.Generator) -> Flags:
    """Generate minimum spanning trees under random weights: short corridors, and many branches.

    Kruskal's algorithm opens one wall at a time. This is Boruvka's, which gives the same tree and
    can be vectorised: in each round, every connected region opens its lightest wall.
    """
    cells = _cell_indices(n, side)
    is_open, regions = _open_cells_only(cells), cells.size
    numbers = np.arange(regions).reshape(cells.shape)
    # The regions on the two sides of each wall. At first, every cell is a region.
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
        parents = np.arange(regions)
        parents[near[by_near]], parents[far[by_far]] = far[by_near], near[by_far]
        merged = _tree_numbers(parents)
        near, far, regions = merged[near], merged[far], merged.max() + 1
        apart = near != far
        near, far, walls, weights = near[apart], far[apart], walls[apart], weights[apart]
    return is_open.reshape(n, grid_size(side), grid_size(side))


GENERATORS: dict[str, MazeGenerator] = {"backtracker": backtracker, "kruskal": kruskal}


def _cell_indices(n: int, side: int) -> Ints:
    """The index of each cell in the flattened batch of grids, with the shape (n, side, side)."""
    width = grid_size(side)
    odd = np.arange(1, width, 2)
    return (np.arange(n)[:, None, None] * width + odd[:, None]) * width + odd


def _open_cells_only(cells: Ints) -> Flags:
    """A flattened batch of grids in which every wall still stands."""
    is_open = np.full(len(cells) * grid_size(cells.shape[1]) ** 2, False)
    is_open[cells] = True
    return is_open


def _tree_numbers(parents: Ints) -> Ints:
    """Number the trees of a forest, and return each node's. A root is its own parent."""
    while not np.array_equal(parents, grandparents := parents[parents]):
        parents = grandparents
    numbers: Ints = np.cumsum(parents == np.arange(len(parents))) - 1
    return numbers[parents]


def solve(mazes: Ints) -> Ints:
    """Mark a shortest path from S to E in each maze, both ends included.

    Args:
        mazes: Indices into `SPACE.symbols`, of shape (n, rows, columns).

    Returns:
        `ON_PATH` or `OFF_PATH` for each square. A maze without a path is `OFF_PATH` everywhere.
    """
    distance = distances(mazes > WALL, find_symbol(mazes, START))
    on_path = trace_back(distance, find_symbol(mazes, END))
    return np.where(on_path, ON_PATH, OFF_PATH).astype(np.int8)


def flaws(mazes: Ints) -> NDArray[np.str_]:
    """Say for each maze whether S cannot reach E, or can reach a loop. It is "" if neither."""
    reached = distances(mazes > WALL, find_symbol(mazes, START)) != UNREACHED
    edges = sum(
        (one & other).sum(axis=(1, 2))
        for one, other in [(reached[:, 1:], reached[:, :-1]), (reached[..., 1:], reached[..., :-1])]
    )
    cut_off = ~(reached & (mazes == END)).any(axis=(1, 2))
    # A tree has fewer edges than nodes.
    loops = edges >= reached.sum(axis=(1, 2))
    return np.select([cut_off, loops], ["it has no path from S to E", "it has a loop"], "")


def find_symbol(mazes: Ints, symbol: int) -> Ints:
    """The index of the first `symbol` in each flattened maze, with the shape (n,)."""
    return np.asarray((mazes == symbol).reshape(len(mazes), -1).argmax(axis=1))


def distances(is_open: Flags, starts: Ints, limit: float = np.inf) -> Ints:
    """Count the steps from each maze's start to all of its squares, by breadth-first search.

    Args:
        is_open: Of shape (n, rows, columns).
        starts: An index into each flattened maze, of shape (n,).
        limit: The distance at which the search stops.

    Returns:
        Distances in the shape of `is_open`, with `UNREACHED` where the search did not get.
    """
    unseen, frontier, steps = _add_border(is_open, starts, value=False)
    distance = np.full(unseen.shape, UNREACHED, dtype=np.int32)
    flat_unseen, flat_distance, travelled = unseen.ravel(), distance.ravel(), 0
    flat_unseen[frontier] = False
    while len(frontier) and travelled <= limit:
        flat_distance[frontier] = travelled
        found = []
        for step in steps:
            found.append((ahead := frontier + step)[flat_unseen[ahead]])
            flat_unseen[found[-1]] = False
        frontier, travelled = np.concatenate(found), travelled + 1
    return distance[:, 1:-1, 1:-1]


def trace_back(distance: Ints, ends: Ints) -> Flags:
    """Mark the squares from each of `ends` back to the start, given the result of `distances`."""
    padded, here, steps = _add_border(distance, ends, value=UNREACHED)
    flat, on_path = padded.ravel(), np.full(padded.size, False)
    here = here[flat[here] != UNREACHED]
    while len(here):
        on_path[here] = True
        here = here[flat[here] > 0]
        nearer = flat[here[:, None] + steps] == flat[here, None] - 1
        here = here + steps[nearer.argmax(axis=1)]
    return on_path.reshape(padded.shape)[:, 1:-1, 1:-1]


def _add_border(grids: NDArray[Any], indices: Ints, value: int) -> tuple[NDArray[Any], Ints, Ints]:
    """Pad each grid with `value`, so that no step leads out of it.

    Returns the padded grids, `indices` converted to index the whole flattened batch, and the
    offsets of a step up, down, left and right.
    """
    padded = np.pad(grids, [(0, 0), (1, 1), (1, 1)], constant_values=value)
    rows, columns = np.divmod(indices, grids.shape[2])
    moved = np.ravel_multi_index((np.arange(len(grids)), rows + 1, columns + 1), padded.shape)
    return padded, moved, np.array([-padded.shape[2], padded.shape[2], -1, 1])
