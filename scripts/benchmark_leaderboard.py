"""The wall time of a sweep into an empty store, its largest process, and where its CPU time goes.

    python scripts/benchmark_leaderboard.py [--store DIR] [peano run overrides]

By default the sweep is experiment=leaderboard. It needs Linux or macOS.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from peanobench.config.compose import to_override
from peanobench.reporting.table import table
from peanobench.store.store import Store

DEAREST = 12
BYTES_IN_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    """The CPU time of a process and its workers, and the peak memory of the largest of them."""

    seconds: float
    megabytes: float


def peano_run(arguments: Sequence[str], store: Path, python: str = sys.executable) -> Usage:
    # With -E, PYTHONPATH cannot put another copy in the place of that environment's own.
    command = [python, "-E", "-m", "peanobench", "run", *arguments]
    command.append(f"store={to_override(str(store))}")
    with TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{errors.read()}\nthis failed: {shlex.join(command)}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_IN_UNIT / 1e6)


def measure(overrides: list[str], store: Path) -> None:
    started, usage = time.monotonic(), peano_run(overrides, store)
    minutes, records = (time.monotonic() - started) / 60, list(Store(str(store)).summaries())
    print(f"{len(records)} records in {minutes:.1f} minutes")
    print(f"CPU time: {usage.seconds / 60:.1f} minutes")
    print(f"The largest process: {usage.megabytes / 1000:.2f} GB\n")
    costs = defaultdict[tuple[str, ...], float](float)
    for each in records:
        costs[each["task"], each["method"], each["model"]] += each["cost"]["cpu_seconds"] / 60
    dearest = sorted(costs, key=costs.__getitem__, reverse=True)[:DEAREST]
    rows = [[*cell, f"{costs[cell]:.1f}"] for cell in dearest]
    print(table([["task", "method", "model", "CPU minutes, shared models counted"], *rows]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", type=Path, help="a new folder to keep the records in")
    parser.add_argument("overrides", nargs="*", default=["experiment=leaderboard"])
    options = parser.parse_args()
    if options.store is not None and options.store.exists():
        parser.error(f"{options.store} exists, and what it holds would not be trained again")
    with TemporaryDirectory() as folder:
        measure(options.overrides, options.store or Path(folder, "store"))


if __name__ == "__main__":
    main()
