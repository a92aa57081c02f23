"""Show the done, failed and missing cells of the sweeps in a store."""

from peanobench.cli.arguments import Parser
from peanobench.reporting.status import status


def main(arguments: list[str]) -> None:
    parser = Parser("status", __doc__)
    parser.add_store()
    store = parser.parse_args(arguments).store
    print(status(store.manifests(), store.statuses()))
