"""Mazes as text, made and solved by other means than the package's."""

import random

import numpy as np

SMALL = """\
#######
#S    #
# ### #
# #E  #
# #####
#     #
#######
"""
SMALL_SOLVED = """\
#######
#SXXXX#
# ###X#
# #EXX#
# #####
#     #
#######
"""


def as_text(grid):
    return "".join("".join("# SE"[symbol] for symbol in row) + "\n" for row in grid)


def as_grid(text):
    return np.array([["# SE".index(each) for each in line] for line in text.splitlines()])


def all_paths(text):
    """Every way from S to E that visits nothing twice, by depth-first search."""
    at = {(r, c): each for r, line in enumerate(text.splitlines()) for c, each in enumerate(line)}
    walks, paths = [[next(place for place in at if at[place] == "S")]], []
    while walks:
        walk = walks.pop()
        row, column = walk[-1]
        if at[row, column] == "E":
            paths.append(walk)
            continue
        for place in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
            if at.get(place, "#") != "#" and place not in walk:
                walks.append([*walk, place])
    return paths


def solved(text):
    (path,) = all_paths(text)
    lines = [list(line) for line in text.splitlines()]
    for row, column in path[1:-1]:
        lines[row][column] = "X"
    return "".join("".join(line) + "\n" for line in lines)


def prim(rows, columns, seed):
    """A generator that the task does not have. S and E are in opposite corners."""
    rng = random.Random(seed)
    lines = [["#"] * (2 * columns + 1) for _ in range(2 * rows + 1)]
    frontier = [((1, 1), (1, 1))]
    while frontier:
        door, (row, column) = frontier.pop(rng.randrange(len(frontier)))
        if 0 < row < 2 * rows and 0 < column < 2 * columns and lines[row][column] == "#":
            lines[door[0]][door[1]] = lines[row][column] = " "
            for down, right in (-1, 0), (1, 0), (0, -1), (0, 1):
                frontier.append(
                    ((row + down, column + right), (row + 2 * down, column + 2 * right))
                )
    lines[1][1], lines[-2][-2] = "S", "E"
    return "".join("".join(line) + "\n" for line in lines)


def serpent(side):
    """One corridor through every cell: the longest path that a maze can have."""
    width = 2 * side + 1
    lines = [list("#" + " #"[row % 2 == 0] * (width - 2) + "#") for row in range(width)]
    for turn in range(1, side):
        lines[2 * turn][-2 if turn % 2 else 1] = " "
    lines[1][1], lines[-2][-2 if side % 2 else 1] = "S", "E"
    return "".join("".join(line) + "\n" for line in lines)
