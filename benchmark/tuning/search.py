"""Planning searches. A trial is an ordinary run that trains below level k and is scored on k."""

import logging
from dataclasses import dataclass
from pathlib import Path

from peanobench.conf.schema import REFERENCE
from peanobench.config.composer import Composer
from peanobench.config.settings import has_sizes
from peanobench.config.stored import spelled
from peanobench.core.errors import BadInput
from peanobench.sweep.plan import Configuration, make_plan
from peanobench.tuning.space import Point, points_to_try, space_of

log = logging.getLogger(__name__)

FOLDER = "tuning"


@dataclass(frozen=True)
class Search:
    """`cell` is what is being tuned, with the settings that the search starts from."""

    cell: Configuration
    trials: list[tuple[Point, Configuration]]
    save: Path | None


def plan_searches(composer: Composer, grids: list[list[str]]) -> list[Search]:
    searches, reasons = [], []
    for cell in make_plan(composer, *([*grid, "tuned=none"] for grid in grids)):
        space = space_of(cell.settings, pinned={key_of(each) for each in cell.overrides})
        if reason := _untunable(cell, bool(space)):
            reasons.append(reason)
            continue
        options = composer(cell.overrides).config.tune
        trials = [
            (point, make_plan(composer, _trial(cell, point))[0])
            for point in points_to_try(cell.settings, space, options.trials)
        ]
        searches.append(Search(cell, trials, options.save and Path(options.save)))
    if not searches:
        raise BadInput(reasons[0])
    for reason in dict.fromkeys(reasons):
        log.warning("skipped: %s", reason)
    return searches


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+")


def as_overrides(point: Point) -> list[str]:
    return [f"{key}={spelled(value)}" for key, value in point.items()]


def _untunable(cell: Configuration, has_space: bool) -> str | None:
    method, depth = cell.settings["method"], cell.settings["depth"]
    if method["paradigm"] == REFERENCE:
        return f"method {method['name']} is a reference row, and those are not tuned"
    if has_sizes(cell.settings):
        return "a search uses whole training sets; leave out sizes, and set task.examples"
    if depth <= method["min_depth"]:
        return (
            f"depth={depth} is too small to tune method {method['name']}: it needs "
            f"{method['min_depth']} to train on, and the last level is held out"
        )
    if not has_space:
        return f"method {method['name']} has nothing left to search: see `search` in its YAML"
    return None


def _trial(cell: Configuration, point: Point) -> list[str]:
    depth = cell.settings["depth"]
    protocol = {
        "depth": depth - 1,
        "horizon": depth,
        "eval.exact_level": depth,
        "seed": list(cell.ids),
        # In a store of their own, trials cannot be taken for results.
        "store": str(cell.store.root / FOLDER),
        "logger": "none",
    }
    return [*cell.overrides, *as_overrides(point | protocol)]
