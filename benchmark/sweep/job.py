"""One job: a configuration and a stack of seeds, from sampling to the store."""

import logging
import time
import traceback
from dataclasses import asdict

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from peanobench.conf.schema import REFERENCE
from peanobench.config.settings import (
    Settings,
    build,
    build_method,
    build_task,
    examples_by_level,
    plain,
    settings_of,
)
from peanobench.config.validation import checked_seeds
from peanobench.core.progress import progress
from peanobench.core.protocols import Method, Outcome, Privileged, Solution, State
from peanobench.evaluation.datasets import Datasets
from peanobench.evaluation.evaluator import Evaluator
from peanobench.reporting.logger import Logger
from peanobench.reporting.summary import titles
from peanobench.store.folder import Store
from peanobench.store.record import Record, new_record

log = logging.getLogger(__name__)

Result = tuple[Record, State | None]


def run_job(config: DictConfig) -> bool:
    """Hydra's task function. Returns whether all went well: to exit would end the other jobs."""
    settings = settings_of(config, dict(HydraConfig.get().runtime.choices))
    seeds, store = checked_seeds([plain(config.seed)]), Store(config.store)
    log.info("%s seed=%s", *titles([settings]), ",".join(map(str, seeds)))
    try:
        results, well = train_and_score(settings, seeds), True
    except Exception as error:
        log.exception("the job crashed")
        message, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
        crashed = (
            new_record(settings, seed, status="failed", error=message, traceback=trace)
            for seed in seeds
        )
        # A rerun that crashes must not cost a finished record.
        results = [(record, None) for record in crashed if not store.is_done(record["id"])]
        well = False
    try:
        for record, state in results:
            store.save(record, state)
    except (OSError, TypeError) as error:
        log.error("cannot save to the store %s: %s", store.root, error)
        return False
    for record, _ in results:
        _publish(plain(config.logger), record, store)
    return well


def train_and_score(settings: Settings, seeds: list[int]) -> list[Result]:
    task, method, about = build_task(settings), build_method(settings), settings["task"]
    started = time.process_time()
    datasets = Datasets(
        task, about["name"], about["version"], about["examples"], about["test_examples"]
    )
    own_levels = _own_levels(method, settings)
    sizes = dict.fromkeys(own_levels, about["examples"]) or examples_by_level(settings)
    training = {
        seed: datasets.training_sets(seed, sizes) for seed in progress(seeds, "sampling", "seed")
    }
    outcomes = method.fit(task.space, training)
    log.info("scoring up to level %d", settings["horizon"])
    evaluator = Evaluator(datasets, settings["depth"], settings["horizon"], **settings["eval"])
    solutions = {seed: outcome.value for seed, outcome in outcomes.items()}
    scores = evaluator.score(solutions, training, own_levels)
    cpu_seconds = round((time.process_time() - started) / len(seeds), 3)
    results: list[Result] = []
    for seed, outcome in outcomes.items():
        record = new_record(
            settings,
            seed,
            **_shortfall(outcome),
            steps=outcome.steps,
            **scores[seed],
            report=outcome.report,
            curves=outcome.curves,
            cost={"cpu_seconds": cpu_seconds},
            space=asdict(task.space),
        )
        results.append((record, outcome.value.state()))
    return results


def _own_levels(method: Method, settings: Settings) -> list[int]:
    if not isinstance(method, Privileged):
        return []
    if settings["method"]["paradigm"] != REFERENCE:
        raise ValueError(f"a method that trains on test levels must have the paradigm {REFERENCE}")
    return method.levels(settings["depth"], settings["horizon"])


def _shortfall(outcome: Outcome[Solution]) -> Record:
    """A run has diverged if the loss of anything that it trained has stopped being finite."""
    breaks = (
        f"diverged: {name} is not finite by step {step:,}"
        for name, curve in outcome.curves.items()
        for step, loss in curve
        if loss is None
    )
    first = next(breaks, None)
    reason = "; ".join(filter(None, [first, outcome.reason])) or None
    return {"failed_stage": outcome.failed_stage, "reason": reason, "diverged": first is not None}


def _publish(logger_settings: Settings, record: Record, store: Store) -> None:
    try:
        logger: Logger = build(logger_settings)
        logger.log(record, store.root)
    except Exception as error:
        log.warning("warning: record %s is stored, but logging it failed: %s", record["id"], error)
