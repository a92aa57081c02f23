"""peano tune: the Hydra application of peano run, with another sweeper."""

from peanobench.cli.run import run_application


def main(arguments: list[str]) -> None:
    run_application("peano tune", arguments, ["hydra/sweeper=tuning", "hydra/help=tune"])
