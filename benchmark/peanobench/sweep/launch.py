"""Carrying out a plan: making jobs of what the store lacks, and seeing every one to its end."""

import logging
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from hydra.errors import HydraException
from hydra.plugins.launcher import Launcher

from peanobench.config.compose import to_override
from peanobench.config.objects import given_classes, given_objects
from peanobench.config.schema import RunConfig, id_values
from peanobench.config.sources import edits
from peanobench.errors import BadInput, RunFailed, is_order_to_stop
from peanobench.reporting.summary import titles
from peanobench.store.record import FORMAT, Manifest, cell_of, crash_record, versions
from peanobench.sweep.plan import Planned
from peanobench.sweep.recorder import Recorder
from peanobench.sweep.trial import holds_apart
from peanobench.sweep.worker import JobResult
from peanobench.utils import digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Some seeds of one configuration, which train together."""

    planned: Planned
    seeds: list[int]
    sweep: str

    @property
    def overrides(self) -> list[str]:
        own = f"seed={to_override(self.seeds)}", f"sweep={to_override(self.sweep)}"
        return [*self.planned.overrides, *own]

    def __str__(self) -> str:
        return f"{titles([self.planned.config])[0]} seed={to_override(self.seeds)}"

    def is_pending(self) -> bool:
        return not set(self.seeds).isdisjoint(self.planned.pending_seeds())


@dataclass(frozen=True)
class Sweep:
    """A plan that has been carried out. `failure` is the error to end with, if a job crashed."""

    plan: list[Planned]
    failure: RunFailed | None = None

    @property
    def is_dry_run(self) -> bool:
        return any(each.config.dry_run for each in self.plan)


def launch(plan: list[Planned], launcher: Launcher, seeds_per_job: int, command: str) -> Sweep:
    """Run what the store lacks. `command` is what `peano status` gives to finish the sweep."""
    if Sweep(plan).is_dry_run:
        return Sweep(plan)
    if type(seeds_per_job) is not int or seeds_per_job < 1:
        raise BadInput("hydra.sweeper.seeds_per_job must be an integer, at least 1")
    _check_machine(launcher, plan)
    by_store: dict[Path, list[Planned]] = defaultdict(list)
    for planned in plan:
        by_store[planned.store.root].append(planned)
    begun = [_begin(part, seeds_per_job, command) for part in by_store.values()]
    jobs = [job for own, _ in begun for job in own]
    if older := sum(count for _, count in begun):
        log.info("records that are kept, though from another revision of peanobench: %d", older)
    done = sum(len(each.ids) for each in plan) - sum(len(job.seeds) for job in jobs)
    if done and given_objects():
        log.warning(
            "warning: the store has %d of these records already, so the callbacks and loggers do "
            "not see them; rerun=True trains them again",
            done,
        )
    if not jobs:
        log.info("the store has all of this already; rerun=true trains it again")
        return Sweep(plan)
    launcher, jobs = over_cores(launcher, jobs)
    if _is(launcher, "JoblibLauncher"):
        _renew_pool((Path.cwd(), tuple(sys.path), frozenset(os.environ.items()), edits()))
    try:
        failed = sum(not _went_well(job, result) for job, result in _results(launcher, jobs))
    except HydraException:
        raise
    except Exception as error:
        return Sweep(plan, RunFailed(f"the launcher failed: {type(error).__name__}: {error}"))
    message = f"{failed} of {len(jobs)} jobs crashed; the same command runs them again"
    return Sweep(plan, RunFailed(message) if failed else None)


def _begin(plan: list[Planned], size: int, command: str) -> tuple[list[Job], int]:
    """Tell one store what is meant to run.

    Returns the jobs, and how many of the records that are reused come from other source than ours.
    """
    store, first = plan[0].store, plan[0]
    cells = [cell_of(each.config, seed) for each in plan for seed in each.ids]
    name = first.config.sweep or f"{first.experiment or 'sweep'}-{digest(cells)[:8]}"
    store.prepare()
    store.save_manifest(Manifest(format=FORMAT, name=name, command=command, cells=cells))
    jobs, older, source = [], 0, versions()["source"]
    for planned in plan:
        reused = planned.reused()
        older += sum(each.get("versions", {}).get("source") != source for each in reused.values())
        seeds, sweep = planned.pending_seeds(reused), planned.config.sweep or name
        Recorder(store, planned.config, sweep).catch_up(reused)
        jobs += [Job(planned, seeds[at : at + size], sweep) for at in range(0, len(seeds), size)]
    return jobs, older


def _check_machine(launcher: Launcher, plan: Sequence[Planned]) -> None:
    cores = _cores(launcher)
    if cores is not None and (type(cores) is not int or cores < 1):
        raise BadInput("hydra.launcher.cores must be null or an integer, at least 1")
    if given_objects() and not (_is(launcher, "BasicLauncher") and cores in (None, 1)):
        raise BadInput(
            "callbacks and loggers that are objects cannot go to other processes; "
            "name them in the config, as in callbacks=early_stopping, or use one core"
        )
    # Only Slurm's jobs may find a GPU that this machine lacks.
    for planned in [] if _is(launcher, "SlurmLauncher") else plan:
        try:
            _device(planned.config)
        except BadInput:
            if planned.pending_seeds():
                raise


def over_cores(launcher: Launcher, jobs: list[Job]) -> tuple[Launcher, list[Job]]:
    """Choose the launcher, and give a job of its own to each seed that gains nothing by sharing.

    Those are the slow jobs, so they go first.
    """
    # Slow to import, and only a sweep with work to do needs it.
    from hydra_plugins.hydra_joblib_launcher.joblib_launcher import JoblibLauncher
    from joblib import cpu_count, effective_n_jobs

    if is_pool := _is(launcher, "JoblibLauncher"):
        cores = effective_n_jobs(vars(launcher)["joblib"]["n_jobs"])
    else:
        cores = (_cores(launcher) or cpu_count()) if _is(launcher, "BasicLauncher") else 1
    # What was defined in a script or a notebook stays there, with its prints and its breakpoints.
    stays = _cores(launcher) is None and (given_classes() or given_objects())
    if cores == 1 or stays or sum(len(job.seeds) for job in jobs) == 1:
        return launcher, jobs
    lone, batched = list[Job](), list[Job]()
    answers = dict[str, bool]()
    for job in jobs:
        # To ask may take a trial, and a sweep over learning rates needs only one.
        config = job.planned.config
        ways = config.train.vmap, config.train.accelerator, list(config.callbacks)
        if (key := digest([*map(id_values, config.components.values()), ways])) not in answers:
            answers[key] = _trains_alone(config)
        if answers[key]:
            lone += [replace(job, seeds=[seed]) for seed in job.seeds]
        else:
            batched.append(job)
    if is_pool:
        return launcher, lone + batched
    # Workers take seconds to start, which is only worth it by default for several lone seeds.
    if len(lone + batched) == 1 or (_cores(launcher) is None and len(lone) < 2):
        return launcher, jobs
    pool = JoblibLauncher(n_jobs=min(cores, len(lone + batched)), batch_size=1)
    shared = "hydra_context", "task_function", "config"
    pool.setup(**{name: getattr(launcher, name) for name in shared})
    return pool, lone + batched


@lru_cache(maxsize=1)
def _renew_pool(_process_state: object) -> None:
    """End joblib's idle workers, unless the state is that of the last call.

    They outlive a sweep, with the working folder, path, environment and code that they had.
    """
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown()


def _is(launcher: Launcher, class_name: str) -> bool:
    """Hydra loads its plugins' modules a second time, so `isinstance` cannot be trusted."""
    return any(each.__name__ == class_name for each in type(launcher).__mro__)


def _cores(launcher: Launcher) -> int | None:
    """Only the default launcher has this key."""
    return getattr(launcher, "cores", 1)


def _trains_alone(config: RunConfig) -> bool:
    """Ask the method and the model. Seeds on a GPU stay together, to take turns at it."""
    from peanobench.sweep.job import batches_seeds

    try:
        if _device(config) != "cpu":
            return False
        # A user's model that crashes must take only its own jobs with it.
        question = partial(batches_seeds, config)
        return not (holds_apart(question) if "model" in config.sources else question())
    except (Exception, SystemExit) as error:
        if is_order_to_stop(error):
            raise
        # Its job will store the crash.
        return False


def _device(config: RunConfig) -> str:
    if config.train.accelerator == "cpu":
        return "cpu"
    # This imports torch, which only a question about a GPU is worth.
    from peanobench.training.network import device_for

    return device_for(config.train.accelerator)


def _results(launcher: Launcher, jobs: Sequence[Job]) -> Iterator[tuple[Job, JobResult]]:
    if not _is(launcher, "BaseSubmititLauncher"):
        yield from _local_results(launcher, jobs)
        return
    # Importing submitit sets up its logging.
    from peanobench.sweep.submitit_jobs import submit_and_watch

    for index, result in submit_and_watch(launcher, [job.overrides for job in jobs]):
        # What the job itself says goes to its log file.
        for error in dict.fromkeys(result.errors):
            log.error("%s failed: %s", jobs[index], error)
        yield jobs[index], result


def _local_results(launcher: Launcher, jobs: Sequence[Job]) -> Iterator[tuple[Job, JobResult]]:
    """Joblib drops its whole queue when one worker dies, so the rest is launched again."""
    try:
        returns = launcher.launch([job.overrides for job in jobs], initial_job_idx=0)
    except BrokenProcessPool as error:
        if len(jobs) == 1:
            log.error("%s failed: its process died", jobs[0])
            yield jobs[0], JobResult.of_death("its process died", error)
            return
        log.error("a worker died; the jobs that are left run in halves, to find which it had")
    else:
        yield from zip(jobs, map(JobResult.of, returns), strict=True)
        return
    left = [job for job in jobs if job.is_pending()]
    for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
        yield from _local_results(launcher, half)


def _went_well(job: Job, result: JobResult) -> bool:
    """Tell whether it did. The crash of a job that died is stored here."""
    if result.traceback is not None:
        config, cause = job.planned.config, result.errors[0]
        crashes = [
            (crash_record(config, seed, cause, result.traceback), None) for seed in job.seeds
        ]
        Recorder(job.planned.store, config, job.sweep).save(crashes, keep_done=True)
    return not result.errors
