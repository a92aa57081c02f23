"""The wall time of a sweep into an empty store, its largest process, and where its CPU time goes.

    python scripts/benchmark_leaderboard.py [--store DIR] [peano run overrides]

By default the sweep is experiment=leaderboard. It needs Linux or macOS.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from peanobench.config.compose import to_override
from peanobench.reporting.table import table
from peanobench.store.store import Store

DEAREST = 12
BYTES_IN_UNIT = 1 if sys.platform == "darwin" else 1024


def measure(overrides: list[str], store: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "peanobench",
        "run",
        *overrides,
        f"store={to_override(str(store))}",
    ]
    started = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    minutes, usage = (time.monotonic() - started) / 60, resource.getrusage(resource.RUSAGE_CHILDREN)
    records = list(Store(str(store)).summaries())
    print(f"{len(records)} records in {minutes:.1f} minutes")
    print(f"CPU time: {(usage.ru_utime + usage.ru_stime) / 60:.1f} minutes")
    print(f"The largest process: {usage.ru_maxrss * BYTES_IN_UNIT / 1e9:.2f} GB\n")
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
