"""One job from start to end: sample the training sets, fit the method, score it, make records."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import partial
from typing import Any

from peanobench.config.build import build_task
from peanobench.config.schema import RunConfig, id_values
from peanobench.data import State
from peanobench.evaluation.datasets import DatasetCache, datasets_of
from peanobench.evaluation.evaluator import Evaluator
from peanobench.method import Outcome
from peanobench.methods import fitting
from peanobench.slots import as_given
from peanobench.store.migrations import for_storage
from peanobench.store.record import Record, new_record, versions
from peanobench.store.store import Store
from peanobench.training.cache import BaseModelCache, CheckpointManager
from peanobench.utils import digest, progress

log = logging.getLogger(__name__)

# Jobs that run in one process mostly draw the same sets.
DATASETS = DatasetCache()


def train_and_score(
    config: RunConfig, seeds: list[int], cache: BaseModelCache | None = None
) -> list[tuple[Record, State]]:
    """Give the record and the model of each seed. With a `cache`, work is kept and reused."""
    clock: Callable[[], float] = cache.checkpoints.cpu_seconds if cache else time.process_time
    task, own_levels = build_task(config.task), fitting.own_levels(config)
    identity = digest([config.task.node(), id_values(config.task), config.sources.get("task")])
    cached = partial(DATASETS.get, identity) if cache else None
    datasets = datasets_of(as_given(task), config.task, cached)
    trainer = fitting.build_trainer(config, datasets.task.space, cache)

    started = clock()
    sizes = dict.fromkeys(own_levels, config.task.examples) or config.examples_by_level()
    training = {
        seed: datasets.training_sets(seed, sizes) for seed in progress(seeds, "sampling", "seed")
    }
    checkpoints: AbstractContextManager[None] = (
        cache.checkpoints.active() if cache else nullcontext()
    )
    with checkpoints:
        fitted = fitting.fit(config, trainer, training)
        log.info("scoring up to level %d", config.horizon)
        evaluator = Evaluator(datasets, config.depth, config.horizon, config.eval)
        scores = evaluator.score(fitted, training, own_levels)
    cpu_seconds = round((clock() - started) / len(seeds), 3)

    results = []
    for seed, each in fitted.items():
        backend, device = each.learner.backend_and_device()
        record = new_record(
            config,
            seed,
            **_fields(each.learner.summary()),
            training_path=backend,
            training_device=device,
            training_examples=sum(map(len, training[seed].values())),
            **scores[seed],
            cost={"cpu_seconds": cpu_seconds},
            space=asdict(task.space),
        )
        results.append((record, for_storage(each.state, seed)))
    return results


def cache_for(config: RunConfig, seeds: list[int], store: Store) -> BaseModelCache:
    """Make the job's cache of base models and its checkpoints, both kept in `store`."""
    values = id_values(config)
    job = digest([values, seeds, versions()])
    checkpoints = CheckpointManager(store.checkpoints, job, config.checkpoint_seconds)
    recipe = digest([values["model"], values["train"], config.sources.get("model"), versions()])
    return BaseModelCache(store.base_models, recipe, checkpoints, reuse=not config.rerun)


def _fields(outcome: Outcome[object]) -> dict[str, Any]:
    """A run has diverged if the loss of anything that it trained has stopped being finite."""
    breaks = (
        f"diverged: {name} is not finite by step {step:,}"
        for name, curve in outcome.curves.items()
        for step, loss in curve
        if loss is None
    )
    first = next(breaks, None)
    return {
        "failed_stage": outcome.failed_stage,
        "reason": "; ".join(filter(None, [first, outcome.reason])) or None,
        "diverged": first is not None,
        "steps": outcome.steps,
        "report": outcome.report,
        "curves": outcome.curves,
    }


def batches_seeds(config: RunConfig) -> bool:
    """Tell whether many seeds are quicker in one job than in one job each."""
    return fitting.batches_seeds(config, as_given(build_task(config.task)).space)
