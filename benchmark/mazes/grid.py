"""What a maze is made of.

A maze of n x n cells is a grid of 2n + 1 characters each way. Cells lie at odd rows and odd
columns, with a doorway or a wall between neighbours.
"""

from peanobench.data import Space

SPACE = Space("grid", ("#", " ", "S", "E"), ("off", "on"))
WALL, OPEN, START, END = range(4)
OFF_PATH, ON_PATH = range(2)


def characters(cells: int) -> int:
    """The length of a side with this many cells."""
    return 2 * cells + 1
