"""The inductive paradigm with no network."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from peanobench import Learner, Outcome, Run, progress
from peanobench.data import Levels, State
from peanobench.methods import OnAutomata
from peanobench.successors.extraction import learn_automaton


@dataclass(kw_only=True)
class InductiveRpni(OnAutomata):
    """Learns each level's automaton straight from its data, and then the step between them.

    The automata come from RPNI (Oncina and Garcia, 1992), which merges the states of the tree of
    all training words for as long as no two labels conflict.
    """

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        return [run.method._fit(run.data, run.learner) for run in progress(runs, "RPNI", "seed")]

    def _fit(self, data: Levels, learner: Learner) -> State:
        learned = {level: learn_automaton(learner.space, batch) for level, batch in data.items()}
        automata = [each.value for each in learned.values()]
        learner.report_outcome(base := Outcome.over_levels(learned), "base_model")
        if base.failed_stage:
            return {"automata": list(map(asdict, automata)), "successor": None}
        return self.induce(automata, data, learner)
