"""One job from start to end: sample the training sets, fit the method, score it, make records."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any

from peanobench.config.build import build, build_task
from peanobench.config.effects import unless_referenced, without_effect
from peanobench.config.objects import given_objects
from peanobench.config.schema import KERNEL_VERSION, RunConfig, id_values
from peanobench.data import State, stored_space
from peanobench.errors import BadInput
from peanobench.evaluation.datasets import DATASETS, Datasets, encoded_datasets, task_identity
from peanobench.evaluation.evaluator import Evaluator
from peanobench.method import Outcome
from peanobench.methods import fitting
from peanobench.methods.loading import build_trainer
from peanobench.reporting.caveats import repeats
from peanobench.slots import Slotted, slotted_space
from peanobench.store.migrations import for_storage
from peanobench.store.record import (
    Record,
    new_record,
    reported_by_stage,
    versions,
    what_was_learned,
)
from peanobench.store.store import Store
from peanobench.sweep.recorder import Recorder
from peanobench.training.cache import BaseModelCache, CheckpointManager
from peanobench.training.learner import SeedLearner
from peanobench.training.monitor import Monitor, monitoring
from peanobench.training.network import device_for
from peanobench.utils import cpu_seconds, digest, progress
from peanobench.verdicts import with_doubt, wrong_training_level

log = logging.getLogger(__name__)


def train_and_score(
    config: RunConfig,
    seeds: list[int],
    cache: BaseModelCache | None = None,
    recorder: Recorder | None = None,
) -> list[tuple[Record, State]]:
    """Give the record and the model of each seed.

    With a `cache`, work is kept and reused. With a `recorder`, its logger gets the curves.
    """
    clock: Callable[[], float] = cache.checkpoints.cpu_seconds if cache else cpu_seconds
    task, own_levels = build_task(config.task), fitting.own_levels(config)
    cached = partial(DATASETS.get, task_identity(config)) if cache else None
    datasets = encoded_datasets(task, config, cached)
    # What callbacks do to a base model is not in its key.
    shared = None if config.callbacks else cache
    trainer = build_trainer(config, datasets.task.space, shared)

    started = clock()
    sizes = dict.fromkeys(own_levels, config.task.examples) or config.examples_by_level()
    training = {
        seed: datasets.training_sets(seed, sizes) for seed in progress(seeds, "sampling", "seed")
    }
    unseen = {level: datasets.test(level, trained_on=False) for level in config.unseen_curves}
    monitors = {seed: _monitor(config, seed, datasets, sizes, recorder) for seed in seeds}
    runs_users_code = bool(config.callbacks) or "method" in config.sources
    unlabelled = partial(datasets.unlabelled, config.horizon)
    checkpoints: AbstractContextManager[None] = (
        cache.checkpoints.active() if cache else nullcontext()
    )
    with checkpoints:
        with monitoring(monitors, unseen, hold_back=runs_users_code):
            fitted = fitting.fit(config, trainer, training, unlabelled)
        if config.callbacks and sizes and not any(each.trainings for each in monitors.values()):
            raise BadInput(
                f"the callbacks never ran, as method {config.method.name} does not train through "
                "its learner; write it with learner.train, or as a LightningModule"
            )
        log.info("scoring up to level %d", config.horizon)
        evaluator = Evaluator(datasets, config.depth, config.horizon, config.eval)
        scores = evaluator.score(fitted, training, own_levels)
        if not fitting.answers_at_random(config):
            evaluator.check(fitted)
    for caveat in repeats(each.get("unseen_overlap", {}) for each in scores.values()):
        log.warning("warning: %s, so the score there overstates generalisation", caveat)
    seconds = round((clock() - started) / len(seeds), 3)

    results = []
    for seed, each in fitted.items():
        backend, device = each.learner.backend_and_device()
        outcome = each.learner.summary()
        protocol = config.depth, config.eval.reach_threshold
        outcome = _with_doubt(outcome, wrong_training_level(scores[seed]["risk"], *protocol))
        record = new_record(
            config,
            seed,
            _no_effect(config, each.learner),
            **_fields(outcome, scores[seed].get("not_finite", [])),
            training_path=backend,
            training_device=device,
            kernel_version=KERNEL_VERSION,
            training_examples=sum(map(len, training[seed].values())),
            **scores[seed],
            cost={"cpu_seconds": seconds},
            space=stored_space(task.space),
            **(
                {"slots": asdict(datasets.task.slots)} if isinstance(datasets.task, Slotted) else {}
            ),
        )
        record["fixed_program"] = what_was_learned(record).get("fixed_program") is True
        record["parameters"] = _parameters(record, each.learner)
        results.append((record, for_storage(each.state, seed)))
    return results


def _parameters(record: Record, learner: SeedLearner) -> int | None:
    """A lifelong method may answer with several networks, and then reports their total."""
    counts = [learner.parameters, *reported_by_stage(record, "parameters")]
    return max(counts) or None


def _with_doubt(outcome: Outcome[None], doubt: str | None) -> Outcome[None]:
    """Take back the verdict `checked` if there is a doubt. A program then falls short."""
    for name in {"successor", "program"} & outcome.report.keys():
        if isinstance(before := outcome.report[name], dict):
            after = outcome.report[name] = with_doubt(before, doubt)
            if after.get("verdict") != before.get("verdict") and "fixed_program" in after:
                reason = f"{after['verdict']}: {after['grounds']}"
                outcome = replace(outcome, failed_stage="program", reason=reason)
    return outcome


def _monitor(
    config: RunConfig,
    seed: int,
    datasets: Datasets,
    levels: dict[int, int],
    recorder: Recorder | None,
) -> Monitor:
    objects = given_objects()

    def callbacks() -> list[Any]:
        return [
            objects.callbacks[name].for_training() if name in objects.callbacks else build(node)
            for name, node in config.callbacks.items()
        ]

    return Monitor(
        validation=cache(lambda: {level: datasets.validation(seed, level) for level in levels}),
        writer=recorder.curves_of(seed) if recorder else None,
        live=_is_live(config, recorder),
        loggers=objects.loggers,
        callbacks=callbacks if config.callbacks else None,
        folder=recorder.folder_of(seed) if recorder else None,
    )


def _is_live(config: RunConfig, recorder: Recorder | None) -> bool:
    logger = recorder.live_logger if recorder else None
    return logger is not None and (logger.live or bool(config.unseen_curves))


def cache_for(
    config: RunConfig, seeds: list[int], store: Store, recorder: Recorder | None = None
) -> BaseModelCache:
    """Make the job's cache of base models and its checkpoints, both kept in `store`."""
    values = id_values(config)
    # A base model that is taken from the store has no curves, and blocks save them another way.
    has_curves = _is_live(config, recorder) or bool(given_objects().loggers)
    # A job with `auto` must not go on from another device's weights.
    device = config.train.accelerator == "auto" and device_for("auto")
    job = digest([values, seeds, versions(), has_curves, device])
    checkpoints = CheckpointManager(store.checkpoints, job, config.checkpoint_seconds)
    model = values["model"], config.sources.get("model"), config.encoding.embedding
    # Two tasks with the same examples may give other hints.
    hints = [*config.hints, task_identity(config)] if config.hints else []
    recipe = digest([model, hints, values["train"], versions()])
    return BaseModelCache(store.base_models, recipe, checkpoints, not (config.rerun or has_curves))


def _no_effect(config: RunConfig, learner: SeedLearner) -> list[str]:
    """Whether the model and the train keys had any is seen, whatever the method's YAML says."""
    sections = "model", "train"
    declared = [key for key in without_effect(config) if key not in sections]
    unused = [name for name in sections if name not in learner.used]
    if "train" in unused and config.train.restarts > 1 and "model" not in unused:
        log.warning("warning: train.restarts had no effect, as the method has a loop of its own")
    if learner.trainings and not (config.train.kernel or learner.trainer.could_compile):
        unused.append("train.kernel")
    return declared + unless_referenced(unused, config)


def _fields(outcome: Outcome[object], not_finite: list[int]) -> dict[str, Any]:
    """A run has diverged if a loss is not finite, or a network's outputs at some test levels."""
    breaks = (
        f"diverged: {name} is not finite by step {step:,}"
        for name, curve in outcome.curves.items()
        for step, loss in curve
        if loss is None
    )
    outputs = (f"diverged: a network's outputs are not finite at level {k}" for k in not_finite)
    first = next(breaks, None) or next(outputs, None)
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
    space = slotted_space(build_task(config.task).space, config.encoding.decoding)
    return fitting.batches_seeds(config, space)
