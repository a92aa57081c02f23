"""The inductive paradigm on automata: a network a level, its automaton, and the step between."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from peanobench.automata.table import Automaton
from peanobench.core.data import Levels, Space
from peanobench.core.progress import progress
from peanobench.core.protocols import Hypothesis, Inducer, Learner, Lesson, Outcome, Solution, State
from peanobench.extraction.lstar import LStar
from peanobench.paradigms.growth import Growth

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inductive:
    learner: Learner
    extractor: LStar
    inducer: Inducer[Automaton]

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        lessons = [
            Lesson(seed, {level: batch}) for seed in data for level, batch in data[seed].items()
        ]
        trained = iter(self.learner.fit(space, lessons))
        networks = {seed: {level: next(trained) for level in data[seed]} for seed in data}
        log.info("extracting automata and learning the successor")
        return {
            seed: self._induce(space, data[seed], networks[seed], seed)
            for seed in progress(data, "successors", "seed")
        }

    def load(self, space: Space, state: State) -> Solution:
        networks = [self.learner.load(space, weights) for weights in state["networks"]]
        automata = [Automaton(**fields) for fields in state["automata"]]
        growth = None
        if state["successor"] is not None:
            growth = Growth(automata, self.inducer.load(space, state["successor"]))
        return InductiveSolution(networks, automata, growth, state)

    def _induce(
        self, space: Space, data: Levels, networks: dict[int, Outcome[State]], seed: int
    ) -> Outcome[Solution]:
        """Run the stages in order, up to the first that fails."""
        state: State = {
            "networks": [network.value for network in networks.values()],
            "automata": [],
            "successor": None,
        }
        outcome = _over_levels(networks)
        report = {"base_model": outcome.report}
        steps, curves = outcome.steps, outcome.curves

        if not outcome.failed_stage:
            extracted = {
                level: self.extractor.extract(
                    space, self.learner.load(space, network.value), data[level].inputs
                )
                for level, network in networks.items()
            }
            outcome = _over_levels(extracted)
            report["extraction"] = outcome.report

        if not outcome.failed_stage:
            automata = [each.value for each in extracted.values() if each.value is not None]
            state["automata"] = [asdict(automaton) for automaton in automata]
            outcome = induced = self.inducer.fit(space, automata, data, seed)
            report["successor"] = induced.report
            curves |= {f"successor/{name}": curve for name, curve in induced.curves.items()}
            if induced.value is not None:
                state["successor"] = induced.value.state()

        solution = self.load(space, state)
        return Outcome(solution, outcome.failed_stage, outcome.reason, report, steps, curves)


@dataclass(frozen=True)
class InductiveSolution:
    """Without a successor, the network of the nearest level is the best hypothesis there is."""

    networks: list[Hypothesis]
    automata: list[Automaton]
    growth: Growth | None
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        if self.growth is not None:
            return self.growth if level is None else self.growth.at(level)
        return self.networks[:level][-1]

    def stages(self) -> dict[str, Hypothesis]:
        stages = {"base_model": self.networks[-1]}
        if self.automata:
            stages["automaton"] = self.automata[-1]
        return stages

    def state(self) -> State:
        return self.stored


def _over_levels(outcomes: Mapping[int, Outcome[object]]) -> Outcome[object]:
    """The outcomes of one stage at every level, as one. The lowest failure speaks for it."""
    failed = [(level, each) for level, each in outcomes.items() if each.failed_stage]
    return Outcome(
        None,
        failed_stage=failed[0][1].failed_stage if failed else None,
        reason=f"level {failed[0][0]}: {failed[0][1].reason}" if failed else None,
        report={str(level): each.report for level, each in outcomes.items()},
        steps=sum(each.steps for each in outcomes.values()),
        curves={
            f"level_{level}/{name}": curve
            for level, each in outcomes.items()
            for name, curve in each.curves.items()
        },
    )
