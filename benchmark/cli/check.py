"""Audit a task: its contract with the suite, and whether its levels are a progression."""

from peanobench.audit.audit import audit, report
from peanobench.cli.arguments import Parser
from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import config_errors_as_bad_input
from peanobench.config.hydra_private import Composer
from peanobench.config.plugins import plugin_folders
from peanobench.config.schema import RunConfig
from peanobench.config.validation import check_task, checked_config, checked_seeds
from peanobench.errors import RunFailed
from peanobench.reporting.table import printable
from peanobench.sweep.overrides import check_groups, expand


def main(arguments: list[str]) -> None:
    parser = Parser("check", __doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for peano run")
    parser.add_config_dir()
    parser.add_argument(
        "--no-training", action="store_true", help="do not try whether one network generalises"
    )
    options = parser.parse_intermixed_args(arguments)
    with plugin_folders(options.config_dir), config_errors_as_bad_input():
        check_groups(options.overrides)
        composer = Catalogue().composer
        choices, seeds = expand(composer.loader, options.overrides)
        cases = [_case(composer, overrides, seeds) for overrides in choices]
    failures = []
    for number, (config, own_seeds) in enumerate(cases):
        found, title = audit(config, None if options.no_training else own_seeds), _title(config)
        print("\n" * bool(number) + report(title, found), flush=True)
        failures += [f"{title} fails: {printable(each.grounds)}" for each in found.failures]
    if failures:
        raise RunFailed("\n".join(failures))


def _case(
    composer: Composer, overrides: list[str], seeds: list[int] | None
) -> tuple[RunConfig, list[int]]:
    """The base learner is erm. A task with few levels is audited at a depth that it has."""
    # This also refuses a method that is broken, which is all that one can be named for here.
    horizon = checked_config(composer(["depth=1", *overrides])).horizon
    depth = min(composer(overrides).config.depth, horizon - 1)
    overrides = [each for each in overrides if not each.startswith(("method=", "method."))]
    own = [f"depth={depth}", *overrides, "method=erm", "tuned=none"]
    config = checked_config(composer(own))
    check_task(config)
    return config, checked_seeds([config.seed] if seeds is None else seeds)


def _title(config: RunConfig) -> str:
    path = f" task.path={config.task.data_path}" if config.task.data_path else ""
    cell = f"depth={config.depth} horizon={config.horizon}"
    return printable(f"task={config.task.name}{path} {cell}")
