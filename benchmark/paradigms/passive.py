"""The inductive paradigm with no network: each level's automaton comes straight from its data."""

from collections.abc import Mapping
from dataclasses import dataclass

from peanobench.core.data import Levels, Space
from peanobench.core.progress import progress
from peanobench.core.protocols import Learner, Outcome, Solution, State
from peanobench.extraction.rpni import learn_automaton
from peanobench.paradigms.levels import over_levels
from peanobench.paradigms.succession import (
    AutomatonInducer,
    induce,
    load_solution,
    state_of,
)


@dataclass(frozen=True)
class Passive:
    """Every method is handed a `learner` of networks. This one has no use for it."""

    learner: Learner
    inducer: AutomatonInducer

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        return {seed: self._fit(space, data[seed], seed) for seed in progress(data, "RPNI", "seed")}

    def load(self, space: Space, state: State) -> Solution:
        return load_solution(self.inducer, space, state, networks=[])

    def _fit(self, space: Space, data: Levels, seed: int) -> Outcome[Solution]:
        learned = {level: learn_automaton(space, batch) for level, batch in data.items()}
        automata = [each.value for each in learned.values()]
        outcome = over_levels(learned)
        report = {"base_model": outcome.report}
        if outcome.failed_stage:
            state = state_of(automata)
        else:
            outcome = induced = induce(self.inducer, space, automata, data, seed)
            state, report["successor"] = induced.value, induced.report
        return Outcome(self.load(space, state), outcome.failed_stage, outcome.reason, report)
