"""An automaton straight from labelled data, by AALpy's RPNI."""

from typing import Any

import numpy as np
from aalpy.learning_algs.deterministic_passive.GsmRPNI import GsmRPNI

from peanobench.automata.table import Automaton
from peanobench.core.data import PAD, Batch, Space, Word, word_lengths, wrong_examples
from peanobench.core.limits import MAX_RPNI_STATES
from peanobench.core.protocols import Outcome
from peanobench.extraction.tables import supported, table_of, with_simplest_start


class _OverBudget(Exception):
    pass


class _Budget(list[Any]):
    """In place of RPNI's log, which notes each state that it keeps. Time is cubic in those."""

    states = 1

    def append(self, entry: Any) -> None:
        self.states += entry[0] == "promote"
        if self.states > MAX_RPNI_STATES:
            raise _OverBudget


def learn_automaton(space: Space, data: Batch) -> Outcome[Automaton]:
    """Where a word has two labels, RPNI gets the first, and the outcome says that it failed."""
    per_position = space.form == "positions"
    labels: dict[Word, int] = {}
    examples = zip(
        data.inputs.tolist(), word_lengths(data.inputs), data.targets.tolist(), strict=True
    )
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
        reason = f"RPNI ran past its budget of {MAX_RPNI_STATES} states"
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
