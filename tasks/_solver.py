"""Reference solvers that work on one word's text, where samplers work on arrays of many."""

from collections.abc import Callable, Iterable

import numpy as np

from peanobench import PAD, Space, pad_words
from peanobench.data import Hypothesis, Ints


def solver(space: Space, solve: Callable[[str], Iterable[object]]) -> Hypothesis:
    """Make a hypothesis of `solve`, which gives the labels of a word as text, or its numerals."""
    indices = {label: index for index, label in enumerate(space.labels or ())}

    def answer(row: list[int]) -> list[int]:
        labels = map(str, solve("".join(space.symbols[each] for each in row if each != PAD)))
        return [indices[each] if space.labels else int(each) for each in labels]

    def hypothesis(words: Ints) -> Ints:
        answers = pad_words([answer(row) for row in words.tolist()])
        if space.form != "positions":
            return answers[:, 0] if space.form == "word" else answers
        missing = words.shape[1] + 1 - answers.shape[1]
        return np.pad(answers, [(0, 0), (0, missing)], constant_values=PAD)

    return hypothesis
