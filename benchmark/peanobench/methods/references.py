"""Reference rows that train no network: guessing, and shortcuts. They are never ranked."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from peanobench import Batch, BatchedMethod, Learner, Run, Space, stream
from peanobench.data import Hypothesis, Ints, Levels, State, ranked_counts, word_lengths


class Chance(BatchedMethod):
    """Guesses. All labels are equally likely; of numerals, those up to the highest that it saw."""

    random_answers = True

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        return [cls._seen(run.data, run.learner) for run in runs]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        def guess(inputs: Ints) -> Ints:
            n, *size = inputs.shape
            sizes = {"word": [], "positions": [size[0] + 1], "seq2seq": state["slots"]}
            rng = stream("chance", state["seed"], int(np.nansum(inputs)), *inputs.shape)
            shape = [n, *sizes.get(learner.space.form, size)]
            return np.asarray(rng.integers(state["labels"], size=shape))

        return guess

    @staticmethod
    def _seen(data: Levels, learner: Learner) -> State:
        targets = Batch.join(data.values()).targets if data else np.zeros((0, 0), dtype=int)
        names = learner.space.labels
        labels = int(targets.max(initial=0)) + 1 if names is None else len(names)
        return {"seed": learner.seed, "labels": labels, "slots": list(targets.shape[1:])}


class Shortcut(BatchedMethod):
    """Answers with the commonest label of the training words that share one surface feature.

    A word with a feature that was never seen gets the commonest label of all.
    """

    @abstractmethod
    def feature(self, space: Space, inputs: Ints) -> Ints:
        """From words (n, T) to a row of numbers for each, (n, width)."""

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        return [run.method._table(run.learner.space, Batch.join(run.data.values())) for run in runs]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        table = dict(zip(map(tuple, state["cases"].tolist()), state["labels"], strict=True))

        def look_up(inputs: Ints) -> Ints:
            cases = map(tuple, self.feature(learner.space, inputs).tolist())
            return np.array([table.get(case, state["otherwise"]) for case in cases], dtype=int)

        return look_up

    def _table(self, space: Space, data: Batch) -> State:
        cases, case_of = np.unique(self.feature(space, data.inputs), axis=0, return_inverse=True)
        votes = np.zeros((len(cases), data.targets.max() + 1), dtype=int)
        np.add.at(votes, (case_of, data.targets), 1)
        otherwise = int(votes.sum(axis=0).argmax())
        return {"cases": cases, "labels": votes.argmax(axis=1).tolist(), "otherwise": otherwise}


class LengthParity(Shortcut):
    """Its feature is whether the word's length is odd."""

    def feature(self, space: Space, inputs: Ints) -> Ints:
        return word_lengths(inputs)[:, None] % 2


class SymbolCounts(Shortcut):
    """Its feature is, for each symbol, how many others are rarer in the word."""

    def feature(self, space: Space, inputs: Ints) -> Ints:
        return ranked_counts(space, inputs)
