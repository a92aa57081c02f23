"""Families of tasks that are not built in, to measure the program learner on.

`DESIGN` was in view while the learner was written. `HELD_OUT` shaped nothing in it.
`BEYOND` has families that no program can express, or whose step is not constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from string import ascii_lowercase

import numpy as np

from peanobench import Batch, Space, Task, pad_words

DIGITS, TWO, THREE = "0123456789", ("()", "[]"), ("()", "[]", "{}")
Rng = np.random.Generator
Draw = Callable[[int, Rng], str]


@dataclass
class Family(Task):
    """`draw(level, rng)` gives an input, and `answer(input, level)` its labels."""

    space: Space
    draw: Draw
    answer: Callable[[str, int], str | int | Sequence[int]]

    def sample(self, level: int, n: int, rng: Rng) -> Batch:
        texts, names = [self.draw(level, rng) for _ in range(n)], self.space.labels or ()
        words = pad_words([list(map(self.space.symbols.index, each)) for each in texts])
        answers = [self.answer(each, level) for each in texts]
        indices = [list(map(names.index, a)) if isinstance(a, str) else a for a in answers]
        if self.space.form == "word":
            return Batch(words, np.array(indices, dtype=int).reshape(n))
        return Batch(words, pad_words([np.array(each, dtype=int) for each in indices]))


def _text(symbols: str, length: int, rng: Rng) -> str:
    return "".join(symbols[each] for each in rng.integers(len(symbols), size=length))


def _growing(symbols: str, rate: int = 4) -> Draw:
    return lambda m, rng: _text(symbols, int(rng.integers(1, rate * m + 5)), rng)


def _numbers(digits: str, sign: str, order: bool = False) -> Draw:
    def draw(m: int, rng: Rng) -> str:
        both = [_text(digits, m, rng), _text(digits, m, rng)]
        return sign.join(sorted(both, reverse=True) if order else both)

    return draw


def _near(valid: Draw, symbols: str) -> Draw:
    """Half are valid words, and half have had one or two symbols put in, dropped or changed."""

    def draw(m: int, rng: Rng) -> str:
        word = valid(m, rng)
        for _ in range(rng.choice([0, 0, 1, 2])):
            place, kind = int(rng.integers(len(word) + 1)), int(rng.integers(3))
            word = word[:place] + _text(symbols, min(kind, 1), rng) + word[place + (kind < 2) :]
        return word

    return draw


def _nested(pairs: Sequence[str]) -> Draw:
    def draw(m: int, rng: Rng) -> str:
        word = ""
        for _ in range(m):
            outer, beside = (pairs[each] for each in rng.integers(len(pairs), size=2))
            word = outer[0] + word + outer[1]
            word = [word, word + beside, beside + word][rng.integers(3)]
        return word

    return draw


def _balanced(word: str, pairs: Sequence[str]) -> bool:
    while any(pair in word for pair in pairs):
        for pair in pairs:
            word = word.replace(pair, "")
    return not word


def _blocks(*rates: int) -> Family:
    """The words a^(rn) b^(sn) ..., for the rates r, s, ..."""
    letters = ascii_lowercase[: len(rates)]

    def word(n: int) -> str:
        return "".join(letter * rate * n for letter, rate in zip(letters, rates, strict=True))

    draw = _near(lambda m, rng: word(int(rng.integers(1, 2 * m + 1))), letters)
    return _words(letters, lambda w, m: w != "" and w == word(len(w) // sum(rates)), draw)


def _shuffled(m: int, rng: Rng) -> str:
    parts = [list(_nested([pair])(m, rng)) for pair in TWO]
    turns = rng.permutation([0] * len(parts[0]) + [1] * len(parts[1]))
    return "".join(parts[each].pop(0) for each in turns)


def _each_balanced(word: str, _: int) -> bool:
    return all(_balanced("".join(filter(pair.count, word)), [pair]) for pair in TWO)


def _mirrored(m: int, rng: Rng) -> str:
    half = _text("ab", int(rng.integers(2 * m + 1)), rng)
    return f"{half}#{half[::-1]}"


def _heights(word: str) -> list[int]:
    return list(accumulate(word, lambda h, s: max(h + (s == "(") - (s == ")"), 0), initial=0))


def _counts(word: str) -> list[int]:
    return list(accumulate(map("a".__eq__, word), initial=0))


def _turned(word: str, places: int) -> str:
    return word[places % len(word) :] + word[: places % len(word)]


def _outside(word: str, _: int) -> str:
    pairs = zip(word, _heights(word), strict=False)
    return "".join(symbol for symbol, height in pairs if symbol.isalpha() and not height)


def _difference(word: str, m: int) -> str:
    return str(int(word[:m]) - int(word[m + 1 :]))


def _sums(word: str, modulus: int) -> list[int]:
    return [each % modulus for each in accumulate(map(int, word), initial=0)]


def _shifted(word: str, m: int) -> str:
    return word.translate(str.maketrans("abcde", _turned("abcde", m)))


def _interleaved(word: str, _: int) -> str:
    return "".join(map("".join, zip(*word.split(","), strict=True)))


def _pairs_swapped(word: str, _: int) -> str:
    return "".join(word[first : first + 2][::-1] for first in range(0, len(word), 2))


def _digits(m: int, rng: Rng) -> str:
    return _text(DIGITS, m, rng)


def _many_nines(m: int, rng: Rng) -> str:
    return _text(f"{DIGITS}999", m + 1, rng)


def _words(symbols: str, accepts: Callable[[str, int], bool], draw: Draw | None = None) -> Family:
    return Family(Space("word", tuple(symbols), ("0", "1")), draw or _growing(symbols), accepts)


def _maps(symbols: str, answer: Callable[[str, int], str], draw: Draw | None = None) -> Family:
    """Its labels are its letters and digits."""
    space = Space("seq2seq", tuple(symbols), tuple(filter(str.isalnum, symbols)))
    return Family(space, draw or _growing(symbols), answer)


def _numerals(symbols: str, answer: Callable[[str, int], Sequence[int]], rate: int = 4) -> Family:
    return Family(Space("positions", tuple(symbols), None), _growing(symbols, rate), answer)


DESIGN = {
    "subtract": _maps(f"{DIGITS}-", _difference, _numbers(DIGITS, "-", order=True)),
    "times 7": _maps(DIGITS, lambda w, m: str(7 * int(w)), _digits),
    "prefix sums": _maps(DIGITS, lambda w, m: "".join(map(str, _sums(w, 10)[1:]))),
    "rotate by one": _maps("abcdefgh", lambda w, m: _turned(w, 1)),
    "outside brackets": _maps("ab()", _outside),
    "reverse 26 letters": _maps(ascii_lowercase, lambda w, m: w[::-1]),
    "three brackets": _words(
        "()[]{}", lambda w, m: _balanced(w, THREE), _near(_nested(THREE), "()[]{}")
    ),
    "a^n b^2n": _blocks(1, 2),
    "mirror": _words(
        "ab#", lambda w, m: w.count("#") == 1 and w == w[::-1], _near(_mirrored, "ab#")
    ),
    "no aaa": _words("ab", lambda w, m: "aaa" not in w),
    "rotate by 3m": _maps("ab", lambda w, m: _turned(w, 3 * m)),
    "each letter m times": _maps("abc", lambda w, m: "".join(s * m for s in w)),
    "drop m letters": _maps("abc", lambda w, m: w[m:]),
    "every m-th letter": _maps("ab", lambda w, m: w[::m]),
    "at least m of a": _words("ab", lambda w, m: w.count("a") >= m),
    "count up to m": _numerals("ab", lambda w, m: [min(n, m) for n in _counts(w)]),
    "count modulo 2m + 1": _numerals("ab", lambda w, m: [n % (2 * m + 1) for n in _counts(w)], 8),
    "shift letters by m": _maps("abcde", _shifted),
}
HELD_OUT = {
    "add one": _maps(DIGITS, lambda w, m: str(int(w) + 1), _many_nines),
    "divide by 3": _maps(DIGITS, lambda w, m: str(int(w) // 3).zfill(m), _digits),
    "the larger number": _maps("012,", lambda w, m: max(w.split(",")), _numbers("012", ",")),
    "interleave": _maps("abc,", _interleaved, _numbers("abc", ",")),
    "squeeze runs": _maps("abc", lambda w, m: "".join(s for s, _ in groupby(w))),
    "word and mirror": _maps("abc", lambda w, m: w + w[::-1]),
    "swap pairs": _maps("abc", _pairs_swapped),
    "nesting depth": _numerals("()x", lambda w, m: _heights(w)),
    "more a than b": _words("ab", lambda w, m: w.count("a") > w.count("b")),
    "a^2n b^n": _blocks(2, 1),
    "multiple of 7": _words("01", lambda w, m: int(w, 2) % 7 == 0),
    "rotate right by 2m": _maps("abc", lambda w, m: _turned(w, -2 * m)),
    "first m + 1 letters": _maps("abc", lambda w, m: w[: m + 1]),
    "mirror m + 1 times": _maps("ab", lambda w, m: w[::-1] * (m + 1), _growing("ab", 1)),
    "append m of a": _maps("ab", lambda w, m: w + "a" * m),
    "m-th letter from the end": _words("ab", lambda w, m: w[::-1][m - 1 : m] == "a"),
    "length divides by m + 1": _words("ab", lambda w, m: len(w) % (m + 1) == 0),
    "no run above m": _words("ab", lambda w, m: "a" * (m + 1) not in w),
    "sum modulo m + 2": _numerals("012", lambda w, m: _sums(w, m + 2)),
    "count times m": _numerals("ab", lambda w, m: [m * n for n in _counts(w)]),
}
BEYOND = {
    "a^n b^n c^n": _blocks(1, 1, 1),
    "shuffled brackets": _words("()[]", _each_balanced, _near(_shuffled, "()[]")),
    "rotate by m * m": _maps("ab", lambda w, m: _turned(w, m * m), _growing("ab", 6)),
    "rotate by 1, 2, 3, 5": _maps("ab", lambda w, m: _turned(w, m + (m > 3))),
    "rotate by at most 10": _maps("ab", lambda w, m: _turned(w, min(m, 10))),
}
