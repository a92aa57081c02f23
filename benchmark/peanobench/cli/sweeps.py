"""The commands that train: `run` and `tune`, which take Hydra's own flags, and `reproduce`."""

import json
import shlex
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from peanobench.api.running import rerun_job, run_application
from peanobench.cli.arguments import Parser
from peanobench.config.compose import (
    CONFIG_NAME,
    application,
    config_errors_as_bad_input,
    to_override,
)
from peanobench.config.hydra_private import argument_parser
from peanobench.config.plugins import BUILT_IN, CONFIG_MODULE, plugin_folders
from peanobench.config.sources import folder_of
from peanobench.errors import BadInput
from peanobench.reporting import reproduction
from peanobench.reporting.reproduction import Comparison
from peanobench.reporting.table import table
from peanobench.store.store import Store
from peanobench.sweep.launch import Sweep
from peanobench.sweep.overrides import check_groups
from peanobench.sweep.results import describe_plan, describe_results
from peanobench.sweep.tuning import Tuning

# Progress goes to standard error, from this process and from its workers.
LOGGING = ["hydra/hydra_logging=peano", "hydra/job_logging=peano"]


def run_command(arguments: list[str]) -> None:
    # Another sweeper than ours has nothing to show.
    if isinstance(sweep := _run_sweeper("run", arguments, []), Sweep):
        for text in (describe_plan if sweep.is_dry_run else describe_results)(sweep.plan):
            print(text)
        if sweep.failure is not None:
            raise sweep.failure


def _run_sweeper(name: str, arguments: list[str], choices: list[str]) -> Any:
    """Run the sweeper, with `choices` as further overrides, unless a flag only asks for text."""
    options, unread = argument_parser().parse_known_args(arguments)
    if unread:
        raise BadInput(f"cannot use {unread[0]!r}: an unknown flag, or a flag among the overrides")
    options.overrides = [*choices, *options.overrides]
    options.config_name = options.config_name or CONFIG_NAME
    command, main = shlex.join(["peano", name, *arguments]), _main_folder(options.config_path)
    with plugin_folders(filter(None, [main, options.config_dir])):
        if options.experimental_rerun:
            return rerun_job(options.experimental_rerun, options.overrides, command)
        if _showed_text(options, main):
            return None
        return run_application([*LOGGING, *options.overrides], command, options.config_name, main)


def _main_folder(config_path: str | None) -> Path | None:
    """Find the folder that `--config-path` names, unless it is our own."""
    if config_path is None or config_path == f"pkg://{CONFIG_MODULE}":
        return None
    package = config_path.removeprefix("pkg://")
    folder = Path(config_path) if package == config_path else folder_of(package.replace("/", "."))
    if folder is None or not folder.is_dir():
        raise BadInput(f"--config-path {config_path}: there is no such folder")
    return None if folder.samefile(BUILT_IN) else folder.resolve()


def _showed_text(options: Namespace, main_folder: Path | None) -> bool:
    """Do what one of Hydra's flags for help or information asks, if there is one."""
    if options.resolve and not (options.cfg or options.help):
        raise BadInput("--resolve goes with --cfg or --help")
    if not (
        options.help
        or options.hydra_help
        or options.cfg
        or options.info
        or options.shell_completion
    ):
        return False
    name, overrides = options.config_name, options.overrides
    with config_errors_as_bad_input():
        check_groups(overrides)
        hydra = application(main_folder)
        if options.help:
            hydra.app_help(name, argument_parser(), options)
        elif options.hydra_help:
            hydra.hydra_help(name, argument_parser(), options)
        elif options.cfg:
            hydra.show_cfg(name, overrides, options.cfg, options.package, options.resolve)
        elif options.info:
            hydra.show_info(options.info, name, overrides)
        else:
            hydra.shell_completion(name, overrides)
    return True


def tune_command(arguments: list[str]) -> None:
    tuning = _run_sweeper("tune", arguments, ["hydra/sweeper=tuning", "hydra/help=tune"])
    if isinstance(tuning, Tuning):
        dry_run, plan = tuning.sweep.is_dry_run, tuning.sweep.plan
        print(*(describe_plan(plan) if dry_run else map(shlex.join, tuning.chosen)), sep="\n")


def reproduce_command(arguments: list[str]) -> None:
    """Measure what a paper reports, and show the two side by side."""
    parser = Parser("reproduce", reproduce_command.__doc__)
    parser.add_argument("name", metavar="NAME", help=", ".join(PAPERS))
    parser.add_store()
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    parser.add_argument("--seed", type=int, default=0, help="the first seed; default: 0")
    options = parser.parse_args(arguments)
    if options.name not in PAPERS:
        raise BadInput.unknown("reproduction", options.name, PAPERS)
    figures = PAPERS[options.name](options.store, options.seed)
    if options.format == "json":
        print(json.dumps(list(map(asdict, figures)), indent=2))
    else:
        header = ["table", "row", "column", "published", "measured", "95% interval"]
        print(table([header, *map(_row, figures)], indent=""))


def _by_simulation(_: Store, seed: int) -> list[Comparison]:
    return reproduction.compare_transfer_theory(seed)


def _by_sweep(store: Store, seed: int) -> list[Comparison]:
    from joblib import cpu_count

    experiment, seeds = reproduction.EXPERIMENT, range(seed, seed + reproduction.SEEDS)
    overrides = [f"store={to_override(str(store.root))}", f"seed={to_override(list(seeds))}"]
    overrides = [f"experiment={experiment}", f"hydra.launcher.cores={cpu_count()}", *overrides]
    sweep = run_application([*LOGGING, *overrides], shlex.join(["peano", "run", *overrides]))
    if sweep.failure is not None:
        raise sweep.failure
    runs = [each.records() for each in sweep.plan]
    return reproduction.compare_model_successors(sweep.plan[0].config.task, runs)


def _row(figure: Comparison) -> list[str]:
    place = figure.table, figure.row, figure.column
    interval = f"{figure.low:.4f} to {figure.high:.4f}"
    return [*place, f"{figure.published:g}", f"{figure.measured:.4f}", interval]


PAPERS = {"model-successors": _by_sweep, "transfer-theory": _by_simulation}
