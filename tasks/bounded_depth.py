"""A changing rule: balanced brackets, nested at most m deep. A deeper word is a negative."""

import numpy as np

from peanobench import Automaton, Batch, Task
from peanobench.data import Ints
from peanobench.tasks import _brackets as brackets


class BoundedDepth(Task):
    """Half the words are valid, a third are too deep, and a sixth are not balanced."""

    space = brackets.SPACE
    last_level = 1000

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return Batch.join([brackets.empty_word(), self.sample_test(level, n - 1, rng)])

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        def balanced(depths: Ints, longest: int | Ints) -> Ints:
            lengths = brackets.even_lengths(2 * depths, longest, len(depths), rng)
            return brackets.valid_walks(depths, lengths, rng)

        def valid(longest: Ints) -> Ints:
            lower = rng.integers(1, level + 1, len(longest))
            return balanced(np.where(rng.random(len(longest)) < 0.75, level, lower), longest)

        cap, each = 2 * level + 8, n // 24
        # Most are one too deep, and so are valid at the next level.
        depths = np.minimum(level + rng.geometric(0.9, n // 2 - 4 * each), cap // 2)
        return Batch.join(
            [
                brackets.labelled(valid(np.full(n - n // 2, cap)), brackets.VALID),
                brackets.labelled(balanced(depths, cap), "too deep"),
                brackets.corrupted(valid, cap, [each] * 4, rng),
            ]
        )

    def reference(self, level: int) -> Automaton:
        return brackets.chain(level)
