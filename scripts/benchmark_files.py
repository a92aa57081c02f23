"""Time and memory of reading task=files, at two sizes, beside a bare pass over the same file.

    python scripts/benchmark_files.py [ROWS]

Each figure is from a new process, and counts its imports and the making of every array.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from peanobench.reporting.table import table

LEVELS, SHORTEST, LONGEST = 10, 10, 40
FORMATS: dict[str, tuple[str, Callable[[int, str], str]]] = {
    "CSV": ("level,input,label\n", lambda level, word: f"{level},{word},{word.count('a') % 2}"),
    "TSV, a label for each position": (
        "level\tinput\tlabel\n",
        lambda level, word: f"{level}\t{word}\t{' '.join(word.upper())}",
    ),
    "CSV, long symbols and outputs": (
        "level,input,output\n",
        lambda level, word: f"{level},{'x '.join(word)}x,{word[::-1]}",
    ),
    "JSON Lines, lists": (
        "",
        lambda level, word: json.dumps(
            {"level": level, "input": list(word), "label": word.count("a") % 2}
        ),
    ),
}
LOAD = """
from peanobench import stream
from peanobench.tasks.files import Files
task = Files(path)
sets = [task.sample(level, 10**6, stream()) for level in range(1, task.last_level + 1)]
"""
BARE = """
import csv, json
with open(path) as lines:
    rows = sum(1 for _ in (map(json.loads, lines) if "JSON" in path else csv.reader(lines)))
"""
MEASURE = """
import re, time
status = open("/proc/self/status").read()
print(time.process_time(), int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024)
"""


def write(file: Path, rows: int, header: str, line_of: Callable[[int, str], str]) -> None:
    rng = np.random.default_rng(0)
    with file.open("w") as stream:
        stream.write(header)
        for row, length in enumerate(rng.integers(SHORTEST, LONGEST + 1, rows).tolist()):
            word = rng.integers(ord("a"), ord("e"), length, dtype=np.uint8).tobytes().decode()
            stream.write(line_of(1 + row % LEVELS, word) + "\n")


def cost(code: str, file: Path) -> list[float]:
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", f"path = {str(file)!r}{code}{MEASURE}"]
    return list(map(float, subprocess.check_output(command, text=True).split()))


def main(rows: int) -> None:
    lines: list[list[object]] = [
        ["format", "file MB", "CPU s", "peak MB", "times a tenth", "times a bare pass"]
    ]
    with TemporaryDirectory() as folder:
        for name, (header, line_of) in FORMATS.items():
            file = Path(folder, name)
            write(file, rows // 10, header, line_of)
            tenth, _ = cost(LOAD, file)
            write(file, rows, header, line_of)
            (seconds, peak), (bare, _) = cost(LOAD, file), cost(BARE, file)
            figures = file.stat().st_size / 1e6, seconds, peak, seconds / tenth, seconds / bare
            lines.append([name, *(f"{each:.1f}" for each in figures)])
    print(f"{rows:,} rows of {SHORTEST} to {LONGEST} symbols\n{table(lines)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
