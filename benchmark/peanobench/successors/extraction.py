"""Getting an automaton with AALpy: out of a network by L*, or straight from data by RPNI."""

import logging
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from aalpy import SUL, MooreMachine, Oracle, run_Lstar
from aalpy.learning_algs.deterministic_passive.GsmRPNI import GsmRPNI

from peanobench import PAD, Batch, Outcome, Space, pad_words
from peanobench.automata import NOWHERE, Automaton, minimise, trim
from peanobench.data import (
    NO_ANSWER,
    REJECT,
    Hypothesis,
    Ints,
    Word,
    distinct_rows,
    mistakes,
    subset,
    word_lengths,
    wrong_examples,
)
from peanobench.limits import MAX_RPNI_STATES

__all__ = ["LStar", "learn_automaton"]

log = logging.getLogger(__name__)

SECONDS_BETWEEN_NOTICES = 10


class _OverBudget(Exception):
    pass


@dataclass(frozen=True)
class LStar:
    """Extracts an automaton from a network with L* (Angluin, 1987), as Weiss et al. (2018) did.

    It asks the network alone: the data lends inputs, and never labels. The budgets are not in
    seconds, so that a result can be repeated.

    Args:
        max_queries: The most words that it may ask the network about.
        max_states: The most states that the automaton may have.

    Example:
        A function stands in for the network, and accepts the words of even length:

        >>> space, data = Space("word", "a", "01"), Batch(pad_words([[], [0], [0, 0]]), [1, 0, 1])
        >>> outcome = LStar(100, 10).extract(space, lambda words: 1 - word_lengths(words) % 2, data)
        >>> outcome.value.transitions.tolist()
        [[1], [0]]
    """

    max_queries: int
    max_states: int

    def extract(self, space: Space, network: Hypothesis, data: Batch) -> Outcome[Automaton | None]:
        inputs = np.unique(data.inputs[distinct_rows(data)[0]], axis=0)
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
        if not labels_empty_word(data):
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
        self._told_at = time.monotonic()

    def query(self, word: Word) -> list[int]:
        if self.num_queries >= self.budget:
            raise _OverBudget(
                f"{self.budget:,} queries; raise it with method.extractor.max_queries"
            )
        if time.monotonic() - self._told_at >= SECONDS_BETWEEN_NOTICES:
            self._told_at = time.monotonic()
            log.info("still extracting: %d of at most %d queries", self.num_queries, self.budget)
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
            raise _OverBudget(f"{self.budget:,} states; raise it with method.extractor.max_states")
        automaton = table_of(hypothesis, len(self.alphabet), self.per_position)
        wrong = mistakes(automaton(self.inputs), self.answers)
        rows = np.flatnonzero(wrong.any(axis=1))
        self.fidelity = 1 - len(rows) / len(wrong)
        if len(rows) == 0:
            return None
        lengths = (wrong.argmax(axis=1) if self.per_position else word_lengths(self.inputs))[rows]
        return tuple(self.inputs[rows[lengths.argmin()], : lengths.min()].tolist())


class _Budget(list[Any]):
    """Stands in for RPNI's log, to count the states that it keeps. Its time is cubic in those."""

    states = 1

    def append(self, entry: Any) -> None:
        self.states += entry[0] == "promote"
        if self.states > MAX_RPNI_STATES:
            raise _OverBudget


def learn_automaton(space: Space, data: Batch) -> Outcome[Automaton]:
    """Learn an automaton from labelled words with RPNI.

    Where a word has two labels, RPNI gets the first, and the outcome says that it failed.

    Example:
        >>> data = Batch(pad_words([[], [0], [0, 0], [0, 0, 0]]), [1, 0, 1, 0])
        >>> learn_automaton(Space("word", "a", "01"), data).value.transitions.tolist()
        [[1], [0]]
    """
    per_position = space.form == "positions"
    labels: dict[Word, int] = {}
    own = subset(data, distinct_rows(data)[0])
    examples = zip(own.inputs.tolist(), word_lengths(own.inputs), own.targets.tolist(), strict=True)
    for word, length, target in examples:
        for end, label in enumerate(target[: length + 1]) if per_position else [(length, target)]:
            if label != PAD:
                labels.setdefault(tuple(word[:end]), label)
    # RPNI merges states in the order in which it meets them.
    rpni = GsmRPNI(sorted(labels.items()), "moore", print_info=False)
    rpni.log = _Budget()
    try:
        machine = rpni.run_rpni()
    except _OverBudget:
        silent = Automaton(np.zeros((1, len(space.symbols)), int), np.zeros(1, int), per_position)
        reason = f"RPNI ran past its budget of {MAX_RPNI_STATES} states, which is a fixed limit"
        return Outcome(silent, "base_model", reason, {"examples": len(data)})
    automaton = supported(table_of(machine, len(space.symbols), per_position), data.inputs)
    if () not in labels:
        automaton = with_simplest_start(automaton)
    errors = int(np.sum(wrong_examples(automaton(data.inputs), data.targets)))
    return Outcome(
        automaton,
        failed_stage="base_model" if errors else None,
        reason=f"{errors:,} of {len(data):,} training examples are wrong" if errors else None,
        report={
            "examples": len(data),
            "errors": errors,
            "states_before_trimming": len(machine.states),
            "states": len(automaton),
        },
    )


def table_of(machine: MooreMachine[int, int], symbols: int, per_position: bool) -> Automaton:
    """Convert one of AALpy's machines, in which an unlabelled state has the output None."""
    states = sorted(machine.states, key=lambda state: state is not machine.initial_state)
    numbers = {state.state_id: number for number, state in enumerate(states)}
    transitions = np.full((len(states), symbols), NOWHERE)
    for row, state in zip(transitions, states, strict=True):
        for symbol, target in state.transitions.items():
            row[symbol] = numbers[target.state_id]
    silent = NO_ANSWER if per_position else REJECT
    outputs = [silent if state.output is None else state.output for state in states]
    return Automaton(transitions, np.array(outputs), per_position)


def supported(automaton: Automaton, inputs: Ints) -> Automaton:
    """Keep only the transitions that accepted inputs use: beyond its data a model is arbitrary."""
    support = inputs if automaton.per_position else inputs[automaton(inputs) != REJECT]
    return minimise(trim(automaton, support))


def labels_empty_word(data: Batch) -> bool:
    if data.targets.ndim > 1:
        return bool((data.targets[:, 0] != PAD).any())
    return bool((word_lengths(data.inputs) == 0).any())


def with_simplest_start(automaton: Automaton) -> Automaton:
    """Give the start whichever output saves a state, for data that lacks the empty word."""
    if (automaton.transitions == 0).any():
        return automaton
    choices = sorted({REJECT, *automaton.outputs[1:].tolist()})
    tries = (replace(automaton, outputs=np.append(each, automaton.outputs[1:])) for each in choices)
    return min(map(minimise, tries), key=len)
