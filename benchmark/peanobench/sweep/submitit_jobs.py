"""Submitting jobs through Hydra's submitit launchers, and doing the waiting ourselves.

The launchers would stop at the first job without a result, while the others still run.
"""

import logging
import math
import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import submitit
from hydra.plugins.launcher import Launcher
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import LocalLauncher
from joblib import cpu_count

from peanobench.sweep.worker import JobResult

log = logging.getLogger(__name__)

Submitted = submitit.Job[Any]

# Slurm's default MaxArraySize is 1,001.
ARRAY = 1000
# Slurm is asked about its queue ever less often, down to once in this many seconds.
LONGEST_PAUSE = 60
# The seconds that a shared file system gets to show the result of a job that has left the queue.
GRACE = 15
LOG_CHARACTERS = 5000


def submit_and_watch(
    launcher: Launcher, jobs: Sequence[list[str]]
) -> Iterator[tuple[int, JobResult]]:
    """Yield each job's index as it ends. Locally there is no queue, so jobs wait for a core."""
    local = isinstance(launcher, LocalLauncher)
    size, most = (1, cpu_count()) if local else (ARRAY, len(jobs))
    running: dict[int, Submitted] = {}
    submitted, queue = 0, _SlurmQueue()
    while submitted < len(jobs) or running:
        while submitted < len(jobs) and len(running) < most:
            batch = _submit(launcher, jobs[submitted : submitted + size], submitted)
            running |= dict(enumerate(batch, start=submitted))
            submitted += len(batch)
        time.sleep(0.2 if local else 1)
        if not local:
            queue.look_for(running.values())
        for index, job in list(running.items()):
            if job.done() if local else queue.has_ended(job):
                yield index, _result(running.pop(index))


def _submit(launcher: Launcher, jobs: Sequence[list[str]], first: int) -> list[Submitted]:
    """The launcher never hands out its jobs, so take them before it can wait for them."""
    submitted: list[Submitted] = []
    map_array = submitit.AutoExecutor.map_array

    def take(executor: submitit.AutoExecutor, *arguments: Any) -> list[Submitted]:
        submitted.extend(map_array(executor, *arguments))
        return []

    executors: Any = submitit.AutoExecutor
    executors.map_array = take
    try:
        launcher.launch(jobs, initial_job_idx=first)
    finally:
        executors.map_array = map_array
    return submitted


def _result(job: Submitted) -> JobResult:
    log.info("job %s has ended; its log is %s", job.job_id, job.paths.stderr)
    cause = f"job {job.job_id} was killed, or ended without a result"
    if not job.paths.result_pickle.exists():
        return JobResult([cause], (job.stderr() or cause)[-LOG_CHARACTERS:])
    try:
        return JobResult.of(job.results()[0])
    except Exception as error:
        return JobResult.of_death(cause, error)


class _SlurmQueue:
    """Submitit asks sacct, and so waits for ever for a killed job where there is no accounting."""

    def __init__(self) -> None:
        self._started = self._ask_at = time.monotonic()
        self._gone_since: dict[str, float] = {}

    def look_for(self, jobs: Iterable[Submitted]) -> None:
        if (now := time.monotonic()) < self._ask_at:
            return
        self._ask_at = now + min(LONGEST_PAUSE, (now - self._started) / 10)
        command = "squeue", "--me", "--all", "--array", "--noheader", "--format=%i"
        # A user's defaults for squeue could hide our jobs.
        plain = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
        # A controller that does not answer says nothing about the jobs.
        with suppress(subprocess.CalledProcessError):
            queued = set(subprocess.check_output(command, env=plain, text=True).split())
            gone = (job.job_id for job in jobs if job.job_id not in queued)
            self._gone_since = {id_: self._gone_since.get(id_, now) for id_ in gone}

    def has_ended(self, job: Submitted) -> bool:
        gone_for = time.monotonic() - self._gone_since.get(job.job_id, math.inf)
        return gone_for > GRACE or job.paths.result_pickle.exists()
