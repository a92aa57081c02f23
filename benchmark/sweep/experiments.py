"""The plan of an experiment, outside a run."""

from hydra import compose

from peanobench.config.catalogue import CONFIG_NAME, open_catalogue
from peanobench.sweep.overrides import grids
from peanobench.sweep.plan import Configuration, make_plan


def plan_of(experiment: str, *overrides: str) -> list[Configuration]:
    """What `peano run experiment=...` would plan."""
    choice = f"experiment={experiment}"
    with open_catalogue() as catalogue:
        sweeper = compose(CONFIG_NAME, [choice], return_hydra_config=True).hydra.sweeper
        lines = grids(sweeper.params, sweeper.also, [choice, *overrides])
        return make_plan(catalogue.composer, *lines)
