"""The sweepers. Every Hydra application imports this file, so it loads the rest late."""

from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class PlanningSweeper(Sweeper):
    def __init__(
        self, seeds_per_job: int, params: Mapping[str, Any], also: Sequence[Mapping[str, Any]] = ()
    ) -> None:
        self.seeds_per_job, self.params, self.also = seeds_per_job, params, also

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        from peanobench.config.composer import Composer

        self.composer = Composer(hydra_context.config_loader, config)
        self.job_launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> None:
        from peanobench.sweep.overrides import grids
        from peanobench.sweep.plan import make_plan
        from peanobench.sweep.runner import run_plan

        plan = make_plan(self.composer, *grids(self.params, self.also, arguments))
        run_plan(plan, self.job_launcher, self.seeds_per_job)


class TuningSweeper(PlanningSweeper):
    def sweep(self, arguments: list[str]) -> None:
        from peanobench.sweep.overrides import grids
        from peanobench.tuning.runner import run_searches
        from peanobench.tuning.search import plan_searches

        searches = plan_searches(self.composer, grids(self.params, self.also, arguments))
        run_searches(searches, self.job_launcher, self.seeds_per_job)
