"""Progressions made up one by one, each to strain a different part of a successor."""

from collections.abc import Callable
from string import ascii_lowercase
from typing import Any

from progressions.builders import UP, UP_DOWN, Pair, counter, each_n, each_pair, finite
from progressions.progression import Progression


def _run(output: Callable[[int, int], int], stop: bool) -> Progression:
    """The length of the last run of "a". A run past the level is the end, or lasts for ever."""

    def step(n: int, symbol: str, m: int) -> int | None:
        if n >= m and not stop:
            return n
        return 0 if symbol == "b" else n + 1 if n < m else None

    return Progression("ab", 0, step, output)


def _pair(
    symbols: str, fit: Callable[[int, int, int], Pair | None], output: Callable[..., int]
) -> Progression:
    """Two counters: "(" and ")" move one, "[" and "]" the other."""

    def step(counts: Pair, symbol: str, m: int) -> Pair | None:
        i = counts[0] + (symbol == "(") - (symbol == ")")
        j = counts[1] + (symbol == "[") - (symbol == "]")
        return fit(i, j, m) if min(i, j) >= 0 else None

    return Progression(symbols, (0, 0), step, lambda counts, m: output(*counts, m))


def _stack(pairs: str) -> Progression:
    def step(pile: str, symbol: str, m: int) -> str | None:
        if (place := pairs.index(symbol)) % 2:
            return pile[:-1] if pile.endswith(pairs[place - 1]) else None
        return pile + symbol if len(pile) < m else None

    return Progression(pairs, "", step, lambda pile, m: not pile)


def _marked(finish: Callable[[str], str]) -> Progression:
    """A word of up to m letters, "#", and then what `finish` makes of the word."""

    def step(text: str, symbol: str, m: int) -> str | None:
        if text.startswith("#"):
            return "#" + text[2:] if text[1:2] == symbol else None
        if symbol == "#":
            return "#" + finish(text)
        return text + symbol if len(text) < m else None

    return Progression("ab#", "", step, lambda text, m: text == "#")


def _queue(text: str, symbol: str, m: int) -> str | None:
    if symbol.isupper():
        return text[1:] if text.startswith(symbol.lower()) else None
    return text + symbol if len(text) < m else None


def _parity(state: Any, symbol: str, m: int) -> Any:
    depth = state[0] + (symbol == "(") - (symbol == ")")
    return (depth, state[1] ^ (symbol in "x(")) if 0 <= depth <= m else None


def _walk(place: complex, symbol: str, m: int) -> complex | None:
    place += {"n": 1j, "s": -1j, "e": 1, "w": -1}[symbol]
    return place if abs(place.real) + abs(place.imag) <= m else None


def _deepest(state: Pair, symbol: str, m: int) -> Pair | None:
    depth = state[0] + UP_DOWN[symbol]
    return (depth, max(depth, state[1])) if 0 <= depth <= m else None


def _expression(state: tuple[int, bool], symbol: str, m: int) -> tuple[int, bool] | None:
    """Sums of "x", in brackets. The flag says whether a term comes next."""
    depth = state[0] + UP_DOWN.get(symbol, 0)
    return (depth, symbol in "(+") if state[1] == (symbol in "(x") and 0 <= depth <= m else None


FAMILIES = {
    "dyck1": _stack("()"),
    "dyck2": _stack("()[]"),
    "dyck3": _stack("()[]{}"),
    "counting": counter(UP, lambda n, m: n, counts=True),
    "anbn": each_n("ab", lambda n: "a" * n + "b" * n),
    "modulo": counter(UP, fit=lambda n, m: n % (m + 1)),
    "shuffle2": _pair(
        "()[]", lambda i, j, m: (i, j) if i + j <= m else None, lambda i, j, m: i == j == 0
    ),
    "dyck1 with 26 fillers": counter(UP_DOWN | dict.fromkeys(ascii_lowercase, 0)),
    "dyck1, four deeper a level": counter(UP_DOWN, fit=lambda n, m: n if 0 <= n <= 4 * m else None),
    "dyck1 and a parity": Progression("()x", (0, False), _parity, lambda s, m: s == (0, False)),
    "not dyck1": Progression(
        "()",
        0,
        lambda n, s, m: n + UP_DOWN[s] if n >= 0 and n + UP_DOWN[s] <= m else -1,
        lambda n, m: n != 0,
    ),
    "up one, down two": counter({"a": 1, "b": -2}),
    "up one or two": counter({"a": 1, "b": 2, "c": -1}),
    "equal counts": counter(UP_DOWN, fit=lambda n, m: n if abs(n) <= m else None),
    "depth a multiple of 3": counter(UP_DOWN, lambda n, m: n % 3 == 0),
    "at most m": counter(UP, lambda n, m: True),
    "exactly m": counter(UP, lambda n, m: n == m),
    "at least m": counter(UP, lambda n, m: n == m, lambda n, m: min(n, m)),
    "from m to 2m": counter(UP, lambda n, m: n >= m, lambda n, m: n if n <= 2 * m else None),
    "no run longer than m": _run(lambda n, m: True, stop=True),
    "a run of m": _run(lambda n, m: n == m, stop=False),
    "ring, both ways": counter(UP_DOWN, fit=lambda n, m: n % (m + 2)),
    "ring of 2m": counter(UP, fit=lambda n, m: n % (2 * m)),
    "count up and down": counter(UP_DOWN, lambda n, m: n, counts=True),
    "count by threes": counter(UP, lambda n, m: 5 + 3 * n, counts=True),
    "count what is left": counter(UP, lambda n, m: m - n, counts=True),
    "count and saturate": counter(UP, lambda n, m: n, lambda n, m: min(n, m), counts=True),
    "count modulo m + 1": counter(UP, lambda n, m: n, lambda n, m: n % (m + 1), counts=True),
    "count modulo 2": counter(UP, lambda n, m: n % 2, counts=True),
    "count modulo 3": counter(UP, lambda n, m: n % 3, counts=True),
    "count and square": counter(UP, lambda n, m: n * n, counts=True),
    "past half way": counter(UP, lambda n, m: 2 * n >= m),
    "majority": counter(UP_DOWN, lambda n, m: n > 0, lambda n, m: n if abs(n) <= m else None),
    "count every other": counter(UP, lambda n, m: n // 2, counts=True),
    "two counters": _pair(
        "()[]", lambda i, j, m: (i, j) if max(i, j) <= m else None, lambda i, j, m: i == j == 0
    ),
    "m of each": _pair(
        "([", lambda i, j, m: (i, j) if max(i, j) <= m else None, lambda i, j, m: i == j == m
    ),
    "torus": _pair("([", lambda i, j, m: (i % (m + 1), j % (m + 1)), lambda i, j, m: i == j == 0),
    "diamond": Progression("nsew", 0j, _walk, lambda place, m: place == 0),
    "deepest so far": Progression("()", (0, 0), _deepest, lambda state, m: state[1], counts=True),
    "expressions": Progression("()x+", (0, True), _expression, lambda s, m: s == (0, False)),
    "a^n b^n or a^n b^2n": finite(
        "ab", lambda m: ["a" * n + b * n for n in range(1, m + 1) for b in ("b", "bb")]
    ),
    "a^n b^2n": each_n("ab", lambda n: "a" * n + "bb" * n),
    "a^2n b^n": each_n("ab", lambda n: "aa" * n + "b" * n),
    "(ab)^n c (ba)^n": each_n("abc", lambda n: "ab" * n + "c" + "ba" * n),
    "a^n b^n c^n": each_n("abc", lambda n: "a" * n + "b" * n + "c" * n),
    "a^m b^m alone": finite("ab", lambda m: ["a" * m + "b" * m]),
    "a^m b^m c^m alone": finite("abc", lambda m: ["a" * m + "b" * m + "c" * m]),
    "a^i b^j, j at most i": each_pair("ab", lambda i, j, m: "a" * i + "b" * j if j <= i else None),
    "a^i b^j, each up to m": each_pair("ab", lambda i, j, m: "a" * i + "b" * j),
    "a^i b^j, m in all": each_pair("ab", lambda i, j, m: "a" * i + "b" * j if i + j <= m else None),
    "a^i b^j c^(i+j)": each_pair(
        "abc", lambda i, j, m: "a" * i + "b" * j + "c" * (i + j) if i + j <= m else None
    ),
    "a^i b^j c^i d^j": each_pair("abcd", lambda i, j, m: "a" * i + "b" * j + "c" * i + "d" * j),
    "a^i b^j c^j d^i": each_pair("abcd", lambda i, j, m: "a" * i + "b" * j + "c" * j + "d" * i),
    "mirror": _marked(lambda text: text[::-1]),
    "copy": _marked(lambda text: text),
    "queue": Progression("abAB", "", _queue, lambda text, m: not text),
    "m-th from last": Progression(
        "ab",
        "",
        lambda text, s, m: (text + s)[-m:],
        lambda text, m: len(text) == m and text[0] == "a",
    ),
    "m-th from first": Progression(
        "ab",
        0,
        lambda n, s, m: n if n == m else n + 1 if n < m - 1 or s == "a" else None,
        lambda n, m: n == m,
    ),
    "binary multiples of 2m + 1": Progression(
        "01", 0, lambda n, s, m: (2 * n + int(s)) % (2 * m + 1), lambda n, m: n == 0
    ),
}
