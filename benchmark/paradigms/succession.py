"""What the inductive methods on automata share, once each level has its model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from peanobench.automata.lazy import Machine
from peanobench.automata.table import Automaton
from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Hypothesis, Inducer, Outcome, State
from peanobench.paradigms.growth import Growth

AutomatonInducer = Inducer[Automaton, Machine]


@dataclass(frozen=True)
class InductiveSolution:
    """Without a successor, the base model of the nearest level is the best hypothesis there is."""

    networks: list[Hypothesis]
    automata: list[Automaton]
    growth: Growth | None
    stored: State

    def at(self, level: int | None) -> Hypothesis:
        if self.growth is not None:
            return self.growth if level is None else self.growth.at(level)
        models: Sequence[Hypothesis] = self.networks or self.automata
        return models[:level][-1]

    def stages(self) -> dict[str, Hypothesis]:
        made: dict[str, Sequence[Hypothesis]]
        made = {"base_model": self.networks, "automaton": self.automata}
        return {name: models[-1] for name, models in made.items() if models}

    def state(self) -> State:
        return self.stored


def induce(
    inducer: AutomatonInducer, space: Space, automata: list[Automaton], data: Levels, seed: int
) -> Outcome[State]:
    """The automata and their successor, as they are stored."""
    outcome = inducer.fit(space, automata, data, seed)
    return outcome.of(state_of(automata, None if outcome.value is None else outcome.value.state()))


def state_of(automata: list[Automaton], successor: State | None = None) -> State:
    return {"automata": [asdict(each) for each in automata], "successor": successor}


def load_solution(
    inducer: AutomatonInducer, space: Space, state: State, networks: list[Hypothesis]
) -> InductiveSolution:
    automata, growth = [Automaton(**fields) for fields in state["automata"]], None
    if state["successor"] is not None:
        growth = Growth(automata, inducer.load(space, state["successor"], automata))
    return InductiveSolution(networks, automata, growth, state)
