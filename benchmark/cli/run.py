"""peano run and peano tune, which take Hydra's own flags and overrides."""

import shlex
from argparse import Namespace
from typing import Any

from peanobench.api import run_application
from peanobench.config.compose import CONFIG_NAME, application, config_errors_as_bad_input
from peanobench.config.hydra_private import argument_parser
from peanobench.config.plugins import plugin_folders
from peanobench.errors import BadInput
from peanobench.sweep.launch import Sweep
from peanobench.sweep.overrides import check_groups
from peanobench.sweep.results import describe_plan, describe_results

# Progress goes to standard error, from this process and from its workers.
LOGGING = ["hydra/hydra_logging=peano", "hydra/job_logging=peano"]


def main(arguments: list[str]) -> None:
    # Another sweeper than ours has nothing to show.
    if isinstance(sweep := run_command("run", arguments, []), Sweep):
        for text in (describe_plan if sweep.is_dry_run else describe_results)(sweep.plan):
            print(text)
        if sweep.failure is not None:
            raise sweep.failure


def run_command(name: str, arguments: list[str], choices: list[str]) -> Any:
    """Run the sweeper, with `choices` as further overrides, unless a flag only asks for text."""
    options, unread = argument_parser().parse_known_args(arguments)
    if unread:
        raise BadInput(f"cannot use {unread[0]!r}: an unknown flag, or a flag among the overrides")
    if options.config_path or options.experimental_rerun:
        raise BadInput("peano has no --config-path or --experimental-rerun; see --config-dir")
    options.overrides = [*choices, *options.overrides]
    options.config_name = options.config_name or CONFIG_NAME
    with plugin_folders(filter(None, [options.config_dir])):
        if _showed_text(options):
            return None
        command = shlex.join(["peano", name, *arguments])
        return run_verbosely(options.overrides, command, options.config_name)


def run_verbosely(overrides: list[str], command: str, config_name: str = CONFIG_NAME) -> Any:
    return run_application([*LOGGING, *overrides], command, config_name)


def _showed_text(options: Namespace) -> bool:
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
        hydra = application()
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
