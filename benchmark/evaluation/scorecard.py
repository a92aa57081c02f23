"""The scores of one model, or of one solution, as they come in level by level."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from peanobench.automata.compare import equivalent
from peanobench.automata.lazy import LazyAutomaton, TooLarge
from peanobench.automata.table import Automaton
from peanobench.core.data import PAD, Batch, Ints, mistakes, wrong_examples
from peanobench.core.protocols import Hypothesis
from peanobench.metrics.degradation import degradation, reach


class Scorecard:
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

    def test_length(self, hypothesis: Hypothesis, batch: Batch) -> None:
        self.length_control = float(wrong_examples(hypothesis(batch.inputs), batch.targets).mean())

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
