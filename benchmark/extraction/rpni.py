"""An automaton straight from labelled data, by AALpy's RPNI."""

import numpy as np
from aalpy import MooreMachine, run_RPNI

from peanobench.automata.table import Automaton
from peanobench.core.data import PAD, Batch, Space, Word, word_lengths, wrong_examples
from peanobench.core.protocols import Outcome
from peanobench.extraction.tables import supported, table_of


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
    machine = run_RPNI(sorted(labels.items()), "moore", print_info=False)
    assert isinstance(machine, MooreMachine)
    automaton = supported(table_of(machine, len(space.symbols), per_position), data.inputs)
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
