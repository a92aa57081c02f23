"""Measure what a paper reports, and show the two side by side."""

import json
import shlex
from dataclasses import asdict

from peanobench.cli.arguments import Parser
from peanobench.cli.run import run_verbosely
from peanobench.config.compose import to_override
from peanobench.errors import unknown
from peanobench.reporting.table import table
from peanobench.reproduction import model_successors, transfer_theory
from peanobench.reproduction.comparison import Comparison
from peanobench.store.store import Store


def main(arguments: list[str]) -> None:
    parser = Parser("reproduce", __doc__)
    parser.add_argument("name", metavar="NAME", help=", ".join(PAPERS))
    parser.add_store()
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    parser.add_argument("--seed", type=int, default=0, help="the first seed; default: 0")
    options = parser.parse_args(arguments)
    if options.name not in PAPERS:
        raise unknown("reproduction", options.name, PAPERS)
    figures = PAPERS[options.name](options.store, options.seed)
    if options.format == "json":
        print(json.dumps(list(map(asdict, figures)), indent=2))
    else:
        header = ["table", "row", "column", "published", "measured", "95% interval"]
        print(table([header, *map(_row, figures)], indent=""))


def _by_simulation(_: Store, seed: int) -> list[Comparison]:
    return transfer_theory.comparisons(seed)


def _by_sweep(store: Store, seed: int) -> list[Comparison]:
    from joblib import cpu_count

    experiment, seeds = model_successors.EXPERIMENT, range(seed, seed + model_successors.SEEDS)
    overrides = [f"store={to_override(str(store.root))}", f"seed={to_override(list(seeds))}"]
    overrides = [f"experiment={experiment}", f"hydra.launcher.cores={cpu_count()}", *overrides]
    sweep = run_verbosely(overrides, shlex.join(["peano", "run", *overrides]))
    if sweep.failure is not None:
        raise sweep.failure
    runs = [each.records() for each in sweep.plan]
    return model_successors.comparisons(sweep.plan[0].config.task, runs)


def _row(figure: Comparison) -> list[str]:
    place = figure.table, figure.row, figure.column
    interval = f"{figure.low:.4f} to {figure.high:.4f}"
    return [*place, f"{figure.published:g}", f"{figure.measured:.4f}", interval]


PAPERS = {"model-successors": _by_sweep, "transfer-theory": _by_simulation}
