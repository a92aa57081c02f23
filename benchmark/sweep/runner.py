"""Carrying out a plan: launch what the store lacks, then show all that was asked for."""

import logging
import shlex
import sys
from collections import defaultdict
from pathlib import Path

from hydra.errors import HydraException
from hydra.plugins.launcher import Launcher

from peanobench.core.digest import digest
from peanobench.core.errors import BadInput, RunFailed
from peanobench.reporting.summary import titles
from peanobench.store.formats import FORMAT, Cell, Manifest
from peanobench.store.record import crash_record, versions
from peanobench.sweep.cores import check_machine, over_cores
from peanobench.sweep.delivery import Delivery
from peanobench.sweep.ending import Ending
from peanobench.sweep.launchers import Job, endings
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
        pending = configuration.pending_seeds(configuration.reused())
        stored = [seed for seed in configuration.ids if seed not in pending]
        print(f"{name}: seeds to run {pending}, in the store {stored}")
    return True


def launch(plan: list[Configuration], launcher: Launcher, seeds_per_job: int) -> RunFailed | None:
    """Run what is missing. Returns the error to end with, if any job failed."""
    if type(seeds_per_job) is not int or seeds_per_job < 1:
        raise BadInput("hydra.sweeper.seeds_per_job must be an integer, at least 1")
    check_machine(launcher, plan)
    by_store: dict[Path, list[Configuration]] = defaultdict(list)
    for configuration in plan:
        by_store[configuration.store.root].append(configuration)
    begun = [_begin(part, seeds_per_job) for part in by_store.values()]
    jobs = [job for own, _ in begun for job in own]
    if older := sum(count for _, count in begun):
        log.info("records that are kept, though from another revision of peanobench: %d", older)
    if not jobs:
        log.info("the store has all of this already; rerun=true trains it again")
        return None
    launcher, jobs = over_cores(launcher, jobs)
    try:
        failed = sum(not _went_well(job, ending) for job, ending in endings(launcher, jobs))
    except HydraException:
        raise
    except Exception as error:
        return RunFailed(f"the launcher failed: {type(error).__name__}: {error}")
    message = f"{failed} of {len(jobs)} jobs crashed; the same command runs them again"
    return RunFailed(message) if failed else None


def _begin(plan: list[Configuration], size: int) -> tuple[list[Job], int]:
    """Tell one store what is meant to run.

    Returns the jobs, and how many of the records that spare one are from other source than ours.
    """
    store, cells = plan[0].store, [cell for each in plan for cell in _cells(each)]
    name = plan[0].sweep or f"{plan[0].experiment or 'sweep'}-{digest(cells)[:8]}"
    command = f"{sys.argv[0]} {shlex.join(sys.argv[1:])}".strip()
    store.prepare()
    store.save_manifest(Manifest(format=FORMAT, name=name, command=command, cells=cells))
    jobs, older, source = [], 0, versions()["source"]
    for configuration in plan:
        reused = configuration.reused()
        older += sum(each.get("versions", {}).get("source") != source for each in reused.values())
        seeds, sweep = configuration.pending_seeds(reused), configuration.sweep or name
        Delivery(store, configuration.logger, sweep).catch_up(reused)
        starts = range(0, len(seeds), size)
        jobs += [Job(configuration, seeds[start : start + size], sweep) for start in starts]
    return jobs, older


def _cells(configuration: Configuration) -> list[Cell]:
    settings = configuration.settings
    task, method, model = (settings[group]["name"] for group in ("task", "method", "model"))
    return [
        Cell(id=id_, task=task, method=method, model=model, depth=settings["depth"], seed=seed)
        for seed, id_ in configuration.ids.items()
    ]


def _went_well(job: Job, ending: Ending) -> bool:
    if ending.last_words is not None:
        settings, store = job.configuration.settings, job.configuration.store
        crashes = [
            (crash_record(settings, seed, ending.troubles[0], ending.last_words), None)
            for seed in job.seeds
        ]
        Delivery(store, job.configuration.logger, job.sweep).deliver(crashes, keep_done=True)
    return not ending.troubles
