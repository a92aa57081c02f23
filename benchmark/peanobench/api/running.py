"""Training and scoring from Python, and the same for the command line."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from peanobench.api.calls import call
from peanobench.api.result import Source
from peanobench.api.results import Results
from peanobench.config.compose import CONFIG_NAME, application, config_errors_as_bad_input
from peanobench.config.describing import describe_objects
from peanobench.config.hydra_private import pickled_job
from peanobench.config.plugins import own_folders
from peanobench.errors import BadInput, RunFailed
from peanobench.evaluation.datasets import DATASETS
from peanobench.sweep.overrides import check_groups
from peanobench.sweep.signals import stoppable


@stoppable
def run(
    *overrides: str,
    callbacks: Any = (),
    loggers: Any = (),
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Results:
    """Train and score, as `peano run` does. What the store has already is not trained again.

    Args:
        overrides: Hydra overrides, such as "train.max_steps=500" or "method=erm,successor".
        callbacks: Lightning's callbacks, or the names of their configs. They enter the id.
        loggers: Lightning's loggers. They get the curves of every seed, whatever `logger` says.
        config_dir: A folder of your own plugins.
        keys: Top-level config keys, such as `seed=[0, 1]` or `store="results"`. `task`, `method`
            and `model` take a name or a class. A list of those, or of depths, is a sweep.

    Returns:
        The result of each configuration and seed.

    Raises:
        BadInput: The config cannot be used. Nothing was trained.
        RunFailed: A job crashed. The others were finished, and all are in the store.

    Example:
        >>> results = run("logger=none", task="dyck1", method="length_parity", seed=[0, 1])
        >>> [result.record["dgr"] for result in results.values()]
        [0.5, 0.5]
    """
    if names := [each for each in _listed(callbacks) if isinstance(each, str)]:
        keys["callbacks"] = names
    given = [each for each in _listed(callbacks) if not isinstance(each, str)]
    flags = [] if config_dir is None else ["--config-dir", str(config_dir)]
    with call(overrides, keys, config_dir, describe_objects(given, _listed(loggers))) as lines:
        sweep = run_application(lines, shlex.join(["peano", "run", *flags, *lines]))
        if sweep.failure is not None:
            raise sweep.failure
        planned = {id_: Source.of(each.store) for each in sweep.plan for id_ in each.ids.values()}
    return Results({id_: each for id_, each in planned.items() if each.store.summary(id_)})


def _listed(objects: Any) -> Sequence[Any]:
    """Lightning takes one object in place of a list, and None for none."""
    return objects if isinstance(objects, list | tuple) else [] if objects is None else [objects]


def run_application(
    overrides: list[str],
    command: str,
    config_name: str = CONFIG_NAME,
    main_folder: Path | None = None,
) -> Any:
    """Run Hydra's sweeper, and return what it does: a `Sweep`, unless another was chosen."""
    from peanobench.sweep.worker import TaskFunction

    with config_errors_as_bad_input():
        check_groups(overrides)
        job = TaskFunction(command, own_folders())
        DATASETS.serve(job.token)
        return application(main_folder).multirun(config_name, job, overrides)


def rerun_job(file: str, overrides: list[str], command: str) -> None:
    """Run one job from the pickle of its config, as Hydra's `--experimental-rerun` does."""
    from peanobench.sweep.worker import TaskFunction

    with config_errors_as_bad_input():
        try:
            config = pickled_job(file, overrides)
        except (OSError, EOFError, UnpicklingError, ImportError, AttributeError) as error:
            raise BadInput(f"{file} is not a job's config of this version: {error}") from error
        if errors := TaskFunction(command, own_folders())(config):
            raise RunFailed(f"the job crashed: {errors[0]}")
