"""Write every record of a store to standard output."""

import sys

from peanobench.cli.arguments import Parser
from peanobench.reporting.export import write_csv, write_json


def main(arguments: list[str]) -> None:
    parser = Parser("export", __doc__)
    parser.add_store()
    parser.add_argument("--format", choices=["json", "csv"], default="json", help="default: json")
    options = parser.parse_args(arguments)
    options.store.check_format()
    if options.format == "json":
        write_json(options.store, sys.stdout)
    else:
        write_csv(options.store.summaries(), sys.stdout)
