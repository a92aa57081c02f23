"""How a whole run's time and memory grow with ten times the seeds, examples or levels.

    python scripts/benchmark_scaling.py [--task NAME] [overrides] [--methods erm replay]

Each run is a new process, with one stack of seeds. Every base model takes 2,000 steps, so that the
work does not depend on luck. What the least run costs is taken off both sides. Inputs are larger at
higher levels, so the growth in training symbols is given too. It needs Linux or macOS.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import peanobench as pb
from benchmark_leaderboard import Usage, peano_run
from peanobench.reporting.table import table

FIXED = "train.early_stop=false", "train.max_steps=2000", "hydra.sweeper.seeds_per_job=1000"
PLAIN = "tuned=none", "logger=none", "hydra.launcher.cores=1"
LEAST = "train.max_steps=1", "task.test_examples=2", "horizon=3"
REPEATS = 3


class Size(NamedTuple):
    seeds: int = 5
    examples: int = 10_000
    levels: int = 4

    def symbols(self, task: str) -> float:
        sample = pb.dataset(task, "task.examples=200", levels=range(1, self.levels + 1))
        count = sum(int((sample[at][0] != pb.PAD).sum()) for at in range(len(sample)))
        return self.seeds * self.examples * count


def cost(size: Size, *overrides: str) -> Usage:
    sizes = f"seed=range({size.seeds})", f"task.examples={size.examples}", f"depth={size.levels}"
    latest = {each.partition("=")[0]: each for each in (*FIXED, *PLAIN, *sizes, *overrides)}
    with TemporaryDirectory() as folder:
        return peano_run(list(latest.values()), Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--task", default="dyck1")
    parser.add_argument("--examples", type=int, default=Size().examples, help="in the usual run")
    parser.add_argument("--methods", nargs="+", default=["erm", "successor_edit_rule"])
    options = parser.parse_args()
    usual = Size(examples=options.examples)
    rows = [["method", "size", "symbols, times", "CPU seconds", "times", "MB", "times"]]
    for method in options.methods:
        cell = f"task={options.task}", f"method={method}", *options.overrides
        # The first may have to compile, and the small difference of these two divides the rest.
        floor = min(cost(Size(1, 2, 2), *cell, *LEAST) for _ in range(REPEATS))
        base = min(cost(usual, *cell) for _ in range(REPEATS))
        rows.append([method, "least", "", f"{floor[0]:.1f}", "", f"{floor[1]:.0f}", ""])
        rows.append([method, "usual", "", f"{base[0]:.1f}", "", f"{base[1]:.0f}", ""])
        for axis, value in usual._asdict().items():
            size = usual._replace(**{axis: 10 * value})
            seconds, memory = found = cost(size, *cell)
            times = [(a - c) / (b - c) for a, b, c in zip(found, base, floor, strict=True)]
            symbols = size.symbols(options.task) / usual.symbols(options.task)
            row = [method, f"{10 * value:,} {axis}", f"{symbols:.0f}", f"{seconds:.1f}"]
            rows.append([*row, f"{times[0]:.1f}", f"{memory:.0f}", f"{times[1]:.1f}"])
    print(table(rows))


if __name__ == "__main__":
    main()
