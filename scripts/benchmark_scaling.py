"""How a whole run's time and memory grow with ten times the seeds, examples or levels.

    python scripts/benchmark_scaling.py [--methods erm successor]

Each run is a new process, on dyck1 with one stack of seeds. Every base model takes 2,000 steps, so
that the work does not depend on luck. What the least run costs is taken off both sides. Words are
longer at higher levels, so the growth in training symbols is given too. It needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmark_leaderboard import BYTES_IN_UNIT
from peanobench.data import word_lengths
from peanobench.reporting.table import table
from peanobench.tasks.dyck1 import Dyck1
from peanobench.utils import stream

FIXED = "train.early_stop=false", "train.max_steps=2000", "hydra.sweeper.seeds_per_job=1000"
LEAST = "train.max_steps=1", "task.test_examples=2", "horizon=3"
REPEATS = 3


class Size(NamedTuple):
    seeds: int = 5
    examples: int = 10_000
    levels: int = 4

    def symbols(self) -> float:
        samples = (Dyck1().sample(level, 500, stream(level)) for level in range(1, self.levels + 1))
        return (
            self.seeds * self.examples * sum(word_lengths(each.inputs).mean() for each in samples)
        )


def cost(method: str, size: Size, *overrides: str) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    sizes = f"seed=range({size.seeds})", f"task.examples={size.examples}", f"depth={size.levels}"
    command = [sys.executable, "-m", "peanobench", "run", f"method={method}", "tuned=none"]
    command += [*FIXED, *sizes, *overrides]
    quiet = subprocess.DEVNULL
    with TemporaryDirectory() as folder:
        process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_IN_UNIT / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--methods", nargs="+", default=["erm", "successor"])
    usual = Size()
    rows = [["method", "size", "symbols, times", "CPU seconds", "times", "MB", "times"]]
    for method in parser.parse_args().methods:
        # The first may have to compile, and the small difference of these two divides the rest.
        floor = min(cost(method, Size(1, 2, 2), *LEAST) for _ in range(REPEATS))
        base = min(cost(method, usual) for _ in range(REPEATS))
        rows.append([method, "least", "", f"{floor[0]:.1f}", "", f"{floor[1]:.0f}", ""])
        rows.append([method, "usual", "", f"{base[0]:.1f}", "", f"{base[1]:.0f}", ""])
        for axis, value in usual._asdict().items():
            size = usual._replace(**{axis: 10 * value})
            seconds, memory = found = cost(method, size)
            times = [(a - c) / (b - c) for a, b, c in zip(found, base, floor, strict=True)]
            row = [method, f"{10 * value:,} {axis}", f"{size.symbols() / usual.symbols():.0f}"]
            rows.append(
                [*row, f"{seconds:.1f}", f"{times[0]:.1f}", f"{memory:.0f}", f"{times[1]:.1f}"]
            )
    print(table(rows))


if __name__ == "__main__":
    main()
