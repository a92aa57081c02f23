"""The one evaluator, for every task and method."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import Automaton, LazyAutomaton, TooLarge
from peanobench.config.schema import EvalConfig, levels_to_test
from peanobench.contract import ContractError, check_independence, checked_answers, watching_numbers
from peanobench.data import (
    PAD,
    Batch,
    ByLevel,
    Hypothesis,
    Ints,
    Levels,
    Space,
    mistakes,
    wrong_examples,
)
from peanobench.errors import is_order_to_stop
from peanobench.evaluation.chance import constant_risk
from peanobench.evaluation.datasets import Datasets
from peanobench.evaluation.overlap import Repeats
from peanobench.method import OutOfReach
from peanobench.metrics import degradation, forgetting, reach, skill, stretch
from peanobench.slots import answers
from peanobench.utils import progress

log = logging.getLogger(__name__)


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
        task = self.datasets.task
        scored = {seed: _Scored(own, task.space) for seed, own in fitted.items()}
        seen_tests, repeats = dict[int, Batch](), Repeats(task.space, training)
        constant: dict[int, float] = {}
        levels = levels or levels_to_test(self.depth, self.horizon, self.config.unseen_levels)
        for level in progress(levels, "scoring", "level"):
            trained_on = level <= self.depth or any(level in sets for sets in training.values())
            batch, reference = self.datasets.test(level, trained_on), task.reference(level)
            constant[level], test = constant_risk(task.space, batch), _Test(batch)
            for each in scored.values():
                # A lifelong method's last stage is also its answer, and is run only once.
                outputs: dict[int, Ints] = {}
                for card, hypothesis in each.at(level):
                    if id(hypothesis) not in outputs:
                        outputs[id(hypothesis)] = each.answers(hypothesis, batch, level)
                    card.test(level, outputs[id(hypothesis)], test)
                    card.compare(level, hypothesis, reference)
            if trained_on:
                seen_tests[level] = batch
            else:
                repeats.count(level, batch)
        if (long := self.datasets.length_control(self.depth, self.horizon)) is not None:
            for each in scored.values():
                for card, hypothesis in each.at(self.depth):
                    card.test_length(each.answers(hypothesis, long, self.depth), long)
        if (reference := task.reference(self.config.exact_level)) is not None:
            for each in scored.values():
                for card, hypothesis in each.at(self.config.exact_level):
                    card.compare(self.config.exact_level, hypothesis, reference)
        return {
            seed: self._scores(each, constant, repeats.overlap(seed, seen_tests))
            | ({"unseen_overlap": shares} if (shares := repeats.shares[seed]) else {})
            for seed, each in scored.items()
        }

    def check(self, fitted: Mapping[int, Fitted]) -> None:
        """Refuse answers that depend on an example's neighbours, at the first unseen level.

        Call it after `score`, so that it uses up none of a model's random numbers.
        """
        space, level = self.datasets.task.space, self.depth + 1
        batch = self.datasets.test(level, trained_on=False)
        doubts = (
            check_hypothesis(space, hypothesis_at(own, level), batch) for own in fitted.values()
        )
        for doubt in dict.fromkeys(filter(None, doubts)):
            log.warning("warning: %s", doubt)

    def _scores(
        self, each: "_Scored", constant: dict[int, float], shares_seen: dict[int, float]
    ) -> dict[str, Any]:
        protocol = self.depth, self.config.decay, self.config.reach_threshold
        stages = {name: card.summary(*protocol) for name, (card, _) in each.stages.items()}
        summary = each.card.summary(*protocol)
        return {
            **summary,
            "skill": skill(summary["risk"], constant, self.depth),
            "stretch": stretch(summary["risk"], constant, self.depth),
            "constant_risk": constant,
            **each.card.details(self.depth),
            "overlap": shares_seen,
            "stages": stages,
            **self._lifelong(stages),
            **({"not_finite": sorted(each.not_finite)} if each.not_finite else {}),
        }

    def _lifelong(self, stages: Mapping[str, Any]) -> dict[str, Any]:
        """Give the risk by stage and level, if there was a stage for every training level."""
        levels = range(1, self.depth + 1)
        if not all(f"stage_{level}" in stages for level in levels):
            return {}
        matrix = [[stages[f"stage_{row}"]["risk"][level] for level in levels] for row in levels]
        return {"risk_matrix": matrix, "forgetting": forgetting(matrix) if self.depth > 1 else None}


def check_hypothesis(space: Space, hypothesis: Hypothesis, batch: Batch) -> str | None:
    """Refuse answers that depend on an example's neighbours. Returns a warning, if there is one."""
    try:
        return check_independence(partial(answers, space, hypothesis), batch, "the method")
    except Exception as error:
        if isinstance(error, ContractError) or is_order_to_stop(error):
            raise
        # The check must not cost a run its scores.
        return f"the method could not be checked on a small batch, as it raised {error!r}"


def hypothesis_at(fitted: ByLevel, level: int) -> Hypothesis:
    """Give that of `level`, or of the highest that a successor can reach."""
    try:
        return fitted.at(level)
    except OutOfReach as limit:
        return limit.best


class _Scored:
    """One seed's fitted method and its stages, each with a scorecard."""

    def __init__(self, fitted: Fitted, space: Space) -> None:
        self.fitted, self.space, self.card = fitted, space, Scorecard()
        # The levels at which a network's outputs were NaN or infinite.
        self.not_finite: set[int] = set()
        self.stages = {name: (Scorecard(), model) for name, model in fitted.stages().items()}

    def at(self, level: int) -> list[tuple["Scorecard", Hypothesis]]:
        hypothesis = hypothesis_at(self.fitted, level)
        stages = [
            (card, stage.at(level) if isinstance(stage, ByLevel) else stage)
            for card, stage in self.stages.values()
        ]
        return [(self.card, hypothesis), *stages]

    def answers(self, hypothesis: Hypothesis, batch: Batch, level: int) -> Ints:
        with watching_numbers() as numbers:
            outputs = answers(self.space, hypothesis, batch.inputs)
        if not numbers.finite:
            self.not_finite.add(level)
        return checked_answers(self.space, outputs, batch.targets)


class _Test:
    """A level's targets, with what all its scorecards need of them."""

    def __init__(self, batch: Batch) -> None:
        self.targets, self.scored = batch.targets, np.count_nonzero(batch.targets != PAD)
        kinds = [] if batch.kinds is None else np.unique(batch.kinds).tolist()
        self.by_kind = {kind: batch.kinds == kind for kind in kinds}


class Scorecard:
    """The scores of one model, as they come in level by level."""

    def __init__(self) -> None:
        self.examples: dict[int, int] = {}
        self.errors: dict[int, int] = {}
        self.position_accuracy: dict[int, float] = {}
        self.risk_by_kind: dict[str, dict[int, float]] = defaultdict(dict)
        self.exact: dict[int, bool] = {}
        self.length_control: float | None = None

    def test(self, level: int, outputs: Ints, test: _Test) -> None:
        missed, scored = mistakes(outputs, test.targets), test.scored
        wrong = np.asarray(missed.any(axis=1))
        self.examples[level], self.errors[level] = len(wrong), int(wrong.sum())
        self.position_accuracy[level] = float((scored - np.count_nonzero(missed)) / scored)
        for kind, is_of_kind in test.by_kind.items():
            self.risk_by_kind[kind][level] = float(wrong[is_of_kind].mean())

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

    def details(self, depth: int) -> dict[str, Any]:
        missed = {level: 1 - share for level, share in self.position_accuracy.items()}
        return {
            "token_accuracy": 1 - degradation(missed, depth),
            "counts": {"examples": self.examples, "errors": self.errors},
            "position_accuracy": self.position_accuracy,
            "risk_by_kind": dict(self.risk_by_kind),
        }
