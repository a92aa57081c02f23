"""Regenerate the published records, their page, and the README's figure.

    python scripts/publish.py [--store DIR]

It trains whatever the store lacks, so give it an empty one to measure everything again.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from peanobench.config.compose import to_override
from peanobench.reporting.leaderboard.board import ConfigLookup, build_leaderboard
from peanobench.reporting.leaderboard.figures import risk_png
from peanobench.reporting.leaderboard.page import as_html
from peanobench.reporting.leaderboard.selection import select
from peanobench.reporting.leaderboard.text import as_markdown
from peanobench.store.published import EXPERIMENTS, FILE, packed
from peanobench.store.store import Store
from peanobench.sweep.plan import plan_of

ROOT = Path(__file__).resolve().parent.parent
PAGES = ROOT / "docs/published"
PICTURED = "dyck1, depth 4"


def write_records(store: Store) -> None:
    ids, place = set[str](), f"store={to_override(str(store.root))}"
    for experiment in EXPERIMENTS:
        command = [sys.executable, "-m", "peanobench", "run", f"experiment={experiment}", place]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ids |= {id_ for each in plan_of(experiment, place) for id_ in each.ids.values()}
    records = [each for each in store.summaries() if each["id"] in ids]
    (ROOT / "benchmark/peanobench/store" / FILE).write_bytes(packed(store, records))


def write_pages() -> None:
    PAGES.mkdir(exist_ok=True)
    board = build_leaderboard(select([], [], published=True), ConfigLookup())
    (PAGES / "index.html").write_bytes(as_html(board).encode())
    (PAGES / "leaderboard.md").write_bytes(as_markdown(board).encode())
    (table,) = (each for each in board.tables if each.title == PICTURED)
    (PAGES / "risk.png").write_bytes(risk_png(table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", type=Store, default="results", help="default: results")
    write_records(parser.parse_args().store)
    write_pages()


if __name__ == "__main__":
    main()
