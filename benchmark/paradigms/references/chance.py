"""Guessing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from peanobench.core.data import Batch, Ints, Levels, Space
from peanobench.core.protocols import Learner, Outcome, Solution, State
from peanobench.core.randomness import stream
from peanobench.paradigms.erm import OneModel


@dataclass(frozen=True)
class Chance:
    """All labels are equally likely; of the numerals, those up to the highest that it has seen."""

    learner: Learner

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]:
        return {seed: Outcome(self.load(space, _seen(space, data[seed], seed))) for seed in data}

    def load(self, space: Space, state: State) -> Solution:
        def guess(inputs: Ints) -> Ints:
            n, *size = inputs.shape
            sizes = {"word": [], "positions": [size[0] + 1], "seq2seq": state["slots"]}
            rng = stream("chance", state["seed"], int(inputs.sum()), *inputs.shape)
            return np.asarray(rng.integers(state["labels"], size=[n, *sizes.get(space.form, size)]))

        return OneModel(guess, state)


def _seen(space: Space, data: Levels, seed: int) -> State:
    targets = Batch.join(data.values()).targets if data else np.zeros((0, 0), dtype=int)
    labels = int(targets.max(initial=0)) + 1 if space.labels is None else len(space.labels)
    return {"seed": seed, "labels": labels, "slots": list(targets.shape[1:])}
