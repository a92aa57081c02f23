"""Rank the records of one or more stores, for each task and depth and overall."""

import sys
from pathlib import Path

from peanobench.cli.arguments import Parser, selection_of
from peanobench.config.plugins import plugin_folders
from peanobench.io.files import write_output
from peanobench.leaderboard.board import Board, board_of
from peanobench.leaderboard.knowledge import open_knowledge
from peanobench.leaderboard.latex import as_latex
from peanobench.leaderboard.page.render import as_html
from peanobench.leaderboard.plain import as_markdown, as_text
from peanobench.leaderboard.spreadsheet import as_csv

FORMATS = {
    "html": ("index.html", as_html),
    "markdown": ("leaderboard.md", as_markdown),
    "latex": ("leaderboard.tex", as_latex),
    "csv": ("leaderboard.csv", as_csv),
}


def main(arguments: list[str]) -> None:
    parser = Parser("leaderboard", __doc__)
    parser.add_selection()
    parser.add_config_dir()
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="write every format there, or only --format; PDF figures come with latex",
    )
    parser.add_argument("--format", choices=FORMATS, help="without --out, print this, not text")
    options = parser.parse_args(arguments)
    selection = selection_of(options)
    with plugin_folders(options.config_dir), open_knowledge() as knowledge:
        board = board_of(selection, knowledge)
        if options.out is not None:
            _write(board, [options.format] if options.format else list(FORMATS), options.out)
        printed = FORMATS[options.format][1] if options.format and not options.out else as_text
        sys.stdout.write(printed(board))


def _write(board: Board, formats: list[str], out: Path) -> None:
    names = []
    for name, render in map(FORMATS.__getitem__, formats):
        write_output(out / name, render(board).encode())
        names.append(name)
    if "latex" in formats:
        # Matplotlib is slow to import.
        from peanobench.leaderboard.figures import figures_of

        for name, figure in figures_of(board):
            write_output(out / "figures" / name, figure)
        names.append("figures/")
    print(f"Written to {out}: {', '.join(names)}", file=sys.stderr)
