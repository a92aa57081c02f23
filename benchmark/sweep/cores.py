"""Using this machine's cores: a seed that cannot share a stack gets a job of its own."""

from collections.abc import Sequence
from dataclasses import replace

from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra.plugins.launcher import Launcher
from hydra.utils import get_object
from hydra_plugins.hydra_joblib_launcher.joblib_launcher import JoblibLauncher
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import SlurmLauncher

from peanobench.config.settings import Settings
from peanobench.core.errors import BadInput
from peanobench.sweep.launchers import Job
from peanobench.sweep.plan import Configuration

STACKED_FAMILY = "recurrent"
SET_UP_WITH = "hydra_context", "task_function", "config"
# By name, since it imports torch, which only a question about a GPU is worth.
DEVICE_FOR = "peanobench.learners.devices.device_for"


def check_machine(launcher: Launcher, plan: Sequence[Configuration]) -> None:
    """Only Slurm's jobs may find a GPU that this machine lacks."""
    cores = _cores(launcher)
    if cores is not None and (type(cores) is not int or cores < 1):
        raise BadInput("hydra.launcher.cores must be null or an integer, at least 1")
    for configuration in [] if isinstance(launcher, SlurmLauncher) else plan:
        try:
            _device(configuration.settings)
        except BadInput:
            if configuration.pending_seeds(configuration.reused()):
                raise


def over_cores(launcher: Launcher, jobs: list[Job]) -> tuple[Launcher, list[Job]]:
    """The launcher to use, and its jobs. Lone seeds are the slow ones, so they go first."""
    # Slow to import, and only a sweep with work to do needs it.
    from joblib import cpu_count, effective_n_jobs

    if not isinstance(launcher, BasicLauncher | JoblibLauncher):
        return launcher, jobs
    lone, stacks = list[Job](), list[Job]()
    for job in jobs:
        if _trains_alone(job.configuration.settings):
            lone += [replace(job, seeds=[seed]) for seed in job.seeds]
        else:
            stacks.append(job)
    if isinstance(launcher, JoblibLauncher):
        return launcher, jobs if effective_n_jobs(launcher.joblib["n_jobs"]) == 1 else lone + stacks
    cores = min(_cores(launcher) or (cpu_count() if len(lone) > 1 else 1), len(lone + stacks))
    if cores == 1:
        return launcher, jobs
    pool = JoblibLauncher(n_jobs=cores, batch_size=1)
    pool.setup(**{name: getattr(launcher, name) for name in SET_UP_WITH})
    return pool, lone + stacks


def _cores(launcher: Launcher) -> int | None:
    """Only the default launcher has this key."""
    return getattr(launcher, "cores", 1)


def _trains_alone(settings: Settings) -> bool:
    """A user's model or method knows one seed. Seeds on a GPU take turns at it."""
    users = {"model", "method"} & settings.get("sources", {}).keys()
    stacks = settings["model"]["family"] == STACKED_FAMILY and not users
    return not stacks and _device(settings) == "cpu"


def _device(settings: Settings) -> str:
    accelerator: str = settings["train"]["accelerator"]
    return accelerator if accelerator == "cpu" else get_object(DEVICE_FOR)(accelerator)
