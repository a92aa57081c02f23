"""peano run: the Hydra application."""

import os
import sys

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.override_parser.overrides_parser import OverridesParser

from peanobench.conf import schema
from peanobench.config.catalogue import CONFIG_NAME, GROUPS
from peanobench.config.explain import config_errors_as_bad_input
from peanobench.config.settings import CONFIG_MODULE
from peanobench.core.errors import BadInput
from peanobench.sweep.worker import run_job


def main(arguments: list[str]) -> None:
    run_application("peano run", arguments, [])


def run_application(name: str, arguments: list[str], choices: list[str]) -> None:
    """`choices` are overrides of our own."""
    schema.register()
    # Unless told otherwise, Hydra reports errors itself and exits with 1.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    application = hydra.main(f"pkg://{CONFIG_MODULE}", CONFIG_NAME, version_base="1.3")(run_job)
    with config_errors_as_bad_input():
        overrides = _checked_overrides(arguments)
        # Hydra reads sys.argv, and wants all the overrides side by side.
        first = arguments.index(overrides[0]) if overrides else 0
        sys.argv = [name, *arguments[:first], *choices, *arguments[first:]]
        application()


def _checked_overrides(arguments: list[str]) -> list[str]:
    """Refuse what Hydra would answer with a page of usage, or without naming the key."""
    options, unread = get_args_parser().parse_known_args(arguments)
    if unread:
        raise BadInput(f"cannot use {unread[0]!r}: an unknown flag, or a flag among the overrides")
    for override in OverridesParser.create().parse_overrides(options.overrides):
        key = override.key_or_group
        if key in ("family", "successor"):
            raise BadInput(f"{override.input_line}: this follows from the model; set model")
        if key == "tuned" and override.input_line != "tuned=none":
            raise BadInput(f"{override.input_line}: the only choice is tuned=none")
        if key in GROUPS and not (override.is_sweep_override() or type(override.value()) is str):
            raise BadInput(f"{override.input_line}: {key} takes a name, or names between commas")
    return list(options.overrides)
