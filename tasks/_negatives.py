"""Making invalid words out of valid ones, for a language whose words can be checked."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import cycle, islice

import numpy as np

from peanobench import Batch, pad_words
from peanobench.tasks._brackets import VALID

Word = list[int]
Draw = Callable[[], Word]

EDITS = ("delete", "insert", "replace", "swap")


def batch_of(valid: Draw, kinds: Mapping[str, Draw], positives: int, negatives: int) -> Batch:
    """Valid words, and the `kinds` of negatives in equal shares."""
    names = [VALID] * positives + list(islice(cycle(kinds), negatives))
    words = [kinds.get(name, valid)() for name in names]
    return Batch(pad_words(words), (np.array(names) == VALID).astype(int), np.array(names))


def invalid(kinds: Mapping[str, Draw], is_valid: Callable[[Word], bool]) -> dict[str, Draw]:
    """Each draw, repeated until its word is valid at no level."""

    def repeated(draw: Draw) -> Word:
        while is_valid(word := draw()):
            pass
        return word

    return {name: partial(repeated, draw) for name, draw in kinds.items()}


def edited(valid: Draw, edit: str, symbols: int, rng: np.random.Generator) -> Word:
    """A valid word, which must not be empty, after one of `EDITS` at a random place."""
    word = valid()
    place, other = rng.integers(len(word), size=2)
    if edit == "delete":
        del word[place]
    elif edit == "insert":
        word.insert(rng.integers(len(word) + 1), int(rng.integers(symbols)))
    elif edit == "replace":
        word[place] = int(rng.integers(symbols))
    else:
        word[place], word[other] = word[other], word[place]
    return word
