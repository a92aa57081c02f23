"""Shortcuts: the commonest training label of the words that share one surface feature."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from peanobench.core.data import Batch, Ints, Levels, Space, word_lengths
from peanobench.core.protocols import Learner, Outcome, Solution, State
from peanobench.paradigms.erm import OneModel


@dataclass(frozen=True)
class Shortcut:
    """`feature` gives a row for each word. One that was never seen gets the commonest of all."""

    feature: Callable[[Space, Ints], Ints]
    learner: Learner

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        tables = {seed: self._table(space, Batch.join(data[seed].values())) for seed in data}
        return {seed: Outcome(self.load(space, table)) for seed, table in tables.items()}

    def load(self, space: Space, state: State) -> Solution:
        table = dict(zip(map(tuple, state["cases"].tolist()), state["labels"], strict=True))

        def look_up(inputs: Ints) -> Ints:
            cases = map(tuple, self.feature(space, inputs).tolist())
            return np.array([table.get(case, state["otherwise"]) for case in cases], dtype=int)

        return OneModel(look_up, state)

    def _table(self, space: Space, data: Batch) -> State:
        cases, case_of = np.unique(self.feature(space, data.inputs), axis=0, return_inverse=True)
        votes = np.zeros((len(cases), data.targets.max() + 1), dtype=int)
        np.add.at(votes, (case_of, data.targets), 1)
        otherwise = int(votes.sum(axis=0).argmax())
        return {"cases": cases, "labels": votes.argmax(axis=1).tolist(), "otherwise": otherwise}


def parity(space: Space, inputs: Ints) -> Ints:
    return word_lengths(inputs)[:, None] % 2


def ranked_counts(space: Space, inputs: Ints) -> Ints:
    """For each symbol, how many others are rarer. That tells which counts are equal or larger."""
    counts = np.column_stack([(inputs == each).sum(axis=1) for each in range(len(space.symbols))])
    return np.column_stack([(counts < each[:, None]).sum(axis=1) for each in counts.T])


length_parity, symbol_counts = partial(Shortcut, parity), partial(Shortcut, ranked_counts)
