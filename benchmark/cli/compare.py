"""Show the paired difference in DGR between two rows of the leaderboard, for each task."""

from peanobench.cli.arguments import Parser, selection_of
from peanobench.config.plugins import plugin_folders
from peanobench.leaderboard.comparison import compare
from peanobench.leaderboard.knowledge import open_knowledge
from peanobench.leaderboard.tables import tables_of


def main(arguments: list[str]) -> None:
    parser = Parser("compare", __doc__)
    parser.add_argument(
        "rows", nargs=2, metavar="ROW", help="such as erm, erm/lstm or 'erm/lstm model.hidden=64'"
    )
    parser.add_selection()
    parser.add_config_dir()
    options = parser.parse_intermixed_args(arguments)
    (first, second), tables = options.rows, tables_of(selection_of(options).records)
    with plugin_folders(options.config_dir), open_knowledge() as knowledge:
        print(compare(first, second, tables, knowledge))
