"""Seeing every job to its end, whichever launcher runs it.

Left to themselves, joblib drops its queue when one worker dies, and submitit's launcher raises at
the first job without a result while the others still run.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

from hydra.plugins.launcher import Launcher
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import BaseSubmititLauncher

from peanobench.config.stored import spelled
from peanobench.reporting.summary import titles
from peanobench.sweep.ending import Ending, death, ending_of
from peanobench.sweep.plan import Configuration

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    configuration: Configuration
    seeds: list[int]
    sweep: str

    @property
    def overrides(self) -> list[str]:
        own = f"seed={spelled(self.seeds)}", f"sweep={spelled(self.sweep)}"
        return [*self.configuration.overrides, *own]

    def __str__(self) -> str:
        return f"{titles([self.configuration.settings])[0]} seed={spelled(self.seeds)}"

    def is_pending(self) -> bool:
        pending = self.configuration.pending_seeds(self.configuration.reused())
        return not set(self.seeds).isdisjoint(pending)


def endings(launcher: Launcher, jobs: Sequence[Job]) -> Iterator[tuple[Job, Ending]]:
    if not isinstance(launcher, BaseSubmititLauncher):
        yield from _direct(launcher, jobs)
        return
    # Importing submitit sets up its logging.
    from peanobench.sweep.queues import submit_and_watch

    for index, ending in submit_and_watch(launcher, [job.overrides for job in jobs]):
        # What the job itself says goes to its log file.
        for trouble in dict.fromkeys(ending.troubles):
            log.error("%s failed: %s", jobs[index], trouble)
        yield jobs[index], ending


def _direct(launcher: Launcher, jobs: Sequence[Job]) -> Iterator[tuple[Job, Ending]]:
    try:
        returns = launcher.launch([job.overrides for job in jobs], initial_job_idx=0)
    except BrokenProcessPool as error:
        if len(jobs) == 1:
            log.error("%s failed: its process died", jobs[0])
            yield jobs[0], death("its process died", error)
            return
        log.error("a worker died; the jobs that are left run in halves, to find which it had")
    else:
        yield from zip(jobs, map(ending_of, returns), strict=True)
        return
    left = [job for job in jobs if job.is_pending()]
    for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
        yield from _direct(launcher, half)
