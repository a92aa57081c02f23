"""Breadth-first search, in many mazes at once. A place is an index into one maze's characters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from peanobench.data import Flags, Ints
from peanobench.mazes.grid import END, OFF_PATH, ON_PATH, START, WALL

UNREACHED = -1


def solve(mazes: Ints) -> Ints:
    """Labels with a shortest path from S to E marked, ends included; none where there is none."""
    distance = distances(mazes > WALL, place_of(mazes, START))
    return np.where(way_back(distance, place_of(mazes, END)), ON_PATH, OFF_PATH).astype(np.int8)


def flaws(mazes: Ints) -> NDArray[np.str_]:
    """For each maze, why it has not exactly one way from S to anywhere, or "" if it has."""
    reached = distances(mazes > WALL, place_of(mazes, START)) != UNREACHED
    links = sum(
        (one & other).sum(axis=(1, 2))
        for one, other in [(reached[:, 1:], reached[:, :-1]), (reached[..., 1:], reached[..., :-1])]
    )
    cut_off = ~(reached & (mazes == END)).any(axis=(1, 2))
    # A tree has fewer links than nodes.
    loops = links >= reached.sum(axis=(1, 2))
    return np.select([cut_off, loops], ["it has no path from S to E", "it has a loop"], "")


def place_of(mazes: Ints, symbol: int) -> Ints:
    return np.asarray((mazes == symbol).reshape(len(mazes), -1).argmax(axis=1))


def distances(is_open: Flags, starts: Ints, most: float = np.inf) -> Ints:
    """How many characters each one is from its maze's start, as far as `most`."""
    unseen, front, steps = _framed(is_open, starts, frame=False)
    distance = np.full(unseen.shape, UNREACHED, dtype=np.int32)
    flat_unseen, flat_distance, travelled = unseen.ravel(), distance.ravel(), 0
    flat_unseen[front] = False
    while len(front) and travelled <= most:
        flat_distance[front] = travelled
        found = []
        for step in steps:
            found.append((ahead := front + step)[flat_unseen[ahead]])
            flat_unseen[found[-1]] = False
        front, travelled = np.concatenate(found), travelled + 1
    return distance[:, 1:-1, 1:-1]


def way_back(distance: Ints, ends: Ints) -> Flags:
    """The characters from each of `ends` down to distance 0."""
    framed, here, steps = _framed(distance, ends, frame=UNREACHED)
    flat, on_path = framed.ravel(), np.full(framed.size, False)
    here = here[flat[here] != UNREACHED]
    while len(here):
        on_path[here] = True
        here = here[flat[here] > 0]
        nearer = flat[here[:, None] + steps] == flat[here, None] - 1
        here = here + steps[nearer.argmax(axis=1)]
    return on_path.reshape(framed.shape)[:, 1:-1, 1:-1]


def _framed(grids: NDArray[Any], places: Ints, frame: int) -> tuple[NDArray[Any], Ints, Ints]:
    """`grids` in a frame, so that no step leaves one; where `places` now lie; the four steps."""
    framed = np.pad(grids, [(0, 0), (1, 1), (1, 1)], constant_values=frame)
    rows, columns = np.divmod(places, grids.shape[2])
    moved = np.ravel_multi_index((np.arange(len(grids)), rows + 1, columns + 1), framed.shape)
    return framed, moved, np.array([-framed.shape[2], framed.shape[2], -1, 1])
