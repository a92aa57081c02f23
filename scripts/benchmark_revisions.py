"""The CPU time and the scores of the same cells, on an earlier commit and in this checkout.

    python scripts/benchmark_revisions.py [--commit REV] [--experiment NAME] [peano run overrides]

The cells are those of that commit's experiment: by default the first release's leaderboard, at
depth 4. The commit is installed in a new environment, with this one's libraries. The two then run
at once, each on one core and into an empty store, after a brief run that lets them compile.
It needs git, pip's access to an index, and Linux or macOS.
"""

import argparse
import json
import re
import site
import subprocess
import sys
import sysconfig
import venv
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmark_leaderboard import Usage, peano_run
from peanobench.reporting.table import table

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "179ca7d"
BRIEF = "seed=0", "train.max_steps=2", "task.examples=20", "task.test_examples=2", "horizon=6"
# What the first release called `successor` has had this name since.
EDIT_RULE = "successor_edit_rule"

Cells = dict[tuple[str, ...], list[dict[str, Any]]]


def install(commit: str, folder: Path) -> str:
    """Unpack the commit in `folder / "tree"`, install it, and give the Python that has it."""
    tree, environment = folder / "tree", str(folder / "venv")
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, tree], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=tree, check=True)
    venv.create(environment, symlinks=True)
    python, paths = f"{environment}/bin/python", {"base": environment}
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, str(tree)], check=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", paths), "libraries.pth")
    libraries.write_text("\n".join(site.getsitepackages()))
    return python


def measure(
    python: str, experiment: str, overrides: list[str], folder: Path
) -> tuple[Usage, Cells]:
    (configs := folder / "plugins/experiment").mkdir(parents=True)
    (configs / "compared.yaml").write_text(experiment)
    common = ["--config-dir", str(configs.parent), "experiment=compared", "logger=none"]
    common.append("hydra.launcher.cores=1")
    brief = {each.partition("=")[0]: each for each in (*overrides, *BRIEF)}
    peano_run([*common, *brief.values()], folder / "brief", python)
    usage = peano_run([*common, *overrides], folder / "store", python)
    cells: Cells = defaultdict(list)
    for path in (folder / "store/records").glob("*.json"):
        record = json.loads(path.read_text("utf-8"))
        method = record["method"].replace(EDIT_RULE, "successor")
        cells[record["task"], method, record["model"], str(record["depth"])].append(record)
    return usage, cells


def report(commit: str, usages: list[Usage], both: list[Cells]) -> None:
    def seconds(records: list[dict[str, Any]]) -> float:
        return float(sum(each["cost"]["cpu_seconds"] for each in records))

    before, now = both
    if {cell: len(own) for cell, own in before.items()} != {c: len(own) for c, own in now.items()}:
        sys.exit("the two commits did not run the same cells")
    rows = [["task", "method", "model", "depth", "CPU seconds", "now", "ratio", "DGR", "now"]]
    rows[0] += ["seeds that fell short", "now"]
    for cell in sorted(before, key=lambda each: -seconds(before[each])):
        old, new = (seconds(each[cell]) for each in both)
        row = [*cell, f"{old:.1f}", f"{new:.1f}", f"{new / old:.2f}"]
        row += [f"{fmean(record['dgr'] for record in each[cell]):.3f}" for each in both]
        row += [str(sum(bool(record["failed_stage"]) for record in each[cell])) for each in both]
        rows.append(row)
    print(table(rows), "\nA base model that several cells share counts in each of them.\n")
    for name, usage, cells in zip((commit, "now"), usages, both, strict=True):
        records = [record for own in cells.values() for record in own]
        print(
            f"{name}: {len(records)} records, {usage.seconds:.0f} CPU seconds, "
            f"{usage.megabytes:.0f} MB, mean DGR {fmean(each['dgr'] for each in records):.4f}"
        )
    print(f"The whole process takes {usages[1].seconds / usages[0].seconds:.2f} of the CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--commit", default=RELEASE, metavar="REV")
    parser.add_argument("--experiment", default="leaderboard", metavar="NAME")
    parser.add_argument("overrides", nargs="*", default=["depth=4"])
    options = parser.parse_args()
    with TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        folder = Path(temporary)
        earlier, conf = install(options.commit, folder), folder / "tree/conf"
        if not (file := conf / f"experiment/{options.experiment}.yaml").is_file():
            parser.error(f"{options.commit} has no experiment {options.experiment}")
        is_renamed = not (conf / f"method/{EDIT_RULE}.yaml").exists()

        def today(text: str) -> str:
            return re.sub(r"\bsuccessor\b", EDIT_RULE, text) if is_renamed else text

        experiment, overrides = file.read_text("utf-8"), options.overrides
        sides = [
            (earlier, experiment, overrides, folder / "before"),
            (sys.executable, today(experiment), list(map(today, overrides)), folder / "now"),
        ]
        results = list(pool.map(lambda side: measure(*side), sides))
    report(options.commit, *map(list, zip(*results, strict=True)))


if __name__ == "__main__":
    main()
