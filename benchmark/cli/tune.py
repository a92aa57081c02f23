"""peano tune: the Hydra application of peano run, with another sweeper."""

import shlex

from peanobench.cli.run import run_command
from peanobench.sweep.results import describe_plan
from peanobench.sweep.tuning import Tuning


def main(arguments: list[str]) -> None:
    tuning = run_command("tune", arguments, ["hydra/sweeper=tuning", "hydra/help=tune"])
    if isinstance(tuning, Tuning):
        dry_run, plan = tuning.sweep.is_dry_run, tuning.sweep.plan
        print(*(describe_plan(plan) if dry_run else map(shlex.join, tuning.chosen)), sep="\n")
