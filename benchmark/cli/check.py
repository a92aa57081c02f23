"""Audit a task: its contract with the suite, and whether its levels are a progression."""

from peanobench.audit.audit import audit, report
from peanobench.cli.arguments import Parser
from peanobench.cli.overrides import look_over
from peanobench.config.catalogue import open_catalogue
from peanobench.config.checked import check_task, checked_config
from peanobench.config.composer import Composer
from peanobench.config.explain import config_errors_as_bad_input
from peanobench.config.settings import Settings, data_path, plain
from peanobench.config.validation import checked_seeds
from peanobench.core.errors import RunFailed
from peanobench.reporting.table import printable
from peanobench.sweep.overrides import expand


def main(arguments: list[str]) -> None:
    parser = Parser("check", __doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for peano run")
    parser.add_config_dir()
    parser.add_argument(
        "--no-training", action="store_true", help="do not try whether one network generalises"
    )
    options = parser.parse_intermixed_args(arguments)
    with config_errors_as_bad_input(), open_catalogue() as catalogue:
        look_over(options.overrides)
        choices, seeds = expand(catalogue.composer.loader, options.overrides)
        cases = [_case(catalogue.composer, overrides, seeds) for overrides in choices]
    failures = []
    for number, (settings, own_seeds) in enumerate(cases):
        found, title = audit(settings, None if options.no_training else own_seeds), _title(settings)
        print("\n" * bool(number) + report(title, found), flush=True)
        failures += [f"{title} fails: {printable(each.grounds)}" for each in found.failures]
    if failures:
        raise RunFailed("\n".join(failures))


def _case(
    composer: Composer, overrides: list[str], seeds: list[int] | None
) -> tuple[Settings, list[int]]:
    """The base learner is erm. A task with few levels is audited at a depth that it has."""
    # This also refuses a method that is broken, which is all that one can be named for here.
    horizon = checked_config(composer, ["depth=1", *overrides])[0].horizon
    depth = min(composer(overrides).config.depth, horizon - 1)
    overrides = [each for each in overrides if not each.startswith(("method=", "method."))]
    own = [f"depth={depth}", *overrides, "method=erm", "tuned=none"]
    config, settings, _ = checked_config(composer, own)
    check_task(settings)
    return settings, checked_seeds([plain(config.seed)] if seeds is None else seeds)


def _title(settings: Settings) -> str:
    path = f" task.path={data_path(settings)}" if data_path(settings) else ""
    cell = f"depth={settings['depth']} horizon={settings['horizon']}"
    return printable(f"task={settings['task']['name']}{path} {cell}")
