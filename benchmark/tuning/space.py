"""The space that a method and its model declare, and the points of it that are tried."""

from collections.abc import Collection
from math import prod
from typing import Any

from peanobench.config.settings import UNSAID, Settings, leaves, parameters
from peanobench.core.errors import BadInput, unknown
from peanobench.core.randomness import stream

Point = dict[str, Any]
Space = dict[str, list[Any]]

# The rest is the protocol, which is the same for every method.
SEARCHABLE = ("method", "model", "train")


def space_of(settings: Settings, pinned: Collection[str]) -> Space:
    declared = settings["model"]["search"] | settings["method"]["search"]
    known, space = _values(settings), {}
    for key, values in sorted(declared.items()):
        if values is None or key in pinned:
            continue
        if key not in known:
            raise unknown("key to search", key, known)
        if not isinstance(values, list) or not values:
            raise BadInput(f"the search needs a list of values for {key}, not {values!r}")
        space[key] = [value for place, value in enumerate(values) if value not in values[:place]]
    return space


def points_to_try(settings: Settings, space: Space, trials: int) -> list[Point]:
    """The settings as they stand, and then others at random.

    Each key's values are dealt from a shuffled pack, so that all get a turn before any gets two.
    The pack depends on the key alone, so methods that share a key try the same values of it.
    """
    known = _values(settings)
    points = [{key: known[key] for key in space}]
    outside = any(known[key] not in values for key, values in space.items())
    wanted = min(trials, prod(map(len, space.values())) + outside)
    turn = 0
    while len(points) < wanted:
        point = {key: _dealt(key, values, turn) for key, values in space.items()}
        if point not in points:
            points.append(point)
        turn += 1
    return points


def _dealt(key: str, values: list[Any], turn: int) -> Any:
    pack, place = divmod(turn, len(values))
    return values[stream("search", key, pack).permutation(len(values))[place]]


def _values(settings: Settings) -> Point:
    given = parameters(settings)
    unsaid = {key: value for key, value in leaves(settings) if key in UNSAID}
    return unsaid | dict(leaves({group: given[group] for group in SEARCHABLE}))
