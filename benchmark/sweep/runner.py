"""Carrying out a plan: launch what the store lacks, then show all that was asked for."""

import logging
from collections import defaultdict
from pathlib import Path

from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher

from peanobench.core.errors import BadInput, RunFailed
from peanobench.reporting.summary import titles
from peanobench.store.folder import Store
from peanobench.store.record import Record
from peanobench.sweep.plan import Configuration
from peanobench.sweep.results import show_results

log = logging.getLogger(__name__)


def run_plan(plan: list[Configuration], launcher: Launcher, seeds_per_job: int) -> None:
    if listed_dry_run(plan):
        return
    failure = launch(plan, launcher, seeds_per_job)
    show_results(plan)
    if failure is not None:
        raise failure


def listed_dry_run(plan: list[Configuration]) -> bool:
    if not any(configuration.dry_run for configuration in plan):
        return False
    for name, configuration in zip(titles([each.settings for each in plan]), plan, strict=True):
        pending = configuration.pending_seeds()
        stored = [seed for seed in configuration.ids if seed not in pending]
        print(f"{name}: seeds to run {pending}, in the store {stored}")
    return True


def launch(plan: list[Configuration], launcher: Launcher, seeds_per_job: int) -> RunFailed | None:
    """Run what is missing. Returns the error to end with, if any job crashed."""
    if type(seeds_per_job) is not int or seeds_per_job < 1:
        raise BadInput("hydra.sweeper.seeds_per_job must be an integer, at least 1")
    _prepare_stores(plan)
    jobs = [job for configuration in plan for job in _jobs(configuration, seeds_per_job)]
    if not jobs:
        log.info("the store has all of this already; rerun=true trains it again")
        return None
    crashed = sum(not _went_well(job) for job in launcher.launch(jobs, initial_job_idx=0))
    message = f"{crashed} of {len(jobs)} jobs crashed; the same command runs them again"
    return RunFailed(message) if crashed else None


def _prepare_stores(plan: list[Configuration]) -> None:
    cells: dict[Path, list[Record]] = defaultdict(list)
    for configuration in plan:
        settings = configuration.settings
        names = {group: settings[group]["name"] for group in ("task", "method", "model")}
        cells[configuration.store.root] += [
            {"id": id_, **names, "depth": settings["depth"], "seed": seed}
            for seed, id_ in configuration.ids.items()
        ]
    for store in map(Store, cells):
        store.prepare()
        store.save_manifest(cells[store.root])


def _went_well(job: JobReturn) -> bool:
    try:
        return bool(job.return_value)
    except Exception:
        log.exception("the job crashed before it could store a record")
        return False


def _jobs(configuration: Configuration, size: int) -> list[list[str]]:
    seeds = configuration.pending_seeds()
    return [
        [*configuration.overrides, f"seed=[{','.join(map(str, seeds[start : start + size]))}]"]
        for start in range(0, len(seeds), size)
    ]
