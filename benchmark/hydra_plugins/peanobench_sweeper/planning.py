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
        from peanobench.config.hydra_private import Composer

        self.command = getattr(task_function, "command", "")
        self.composer = Composer(hydra_context.config_loader, config)
        self.job_launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> Any:
        from peanobench.sweep.launch import launch
        from peanobench.sweep.overrides import grids
        from peanobench.sweep.plan import make_plan

        plan = make_plan(self.composer, *grids(self.params, self.also, arguments))
        return launch(plan, self.job_launcher, self.seeds_per_job, self.command)


class TuningSweeper(PlanningSweeper):
    def sweep(self, arguments: list[str]) -> Any:
        from peanobench.sweep.overrides import grids
        from peanobench.sweep.tuning import plan_searches, run_searches

        searches = plan_searches(self.composer, grids(self.params, self.also, arguments))
        return run_searches(searches, self.job_launcher, self.seeds_per_job, self.command)
