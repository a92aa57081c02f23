"""The one evaluator, for every task and method."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import Automaton, LazyAutomaton, TooLarge
from peanobench.config.schema import EvalConfig
from peanobench.data import PAD, Batch, ByLevel, Hypothesis, Ints, Levels, mistakes, wrong_examples
from peanobench.evaluation.datasets import Datasets, levels_to_test, overlap
from peanobench.method import OutOfReach
from peanobench.metrics import degradation, forgetting, reach
from peanobench.slots import answers
from peanobench.utils import progress


class Fitted(ByLevel, Protocol):
    """What is scored: a hypothesis for any level, and the models that were made along the way."""

    def stages(self) -> Mapping[str, Hypothesis | ByLevel]: ...


@dataclass(frozen=True)
class Evaluator:
    """Scores by risk on the test sets. An automaton is also compared with the task's reference."""

    datasets: Datasets
    depth: int
    horizon: int
    config: EvalConfig

    def score(
        self,
        fitted: Mapping[int, Fitted],
        training: Mapping[int, Levels],
        levels: Sequence[int] = (),
    ) -> dict[int, dict[str, Any]]:
        """Give the scores of each seed. Seeds go together so that a test set is drawn only once."""
        scored = {seed: _Scored(own) for seed, own in fitted.items()}
        task = self.datasets.task
        seen_tests: dict[int, Batch] = {}
        levels = levels or levels_to_test(self.depth, self.horizon)
        for level in progress(levels, "scoring", "level"):
            trained_on = level <= self.depth or any(level in sets for sets in training.values())
            batch, reference = self.datasets.test(level, trained_on), task.reference(level)
            for each in scored.values():
                # A lifelong method's last stage is also its answer, and is run only once.
                outputs: dict[int, Ints] = {}
                for card, hypothesis in each.at(level):
                    if id(hypothesis) not in outputs:
                        outputs[id(hypothesis)] = answers(task.space, hypothesis, batch.inputs)
                    card.test(level, outputs[id(hypothesis)], batch)
                    card.compare(level, hypothesis, reference)
            if trained_on:
                seen_tests[level] = batch
        if (long := self.datasets.length_control(self.depth, self.horizon)) is not None:
            for each in scored.values():
                for card, hypothesis in each.at(self.depth):
                    card.test_length(answers(task.space, hypothesis, long.inputs), long)
        if (reference := task.reference(self.config.exact_level)) is not None:
            for each in scored.values():
                for card, hypothesis in each.at(self.config.exact_level):
                    card.compare(self.config.exact_level, hypothesis, reference)
        return {
            seed: self._scores(each, overlap(task.space, seen_tests, training[seed]))
            for seed, each in scored.items()
        }

    def _scores(self, each: "_Scored", shares_seen: dict[int, float]) -> dict[str, Any]:
        protocol = self.depth, self.config.decay, self.config.reach_threshold
        stages = {name: card.summary(*protocol) for name, (card, _) in each.stages.items()}
        return {
            **each.card.summary(*protocol),
            **each.card.details(),
            "overlap": shares_seen,
            "stages": stages,
            **self._lifelong(stages),
        }

    def _lifelong(self, stages: Mapping[str, Any]) -> dict[str, Any]:
        """Give the risk by stage and level, if there was a stage for every training level."""
        levels = range(1, self.depth + 1)
        if not all(f"stage_{level}" in stages for level in levels):
            return {}
        matrix = [[stages[f"stage_{row}"]["risk"][level] for level in levels] for row in levels]
        return {"risk_matrix": matrix, "forgetting": forgetting(matrix) if self.depth > 1 else None}


class _Scored:
    """One seed's fitted method and its stages, each with a scorecard."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self.card = fitted, Scorecard()
        self.stages = {name: (Scorecard(), model) for name, model in fitted.stages().items()}

    def at(self, level: int) -> list[tuple["Scorecard", Hypothesis]]:
        try:
            hypothesis = self.fitted.at(level)
        except OutOfReach as limit:
            hypothesis = limit.best
        stages = [
            (card, stage.at(level) if isinstance(stage, ByLevel) else stage)
            for card, stage in self.stages.values()
        ]
        return [(self.card, hypothesis), *stages]


class Scorecard:
    """The scores of one model, as they come in level by level."""

    def __init__(self) -> None:
        self.examples: dict[int, int] = {}
        self.errors: dict[int, int] = {}
        self.position_accuracy: dict[int, float] = {}
        self.risk_by_kind: dict[str, dict[int, float]] = defaultdict(dict)
        self.exact: dict[int, bool] = {}
        self.length_control: float | None = None

    def test(self, level: int, outputs: Ints, batch: Batch) -> None:
        missed = mistakes(outputs, batch.targets)
        wrong = np.asarray(missed.any(axis=1))
        self.examples[level], self.errors[level] = len(batch), int(wrong.sum())
        scored = np.count_nonzero(batch.targets != PAD)
        self.position_accuracy[level] = float((scored - np.count_nonzero(missed)) / scored)
        if batch.kinds is not None:
            for kind in np.unique(batch.kinds).tolist():
                self.risk_by_kind[kind][level] = float(wrong[batch.kinds == kind].mean())

    def test_length(self, outputs: Ints, batch: Batch) -> None:
        self.length_control = float(wrong_examples(outputs, batch.targets).mean())

    def compare(self, level: int, hypothesis: Hypothesis, reference: Hypothesis | None) -> None:
        if not isinstance(reference, Automaton):
            return
        if isinstance(hypothesis, LazyAutomaton):
            with suppress(TooLarge):
                hypothesis = hypothesis.table()
        if isinstance(hypothesis, Automaton):
            self.exact[level] = equivalent(hypothesis, reference)

    def summary(self, depth: int, decay: float, threshold: float) -> dict[str, Any]:
        risk = {level: errors / self.examples[level] for level, errors in self.errors.items()}
        return {
            "dgr": degradation(risk, depth, decay),
            "reach": reach(risk, threshold),
            "length_control": self.length_control,
            "risk": risk,
            "exact": self.exact,
        }

    def details(self) -> dict[str, Any]:
        return {
            "counts": {"examples": self.examples, "errors": self.errors},
            "position_accuracy": self.position_accuracy,
            "risk_by_kind": dict(self.risk_by_kind),
        }
