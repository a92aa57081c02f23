"""Two kinds of balanced brackets, by nesting depth. The automaton doubles at each level."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from peanobench import PAD, Automaton, Batch, Space, Task, explore
from peanobench.data import Ints
from peanobench.tasks import _brackets as brackets
from peanobench.tasks._negatives import EDITS, Draw, Word, batch_of, edited, invalid

LAST_REFERENCE_LEVEL = 12


class Dyck2(Task):
    # Symbol 2 * kind opens a pair, and the next closes it.
    space = Space("word", symbols=("(", ")", "[", "]"), labels=("0", "1"))

    def sample(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        def shapes() -> Ints:
            depths = np.where(rng.random(n) < 0.5, level, rng.integers(1, level + 1, n))
            lengths = brackets.even_lengths(2 * depths, brackets.max_length(level) - 2, n, rng)
            return brackets.valid_walks(depths, lengths, rng)

        valid = partial(next, _valid_words(shapes, rng))
        edits = {edit: partial(edited, valid, edit, 4, rng) for edit in EDITS}
        negatives = invalid({**edits, **_wrong_kinds(valid, rng)}, _is_valid)
        rest = batch_of(valid, negatives, n - n // 2 - 1, n // 2)
        return Batch.join([brackets.empty_word(), rest])

    def sample_test(self, level: int, n: int, rng: np.random.Generator) -> Batch:
        return self.sample_long(level, level, n, rng)

    def sample_long(self, level: int, horizon: int, n: int, rng: np.random.Generator) -> Batch:
        def shapes() -> Ints:
            lengths = brackets.even_lengths(2 * horizon + 4, brackets.max_length(horizon), n, rng)
            return brackets.valid_walks(np.full(n, level), lengths, rng)

        valid = partial(next, _valid_words(shapes, rng))
        return batch_of(valid, invalid(_wrong_kinds(valid, rng), _is_valid), n - n // 2, n // 2)

    def reference(self, level: int) -> Automaton | None:
        def step(stack: tuple[int, ...], symbol: int) -> tuple[int, ...] | None:
            kind, closes = divmod(symbol, 2)
            if closes:
                return stack[:-1] if stack[-1:] == (kind,) else None
            return (*stack, kind) if len(stack) < level else None

        if level > LAST_REFERENCE_LEVEL:
            return None
        empty: tuple[int, ...] = ()
        return explore(empty, step, lambda stack: not stack, symbols=4)


def _valid_words(shapes: Callable[[], Ints], rng: np.random.Generator) -> Iterator[Word]:
    """Balanced words of one kind of bracket, with each pair given a kind at random."""
    while True:
        walks = shapes()
        for walk, kinds in zip(
            walks.tolist(), rng.integers(2, size=walks.shape).tolist(), strict=True
        ):
            word, stack = [], []
            for symbol, kind in zip(walk, kinds, strict=True):
                if symbol == brackets.OPEN:
                    stack.append(kind)
                    word.append(2 * kind)
                elif symbol != PAD:
                    word.append(2 * stack.pop() + 1)
            yield word


def _wrong_kinds(valid: Draw, rng: np.random.Generator) -> dict[str, Draw]:
    """Words that are balanced but for their kinds, which counting depth cannot tell from valid."""

    def mismatched() -> Word:
        word = valid()
        word[rng.integers(len(word))] ^= 2
        return word

    def crossed() -> Word:
        word = valid()
        one, other = rng.choice([place for place, symbol in enumerate(word) if symbol % 2], size=2)
        word[one], word[other] = word[other], word[one]
        return word

    return {"mismatch": mismatched, "crossed": crossed}


def _is_valid(word: Word) -> bool:
    stack: Word = []
    for symbol in word:
        if symbol % 2 == 0:
            stack.append(symbol)
        elif not stack or stack.pop() != symbol - 1:
            return False
    return not stack
