"""Carrying out a plan: launch what the store lacks, then show all that was asked for."""

import logging
import shlex
from collections import defaultdict
from pathlib import Path

from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher

from peanobench.core.errors import BadInput, RunFailed
from peanobench.reporting.summary import summarise, titles
from peanobench.store.folder import Store
from peanobench.store.record import Record
from peanobench.sweep.plan import Configuration

log = logging.getLogger(__name__)


def run_plan(plan: list[Configuration], launcher: Launcher, seeds_per_job: int) -> None:
    if type(seeds_per_job) is not int or seeds_per_job < 1:
        raise BadInput("hydra.sweeper.seeds_per_job must be an integer, at least 1")
    names = titles([configuration.settings for configuration in plan])
    if any(configuration.dry_run for configuration in plan):
        for name, configuration in zip(names, plan, strict=True):
            pending = configuration.pending_seeds()
            stored = [seed for seed in configuration.ids if seed not in pending]
            print(f"{name}: seeds to run {pending}, in the store {stored}")
        return

    stores = _prepare_stores(plan)
    jobs = [job for configuration in plan for job in _jobs(configuration, seeds_per_job)]
    returns = launcher.launch(jobs, initial_job_idx=0) if jobs else []
    if not jobs:
        log.info("the store has all of this already; rerun=true trains it again")

    for name, configuration in zip(names, plan, strict=True):
        records = filter(None, map(configuration.store.get, configuration.ids.values()))
        print(summarise(name, list(records)), end="\n\n")
    for store in stores:
        print(f"Results are in {store.root}")
        print(f"See one in full with: peano show ID --store {shlex.quote(str(store.root))}")
    if crashed := sum(not _went_well(job) for job in returns):
        raise RunFailed(f"{crashed} of {len(jobs)} jobs crashed; the same command runs them again")


def _prepare_stores(plan: list[Configuration]) -> list[Store]:
    cells: dict[Path, list[Record]] = defaultdict(list)
    for configuration in plan:
        settings = configuration.settings
        names = {group: settings[group]["name"] for group in ("task", "method", "model")}
        cells[configuration.store.root] += [
            {"id": id_, **names, "depth": settings["depth"], "seed": seed}
            for seed, id_ in configuration.ids.items()
        ]
    stores = [Store(root) for root in cells]
    for store in stores:
        store.prepare()
        store.save_manifest(cells[store.root])
    return stores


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
