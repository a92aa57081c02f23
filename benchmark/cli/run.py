"""peano run: the Hydra application."""

import os
import sys

import hydra
from hydra._internal.utils import get_args_parser

from peanobench.cli.overrides import look_over
from peanobench.config.catalogue import CONFIG_NAME
from peanobench.config.explain import config_errors_as_bad_input
from peanobench.config.plugins.discovery import CONFIG_MODULE, add_folder
from peanobench.config.plugins.source import register
from peanobench.core.errors import BadInput
from peanobench.sweep.worker import run_job


def main(arguments: list[str]) -> None:
    run_application("peano run", arguments, [])


def run_application(name: str, arguments: list[str], choices: list[str]) -> None:
    """`choices` are overrides of our own."""
    # Unless told otherwise, Hydra reports errors itself and exits with 1.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    application = hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, version_base="1.3")(run_job)
    with config_errors_as_bad_input():
        overrides = _checked_overrides(arguments)
        register()
        # Hydra reads sys.argv, and wants all the overrides side by side.
        first = arguments.index(overrides[0]) if overrides else 0
        sys.argv = [name, *arguments[:first], *choices, *arguments[first:]]
        application()


def _checked_overrides(arguments: list[str]) -> list[str]:
    """Refuse what Hydra would answer with a page of usage."""
    options, unread = get_args_parser().parse_known_args(arguments)
    if unread:
        raise BadInput(f"cannot use {unread[0]!r}: an unknown flag, or a flag among the overrides")
    add_folder(options.config_dir)
    look_over(options.overrides)
    return list(options.overrides)
