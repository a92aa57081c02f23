"""Show one record in full, with the command that repeats it."""

import yaml

from peanobench.cli.arguments import Parser
from peanobench.config.stored import command
from peanobench.reporting.summary import summarise, titles


def main(arguments: list[str]) -> None:
    parser = Parser("show", __doc__)
    parser.add_id()
    parser.add_store()
    options = parser.parse_args(arguments)
    record = options.store.find(options.id)
    print(summarise(titles([record["config"]])[0], [record]), end="\n\n")
    print(f"Repeat it with:\n  {command(record['config'])}\n")
    print(yaml.safe_dump(record, sort_keys=False, default_flow_style=None, width=100), end="")
