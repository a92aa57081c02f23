"""Split a file of word:True lines into levels, by how deep its round brackets nest.

    python scripts/split_by_depth.py FILE FOLDER

A word without brackets is of level 1. An invalid word that is deeper than every valid one goes to
the last level.
"""

import sys
from collections import defaultdict
from itertools import accumulate
from pathlib import Path


def depth_of(line: str) -> int:
    return max(1, *accumulate((each == "(") - (each == ")") for each in line))


def split(file: Path, folder: Path) -> None:
    lines = [line for line in file.read_text("utf-8").splitlines() if line]
    last = max(depth_of(line) for line in lines if line.endswith(":True"))
    levels = defaultdict(list)
    for line in lines:
        levels[min(depth_of(line), last)].append(line)
    folder.mkdir(parents=True, exist_ok=True)
    for level, own in levels.items():
        (folder / f"level-{level}.txt").write_text("\n".join(own) + "\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    split(*map(Path, sys.argv[1:]))
