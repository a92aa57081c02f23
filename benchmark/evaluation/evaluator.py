"""The one evaluator, for every task and method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from peanobench.core.data import Batch, Ints, Levels
from peanobench.core.progress import progress
from peanobench.core.protocols import ByLevel, Hypothesis, OutOfReach, Solution, stage_after
from peanobench.evaluation.datasets import Datasets, overlap
from peanobench.evaluation.levels import levels_to_test
from peanobench.evaluation.scorecard import Scorecard
from peanobench.metrics.forgetting import forgetting


@dataclass(frozen=True)
class Evaluator:
    """Besides the tested levels, an automaton is compared with the reference at `exact_level`."""

    datasets: Datasets
    depth: int
    horizon: int
    decay: float
    reach_threshold: float
    exact_level: int

    def score(
        self,
        solutions: Mapping[int, Solution],
        training: Mapping[int, Levels],
        levels: Sequence[int] = (),
    ) -> dict[int, dict[str, Any]]:
        """The scores of each seed. Seeds go together so that a test set is drawn only once."""
        entrants = {seed: _Entrant(solution) for seed, solution in solutions.items()}
        task = self.datasets.task
        seen_tests: dict[int, Batch] = {}
        levels = levels or levels_to_test(self.depth, self.horizon)
        for level in progress(levels, "scoring", "level"):
            trained_on = level <= self.depth or any(level in sets for sets in training.values())
            batch, reference = self.datasets.test(level, trained_on), task.reference(level)
            for entrant in entrants.values():
                # The last stage of a life is also its solution.
                outputs: dict[int, Ints] = {}
                for card, hypothesis in entrant.at(level):
                    if id(hypothesis) not in outputs:
                        outputs[id(hypothesis)] = hypothesis(batch.inputs)
                    card.test(level, outputs[id(hypothesis)], batch)
                    card.compare(level, hypothesis, reference)
            if trained_on:
                seen_tests[level] = batch
        if (long := self.datasets.length_control(self.depth, self.horizon)) is not None:
            for entrant in entrants.values():
                for card, hypothesis in entrant.at(self.depth):
                    card.test_length(hypothesis, long)
        if (reference := task.reference(self.exact_level)) is not None:
            for entrant in entrants.values():
                for card, hypothesis in entrant.at(self.exact_level):
                    card.compare(self.exact_level, hypothesis, reference)
        return {
            seed: self._scores(entrant, overlap(task.space, seen_tests, training[seed]))
            for seed, entrant in entrants.items()
        }

    def _scores(self, entrant: "_Entrant", shares_seen: dict[int, float]) -> dict[str, Any]:
        protocol = self.depth, self.decay, self.reach_threshold
        stages = {name: card.summary(*protocol) for name, (card, _) in entrant.stages.items()}
        return {
            **entrant.card.summary(*protocol),
            **entrant.card.details(),
            "overlap": shares_seen,
            "stages": stages,
            **self._lifelong(stages),
        }

    def _lifelong(self, stages: Mapping[str, Any]) -> dict[str, Any]:
        """Where there was a stage for every training level: risk by stage and level."""
        levels = range(1, self.depth + 1)
        if not all(stage_after(level) in stages for level in levels):
            return {}
        matrix = [[stages[stage_after(row)]["risk"][level] for level in levels] for row in levels]
        return {"risk_matrix": matrix, "forgetting": forgetting(matrix) if self.depth > 1 else None}


class _Entrant:
    """One solution and its stages, each with a scorecard."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.card = solution, Scorecard()
        self.stages = {name: (Scorecard(), model) for name, model in solution.stages().items()}

    def at(self, level: int) -> list[tuple[Scorecard, Hypothesis]]:
        try:
            hypothesis = self.solution.at(level)
        except OutOfReach as limit:
            hypothesis = limit.best
        stages = [
            (card, stage.at(level) if isinstance(stage, ByLevel) else stage)
            for card, stage in self.stages.values()
        ]
        return [(self.card, hypothesis), *stages]
