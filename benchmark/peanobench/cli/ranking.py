"""The commands that rank records: `leaderboard` and `compare`."""

import argparse
import sys
from pathlib import Path

from peanobench.cli.arguments import Parser
from peanobench.config.plugins import plugin_folders
from peanobench.io.files import write_output
from peanobench.reporting.leaderboard.board import ConfigLookup, Leaderboard, build_leaderboard
from peanobench.reporting.leaderboard.comparison import compare
from peanobench.reporting.leaderboard.page import as_html
from peanobench.reporting.leaderboard.selection import Selection, select
from peanobench.reporting.leaderboard.tables import build_tables
from peanobench.reporting.leaderboard.text import as_csv, as_latex, as_markdown, as_text
from peanobench.store.store import Store

FORMATS = {
    "html": ("index.html", as_html),
    "markdown": ("leaderboard.md", as_markdown),
    "latex": ("leaderboard.tex", as_latex),
    "csv": ("leaderboard.csv", as_csv),
}


def leaderboard_command(arguments: list[str]) -> None:
    """Rank the records of one or more stores, for each task and depth and overall."""
    parser = Parser("leaderboard", leaderboard_command.__doc__)
    _add_selection(parser)
    parser.add_config_dir()
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="write every format there, or only --format; PDF figures come with latex",
    )
    parser.add_argument("--format", choices=FORMATS, help="without --out, print this, not text")
    options = parser.parse_args(arguments)
    selection = _selection_of(options)
    with plugin_folders(options.config_dir):
        board = build_leaderboard(selection, ConfigLookup())
        if options.out is not None:
            _write(board, [options.format] if options.format else list(FORMATS), options.out)
        printed = FORMATS[options.format][1] if options.format and not options.out else as_text
        sys.stdout.write(printed(board))


def _write(board: Leaderboard, formats: list[str], out: Path) -> None:
    names = []
    for name, render in map(FORMATS.__getitem__, formats):
        write_output(out / name, render(board).encode())
        names.append(name)
    if "latex" in formats:
        # Matplotlib is slow to import.
        from peanobench.reporting.leaderboard.figures import pdf_figures

        for name, figure in pdf_figures(board):
            write_output(out / "figures" / name, figure)
        names.append("figures/")
    print(f"Written to {out}: {', '.join(names)}", file=sys.stderr)


def compare_command(arguments: list[str]) -> None:
    """Show the paired difference in DGR between two rows of the leaderboard, for each task."""
    parser = Parser("compare", compare_command.__doc__)
    parser.add_argument(
        "rows", nargs=2, metavar="ROW", help="such as erm, erm/lstm or 'erm/lstm model.hidden=64'"
    )
    _add_selection(parser)
    parser.add_config_dir()
    options = parser.parse_intermixed_args(arguments)
    (first, second), records = options.rows, _selection_of(options).records
    with plugin_folders(options.config_dir):
        configs = ConfigLookup()
        print(compare(first, second, build_tables(records, configs.no_effect), configs))


def _add_selection(parser: Parser) -> None:
    parser.add_argument(
        "--store",
        type=Store,
        action="append",
        metavar="DIR",
        help="give it once for each store; default: results",
    )
    parser.add_argument(
        "--published", action="store_true", help="add the records that ship with peanobench"
    )
    parser.add_where()


def _selection_of(options: argparse.Namespace) -> Selection:
    usual = Store("results")
    by_default = [] if options.published and not usual.root.exists() else [usual]
    return select(options.store or by_default, options.where, options.published)
