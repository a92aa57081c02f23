"""Write every record of a store to standard output."""

import sys

from peanobench.cli.arguments import Parser
from peanobench.reporting.export import WRITERS


def main(arguments: list[str]) -> None:
    parser = Parser("export", __doc__)
    parser.add_store()
    parser.add_argument("--format", choices=WRITERS, default="json", help="default: json")
    options = parser.parse_args(arguments)
    WRITERS[options.format](options.store.records(), sys.stdout)
