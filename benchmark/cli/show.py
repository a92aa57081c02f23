"""Show one record in full, with the command that repeats it, or draw its paths through a maze."""

from pathlib import Path

import yaml

from peanobench.api import find
from peanobench.cli.arguments import Parser
from peanobench.cli.drawing import draw_levels
from peanobench.config.plugins import plugin_folders
from peanobench.reporting.summary import cell_title, summarise


def main(arguments: list[str]) -> None:
    parser = Parser("show", __doc__)
    parser.add_id()
    parser.add_store()
    parser.add_config_dir()
    parser.add_argument(
        "--draw", type=Path, metavar="FILE.png", help="draw the path that each level's model marks"
    )
    parser.add_argument("--maze", metavar="FILE", help="draw on the first maze of this text file")
    options = parser.parse_args(arguments)
    if options.maze is not None and options.draw is None:
        parser.error("--maze needs --draw FILE.png")
    with plugin_folders(options.config_dir):
        result = find(options.store, options.id)
    record = result.record
    if options.draw is not None:
        draw_levels(result, options.maze, options.draw)
        print(f"The picture is in {options.draw}.")
        return
    print(summarise(cell_title(record["config"]), [record]), end="\n\n")
    print(f"Repeat it with:\n  {result.command()}\n")
    print(yaml.safe_dump(record, sort_keys=False, default_flow_style=None, width=100), end="")
