"""Show one record in full, with the command that repeats it, or draw its paths through a maze."""

from pathlib import Path

import yaml

from peanobench.cli.arguments import Parser
from peanobench.cli.drawing import draw_levels
from peanobench.cli.models import StoredModel
from peanobench.config.stored import command
from peanobench.reporting.summary import summarise, titles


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
    record = options.store.find(options.id)
    if options.draw is not None:
        draw_levels(StoredModel(options.store, record), options.maze, options.draw)
        print(f"The picture is in {options.draw}.")
        return
    print(summarise(titles([record["config"]])[0], [record]), end="\n\n")
    print(f"Repeat it with:\n  {command(record['config'], record.get('data_path'))}\n")
    print(yaml.safe_dump(record, sort_keys=False, default_flow_style=None, width=100), end="")
