"""Progressions that had no part in the design of the edit rule.

One that comes to shape the rule belongs in `families` from then on.
"""

from progressions.builders import UP, UP_DOWN, Pair, counter, each_n, each_pair
from progressions.progression import Progression

Flagged = tuple[int, bool]


def _undo(text: str, symbol: str, m: int) -> str | None:
    """A stack, where "u" pops anything and "p" needs an "a" on top."""
    if symbol == "u":
        return text[:-1] if text else None
    if symbol == "p":
        return text if text.endswith("a") else None
    return text + symbol if len(text) < m else None


def _lift(state: Flagged, symbol: str, m: int) -> Flagged | None:
    floor, is_open = state
    if symbol == "o":
        return floor, not is_open
    floor += 1 if symbol == "u" else -1
    return (floor, False) if not is_open and 0 <= floor <= m else None


def _lock(right: int, symbol: str, m: int) -> int:
    """The first m letters of "abab..." open it, and a wrong one starts it again."""
    if right == m:
        return right
    return right + 1 if symbol == "ab"[right % 2] else 0


def _fields(state: Pair, symbol: str, m: int) -> Pair | None:
    field, length = state
    if symbol == "x":
        return (field, length + 1) if length < m else None
    return (field + 1, 0) if field < 2 and length else None


def _alternating(depth: int, symbol: str, m: int) -> int | None:
    if symbol == "(["[depth % 2] and depth < m:
        return depth + 1
    return depth - 1 if symbol == "])"[depth % 2] and depth else None


def _pipeline(state: Pair, symbol: str, m: int) -> Pair | None:
    i, j = state
    i, j = {"a": (i + 1, j), "b": (i - 1, j + 1), "c": (i, j - 1)}[symbol]
    return (i, j) if min(i, j) >= 0 and i + j <= m else None


def _quoted(state: Flagged, symbol: str, m: int) -> Flagged | None:
    depth, in_quotes = state
    if symbol == "q":
        return depth, not in_quotes
    depth += 0 if in_quotes else UP_DOWN[symbol]
    return (depth, in_quotes) if 0 <= depth <= m else None


def _reset(count: int, symbol: str, m: int) -> int | None:
    count = 0 if symbol == "r" else count + UP[symbol]
    return count if count <= m else None


def _touch(state: Flagged, symbol: str, m: int) -> Flagged | None:
    depth = state[0] + UP_DOWN[symbol]
    return (depth, state[1] or depth == m) if 0 <= depth <= m else None


def _grid(state: Pair, symbol: str, m: int) -> Pair | None:
    place = state[0] + (symbol == "r"), state[1] + (symbol == "d")
    return place if max(place) <= m else None


HELD_OUT = {
    "undo and peek": Progression("abup", "", _undo, lambda text, m: not text),
    "lift with a door": Progression("udo", (0, False), _lift, lambda s, m: s == (0, False)),
    "combination lock": Progression("ab", 0, _lock, lambda n, m: n == m),
    "three fields": Progression("x,", (0, 0), _fields, lambda s, m: s[0] == 2 and s[1] > 0),
    "alternating brackets": Progression("()[]", 0, _alternating, lambda n, m: n == 0),
    "pipeline": Progression("abc", (0, 0), _pipeline, lambda s, m: s == (0, 0)),
    "dyck1 with quotes": Progression("()q", (0, False), _quoted, lambda s, m: s == (0, False)),
    "dyck1 of depth m": Progression("()", (0, False), _touch, lambda s, m: s == (0, True)),
    "to the far corner": Progression("rd", (0, 0), _grid, lambda s, m: s == (m, m)),
    "count and reset": Progression("abr", 0, _reset, lambda n, m: n, counts=True),
    "a debt of one": counter(UP_DOWN, fit=lambda n, m: n if -1 <= n <= m else None),
    "saturate both ways": counter(
        UP_DOWN, lambda n, m: n, lambda n, m: max(0, min(n, m)), counts=True
    ),
    "count either way from 100": counter(
        UP_DOWN, lambda n, m: 100 + n, lambda n, m: n if abs(n) <= m else None, counts=True
    ),
    "add one, two or three": counter({"a": 1, "b": 2, "c": 3}, lambda n, m: n, counts=True),
    "ring, accepting last": counter(UP, lambda n, m: n == m, lambda n, m: n % (m + 1)),
    "overflow to one": counter(
        UP, lambda n, m: n in (0, m + 1), lambda n, m: n if n <= m + 1 else 1
    ),
    "ring, by one or two": counter({"a": 1, "b": 2}, fit=lambda n, m: n % (m + 2)),
    "length m": counter({"a": 1, "b": 1}, lambda n, m: n == m),
    "a^n b a^n": each_n("ab", lambda n: "a" * n + "b" + "a" * n),
    "a^n b^(n+2)": each_n("ab", lambda n: "a" * n + "b" * (n + 2)),
    "a^n b^n c^n d^n": each_n("abcd", lambda n: "a" * n + "b" * n + "c" * n + "d" * n),
    "a^i b^j, unequal": each_pair("ab", lambda i, j, m: "a" * i + "b" * j if i != j else None),
    "a^i b^i c^j d^j": each_pair("abcd", lambda i, j, m: "a" * i + "b" * i + "c" * j + "d" * j),
}
