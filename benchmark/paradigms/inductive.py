"""The inductive paradigm on automata: a network a level, its automaton, and the step between."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from peanobench.core.data import Levels, Space
from peanobench.core.progress import progress
from peanobench.core.protocols import Learner, Outcome, Solution, State
from peanobench.extraction.lstar import LStar
from peanobench.extraction.tables import labels_empty_word
from peanobench.paradigms.levels import fit_each_level, over_levels
from peanobench.paradigms.succession import (
    AutomatonInducer,
    induce,
    load_solution,
    state_of,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inductive:
    learner: Learner
    extractor: LStar
    inducer: AutomatonInducer

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        networks = fit_each_level(self.learner, space, data)
        log.info("extracting automata and learning the successor")
        return {
            seed: self._induce(space, data[seed], networks[seed], seed)
            for seed in progress(data, "successors", "seed")
        }

    def load(self, space: Space, state: State) -> Solution:
        networks = [self.learner.load(space, weights) for weights in state["networks"]]
        return load_solution(self.inducer, space, state, networks)

    def _induce(
        self, space: Space, data: Levels, networks: dict[int, Outcome[State]], seed: int
    ) -> Outcome[Solution]:
        """Run the stages in order, up to the first that fails."""
        state: State = {
            "networks": [network.value for network in networks.values()],
            **state_of([]),
        }
        outcome = over_levels(networks)
        report = {"base_model": outcome.report}
        steps, curves = outcome.steps, outcome.curves

        if not outcome.failed_stage:
            extracted = {
                level: self.extractor.extract(
                    space,
                    self.learner.load(space, network.value),
                    data[level].inputs,
                    free_start=not labels_empty_word(data[level]),
                )
                for level, network in networks.items()
            }
            outcome = over_levels(extracted)
            report["extraction"] = outcome.report

        if not outcome.failed_stage:
            automata = [each.value for each in extracted.values() if each.value is not None]
            outcome = induced = induce(self.inducer, space, automata, data, seed)
            state |= induced.value
            report["successor"] = induced.report
            curves |= {f"successor/{name}": curve for name, curve in induced.curves.items()}

        solution = self.load(space, state)
        return Outcome(solution, outcome.failed_stage, outcome.reason, report, steps, curves)
