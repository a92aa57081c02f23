"""Measure what a paper reports, and show the two side by side."""

import json
from dataclasses import asdict

from peanobench.cli.arguments import Parser
from peanobench.core.errors import unknown
from peanobench.reporting.table import table
from peanobench.reproduction import transfer_theory
from peanobench.reproduction.comparison import Comparison

PAPERS = {"transfer-theory": transfer_theory.comparisons}


def main(arguments: list[str]) -> None:
    parser = Parser("reproduce", __doc__)
    parser.add_argument("name", metavar="NAME", help=", ".join(PAPERS))
    parser.add_store()
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    options = parser.parse_args(arguments)
    if options.name not in PAPERS:
        raise unknown("reproduction", options.name, PAPERS)
    figures = PAPERS[options.name](options.seed)
    if options.format == "json":
        print(json.dumps(list(map(asdict, figures)), indent=2))
    else:
        header = ["table", "row", "column", "published", "measured", "95% interval"]
        print(table([header, *map(_row, figures)], indent=""))


def _row(figure: Comparison) -> list[str]:
    place = figure.table, figure.row, figure.column
    interval = f"{figure.low:.4f} to {figure.high:.4f}"
    return [*place, f"{figure.published:g}", f"{figure.measured:.4f}", interval]
