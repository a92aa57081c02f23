"""Extraction by AALpy's L*. It asks the network alone: the data lends inputs, never labels."""

from dataclasses import dataclass

import numpy as np
from aalpy import SUL, MooreMachine, Oracle, run_Lstar

from peanobench.automata.table import Automaton
from peanobench.core.data import (
    PAD,
    Ints,
    Space,
    Word,
    mistakes,
    pad_words,
    word_lengths,
    wrong_examples,
)
from peanobench.core.protocols import Hypothesis, Outcome
from peanobench.extraction.tables import supported, table_of, with_simplest_start


class _OverBudget(Exception):
    pass


@dataclass(frozen=True)
class LStar:
    """Budgets count queries and states, never seconds, so that a result can be repeated."""

    max_queries: int
    max_states: int

    def extract(
        self, space: Space, network: Hypothesis, inputs: Ints, free_start: bool = False
    ) -> Outcome[Automaton | None]:
        """`free_start` says that the network was never taught the empty word."""
        inputs = np.unique(inputs, axis=0)
        answers = network(inputs)
        per_position = space.form == "positions"
        if per_position:
            answers[:, 1:][inputs == PAD] = PAD
        system = _Queries(network, per_position, self.max_queries)
        oracle = _Agreement(
            list(range(len(space.symbols))), system, inputs, answers, self.max_states
        )
        try:
            machine = run_Lstar(
                oracle.alphabet,
                system,
                oracle,
                "moore",
                all_prefixes_in_obs_table=False,
                cache_and_non_det_check=False,
                print_level=0,
            )
        except _OverBudget as budget:
            reason = f"L* ran past its budget of {budget}"
            report = {"queries": system.num_queries, "fidelity": oracle.fidelity, "stopped": reason}
            return Outcome(None, "extraction", reason, report)
        assert isinstance(machine, MooreMachine)
        automaton = supported(table_of(machine, len(space.symbols), per_position), inputs)
        fidelity = float(1 - wrong_examples(automaton(inputs), answers).mean())
        if free_start:
            automaton = with_simplest_start(automaton)
        return Outcome(
            automaton,
            report={
                "queries": system.num_queries,
                "fidelity": fidelity,
                "stopped": "agrees with the network on every training input",
                "states_before_trimming": len(machine.states),
                "states": len(automaton),
            },
        )


class _Queries(SUL):
    """The network as AALpy's system under learning. Its first answer for a word stands."""

    def __init__(self, network: Hypothesis, per_position: bool, budget: int) -> None:
        super().__init__()
        self.network, self.per_position, self.budget = network, per_position, budget
        self._answers: dict[Word, int] = {}
        self._word: Word = ()

    def query(self, word: Word) -> list[int]:
        if self.num_queries >= self.budget:
            raise _OverBudget(f"{self.budget:,} queries")
        if word not in self._answers:
            prefixes = [word[:length] for length in range(len(word) + 1)]
            if self.per_position:
                outputs = self.network(pad_words([word]))[0]
            else:
                outputs = self.network(pad_words(prefixes))
            for prefix, output in zip(prefixes, outputs.tolist(), strict=True):
                self._answers.setdefault(prefix, output)
        return super().query(word)

    def pre(self) -> None:
        self._word = ()

    def step(self, letter: int | None) -> int:
        if letter is not None:
            self._word += (letter,)
        return self._answers[self._word]

    def post(self) -> None:
        pass


class _Agreement(Oracle):
    """Tests equivalence on the training inputs. Random walks would find the network's quirks."""

    def __init__(
        self, alphabet: list[int], system: _Queries, inputs: Ints, answers: Ints, budget: int
    ) -> None:
        super().__init__(alphabet, system)
        self.inputs, self.answers, self.budget = inputs, answers, budget
        self.per_position = system.per_position
        self.fidelity: float | None = None

    def find_cex(self, hypothesis: MooreMachine[int, int]) -> Word | None:  # type: ignore[override]
        """The shortest training input, or prefix of one, on which the two disagree."""
        if len(hypothesis.states) > self.budget:
            raise _OverBudget(f"{self.budget:,} states")
        automaton = table_of(hypothesis, len(self.alphabet), self.per_position)
        wrong = mistakes(automaton(self.inputs), self.answers)
        rows = np.flatnonzero(wrong.any(axis=1))
        self.fidelity = 1 - len(rows) / len(wrong)
        if len(rows) == 0:
            return None
        lengths = (wrong.argmax(axis=1) if self.per_position else word_lengths(self.inputs))[rows]
        return tuple(self.inputs[rows[lengths.argmin()], : lengths.min()].tolist())
