"""Random progressions: bounded counters and stacks, their products, and phases.

Each has one constant step by construction: only its bounds depend on the level, and linearly.
"""

import random
from dataclasses import replace
from itertools import pairwise
from typing import Any

from progressions.progression import Progression

LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Past this at level 5, learning and comparing take too long for a property test.
MAX_STATES = 400
RESET = None


def generate(seed: int) -> tuple[str, Progression]:
    """A kind and a progression of it, whose first five levels each add states."""
    rng = random.Random(seed)
    kind = rng.choice(list(KINDS))
    while True:
        letters = "".join(rng.sample(LETTERS, len(LETTERS)))
        drawn = KINDS[kind](rng, letters)
        drawn = replace(drawn, symbols="".join(sorted(drawn.symbols)))
        sizes = [len(drawn.at(level)) for level in range(1, 6)]
        if sizes[-1] <= MAX_STATES and all(low < high for low, high in pairwise(sizes)):
            return kind, drawn


def counter(rng: random.Random, letters: str, plain: bool = False) -> Progression:
    """The first letter counts up. Others count up or down by one or two, reset, or do nothing."""
    others = rng.sample([-1, -1, -1, 0, RESET, 1, 2, -2], rng.randint(0, 2))
    moves = dict(zip(letters, [1, *others], strict=False))
    slope, offset = (1, 0) if plain else (rng.choice([1, 1, 2, 3]), rng.choice([0, 0, 1, 2]))
    at_top = rng.choice(["stop", "stop", "stop", "wrap", "stay"])
    at_bottom = rng.choice(["stop", "stop", "stay"])
    accepted = rng.choice(["zero", "zero", "any", "top", "multiple", "count"][: 4 if plain else 6])
    period = rng.choice([2, 2, 3, 4])

    def step(count: int, symbol: str, level: int) -> int | None:
        top = slope * level + offset
        moved = 0 if (move := moves[symbol]) is RESET else count + move
        if moved > top:
            return {"stop": None, "wrap": moved % (top + 1), "stay": top}[at_top]
        return moved if moved >= 0 else {"stop": None, "stay": 0}[at_bottom]

    def output(count: int, level: int) -> int:
        wanted = {"zero": 0, "any": count, "top": slope * level + offset}
        if accepted in wanted:
            return count == wanted[accepted]
        return count if accepted == "count" else count % period == 0

    return Progression("".join(moves), 0, step, output, counts=accepted == "count")


def stack(rng: random.Random, letters: str, plain: bool = False) -> Progression:
    """Two kinds of bracket, and perhaps a letter that does nothing, clears, or pops either."""
    extra = "" if plain else rng.choice(["", "", "idle", "clear", "pop"])
    offset = 0 if plain else rng.choice([0, 0, 1])
    accepted = rng.choice(["empty", "empty", "any", "first on top"])

    def step(pile: str, symbol: str, level: int) -> str | None:
        if symbol in letters[:2]:
            return pile + symbol if len(pile) < level + offset else None
        if symbol in letters[2:4]:
            return pile[:-1] if pile.endswith(letters[letters.index(symbol) - 2]) else None
        return {"idle": pile, "clear": "", "pop": pile[:-1] if pile else None}[extra]

    def output(pile: str, level: int) -> int:
        return {"empty": not pile, "any": True}.get(accepted, pile.endswith(letters[0]))

    return Progression(letters[: 4 + bool(extra)], "", step, output)


def product(rng: random.Random, letters: str) -> Progression:
    """Two machines that both must accept, each reading its own letters."""
    first = rng.choice([counter, counter, counter, stack])(rng, letters, plain=True)
    rest = letters[len(first.symbols) :]
    second = counter(rng, rest, plain=True) if rng.random() < 0.5 else _ring(rng, letters, rest)

    def step(pair: tuple[Any, Any], symbol: str, level: int) -> tuple[Any, ...] | None:
        moved = tuple(
            part.step(state, symbol, level) if symbol in part.symbols else state
            for part, state in zip((first, second), pair, strict=True)
        )
        return None if None in moved else moved

    def output(pair: tuple[Any, Any], level: int) -> int:
        return first.output(pair[0], level) and second.output(pair[1], level)

    symbols = "".join(dict.fromkeys(first.symbols + second.symbols))
    return Progression(symbols, (first.start, second.start), step, output)


def phases(rng: random.Random, letters: str) -> Progression:
    """A letter leads from one machine to a second: afresh, or to undo what the first one did."""
    first = rng.choice([counter, counter, stack])(rng, letters[1:], plain=True)
    afresh = rng.random() < 0.5
    second = counter(rng, letters[rng.choice([1, 10]) :], plain=True)
    undoing = "".join(first.symbols[2:4]) if first.start == "" else letters[10]

    def undo(state: Any, symbol: str, level: int) -> Any:
        if isinstance(state, str):
            return first.step(state, symbol, level)
        return state - 1 if state else None

    if not afresh:
        second = Progression(undoing, None, undo, lambda state, level: not state)

    def step(pair: tuple[int, Any], symbol: str, level: int) -> tuple[int, Any] | None:
        phase, state = pair
        if (phase, symbol) == (0, letters[0]):
            if not afresh:
                return 1, state
            return (1, second.start) if first.output(state, level) else None
        part = (first, second)[phase]
        moved = part.step(state, symbol, level) if symbol in part.symbols else None
        return None if moved is None else (phase, moved)

    def output(pair: tuple[int, Any], level: int) -> int:
        return pair[0] == 1 and second.output(pair[1], level)

    symbols = "".join(dict.fromkeys(letters[0] + first.symbols + second.symbols))
    return Progression(symbols, (0, first.start), step, output)


def _ring(rng: random.Random, letters: str, unused: str) -> Progression:
    """Counts one letter, its own or the other machine's first, modulo a fixed number."""
    size = rng.choice([2, 2, 3])
    letter = rng.choice([letters[0], unused[0], unused[0]])
    return Progression(letter, 0, lambda n, *_: (n + 1) % size, lambda n, _: n == 0)


KINDS = {"counter": counter, "stack": stack, "product": product, "phases": phases}
