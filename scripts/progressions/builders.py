"""Short ways to write down counters and finite languages."""

from collections.abc import Callable
from functools import cache

from progressions.progression import Progression

Pair = tuple[int, int]

UP, UP_DOWN = {"a": 1, "b": 0}, {"(": 1, ")": -1}


def counter(
    moves: dict[str, int],
    output: Callable[[int, int], int] = lambda n, m: n == 0,
    fit: Callable[[int, int], int | None] = lambda n, m: n if 0 <= n <= m else None,
    counts: bool = False,
) -> Progression:
    """`fit` says what becomes of a count at a level."""
    return Progression("".join(moves), 0, lambda n, s, m: fit(n + moves[s], m), output, counts)


def finite(symbols: str, words: Callable[[int], list[str]]) -> Progression:
    @cache
    def prefixes(m: int) -> dict[str, bool]:
        valid = words(m)
        return {w[:n]: False for w in valid for n in range(len(w))} | dict.fromkeys(valid, True)

    def step(text: str, symbol: str, m: int) -> str | None:
        return text + symbol if text + symbol in prefixes(m) else None

    return Progression(symbols, "", step, lambda text, m: prefixes(m)[text])


def each_n(symbols: str, word: Callable[[int], str]) -> Progression:
    return finite(symbols, lambda m: [word(n) for n in range(1, m + 1)])


def each_pair(symbols: str, word: Callable[[int, int, int], str | None]) -> Progression:
    def words(m: int) -> list[str]:
        made = (word(i, j, m) for i in range(m + 1) for j in range(m + 1))
        return [each for each in made if each is not None]

    return finite(symbols, words)
