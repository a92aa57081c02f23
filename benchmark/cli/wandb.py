"""Make a Weights & Biases run of every record in a store. A record's earlier run is replaced."""

from peanobench.cli.arguments import Parser
from peanobench.errors import RunFailed
from peanobench.reporting.loggers import WandbLogger
from peanobench.utils import progress


def main(arguments: list[str]) -> None:
    parser = Parser("wandb", __doc__)
    parser.add_store()
    parser.add_argument(
        "--mode",
        choices=["offline", "online"],
        default="offline",
        help="online sends them; offline, the default, writes them to DIR/wandb",
    )
    parser.add_argument("--project", default="peanobench", help="default: peanobench")
    parser.add_argument("--entity", help="default: your own")
    options = parser.parse_args(arguments)
    store, logger = options.store, WandbLogger(options.mode, options.project, options.entity)
    sweeps = {cell["id"]: each["name"] for each in store.manifests() for cell in each["cells"]}
    ids = [each["id"] for each in store.statuses()]
    for done, id_ in enumerate(progress(ids, "W&B", "record")):
        try:
            logger.log({**(store.get(id_) or {}), "sweep": sweeps.get(id_)}, store.root)
        except Exception as error:
            raise RunFailed(f"W&B failed after {done} of {len(ids)} records: {error}") from error
    if options.mode == "online":
        print(f"Sent {len(ids)} runs to the project {options.project}.")
    else:
        print(f"Wrote {len(ids)} offline runs to {store.root / 'wandb'}. --mode online sends them.")
