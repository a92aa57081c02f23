"""One job: a configuration and a stack of seeds, from sampling to records."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from peanobench.conf.schema import REFERENCE
from peanobench.config.settings import (
    Settings,
    build_learner,
    build_method,
    build_task,
    examples_by_level,
)
from peanobench.core.digest import digest
from peanobench.core.progress import progress
from peanobench.core.protocols import Learner, Method, Outcome, Privileged, Solution, State
from peanobench.core.route import Route, route_of
from peanobench.evaluation.datasets import datasets_of
from peanobench.evaluation.evaluator import Evaluator
from peanobench.evaluation.memory import Memory
from peanobench.evaluation.slots import as_given
from peanobench.store.record import Record, new_record

log = logging.getLogger(__name__)

Result = tuple[Record, State | None]


def train_and_score(
    settings: Settings,
    seeds: list[int],
    wrap_learner: Callable[[Learner], Any] | None = None,
    clock: Callable[[], float] = time.process_time,
    memory: Memory | None = None,
) -> list[Result]:
    task, about = build_task(settings), settings["task"]
    method, started = build_method(settings, wrap_learner), clock()
    identity = digest([about, settings.get("sources", {}).get("task")])
    recall = None if memory is None else partial(memory.recall, identity)
    datasets = datasets_of(as_given(task), about, recall)
    own_levels = _own_levels(method, settings)
    sizes = dict.fromkeys(own_levels, about["examples"]) or examples_by_level(settings)
    training = {
        seed: datasets.training_sets(seed, sizes) for seed in progress(seeds, "sampling", "seed")
    }
    outcomes = method.fit(datasets.task.space, training)
    log.info("scoring up to level %d", settings["horizon"])
    evaluator = Evaluator(datasets, settings["depth"], settings["horizon"], **settings["eval"])
    solutions = {seed: outcome.value for seed, outcome in outcomes.items()}
    scores = evaluator.score(solutions, training, own_levels)
    cpu_seconds = round((clock() - started) / len(seeds), 3)
    route = route_of(method, build_learner(settings))
    results: list[Result] = []
    for seed, outcome in outcomes.items():
        record = new_record(
            settings,
            seed,
            **_shortfall(outcome),
            steps=outcome.steps,
            **(route if outcome.steps else Route())._asdict(),
            training_examples=sum(map(len, training[seed].values())),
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
