# streak.py
import numpy as np

from peanobench import Batch, Space, Task, pad_words

WIN, LOSS = 0, 1


class Streak(Task):
    # A label after every prefix. With labels=None, the labels are the numbers 0, 1, 2, ...
    space = Space("positions", symbols=("w", "l"), labels=None)

    def sample(self, level, n, rng):
        words, labels = [], []
        for _ in range(n):
            streaks = rng.permutation([level, *rng.integers(level + 1, size=4)])
            # The 0 in front is the label of the empty prefix. Every later one is a loss.
            counts = np.concatenate([np.arange(streak + 1) for streak in streaks])
            words.append(np.where(counts[1:] > 0, WIN, LOSS))
            labels.append(counts)
        return Batch(pad_words(words), pad_words(labels))
