"""peano tune: one search for every method, on training levels alone.

A trial is an ordinary run that trains on the levels below k, and is scored on level k.
"""

import json
import logging
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Any

from hydra.plugins.launcher import Launcher
from omegaconf import OmegaConf

from peanobench.config.compose import to_override
from peanobench.config.effects import ALWAYS, declared, is_among, without_effect
from peanobench.config.hydra_private import Composer
from peanobench.config.schema import RunConfig, leaves, settable_values
from peanobench.errors import BadInput
from peanobench.io.files import write_output
from peanobench.reporting.summary import titles
from peanobench.reporting.table import table
from peanobench.store.record import FORMAT, Record
from peanobench.sweep.launch import Sweep, launch
from peanobench.sweep.overrides import as_config, key_of
from peanobench.sweep.plan import Planned, make_plan
from peanobench.sweep.trial import holds_apart
from peanobench.utils import stream

log = logging.getLogger(__name__)

Point = dict[str, Any]
SearchSpace = dict[str, list[Any]]

FOLDER = "tuning"
# The rest is the protocol, which is the same for every method.
SEARCHABLE = ("method", "model", "train", "encoding")
# Keys that say how a search is run, and that a run with its result should not inherit.
ITS_OWN = (
    *("store", "sweep", "checkpoint_seconds", "logger", "rerun", "dry_run"),
    *("tune", "tuned", "tuned_by", "unseen_curves"),
)
# A fall in the risk on training levels that makes up for seeds that fall short.
CLEAR_GAIN = 0.05
# So does a risk there under the first of these, with a score that is lower by the second.
NEARLY_FITTED, NOISE = 0.01, 0.1
SCORES = ("held_out_risk", "training_risk", "score")
WIDTH = "model.hidden"


@dataclass(frozen=True)
class Search:
    """`cell` is what is being tuned, with the values that the search starts from."""

    cell: Planned
    trials: list[tuple[Point, Planned]]


@dataclass(frozen=True)
class Tuning:
    """The sweep of all the trials, and for each search the overrides that it chose."""

    sweep: Sweep
    chosen: list[list[str]]


def plan_searches(composer: Composer, grids: list[list[str]]) -> list[Search]:
    searches, reasons = [], []
    for cell in make_plan(composer, *([*grid, "tuned=none"] for grid in grids)):
        space = space_of(cell.config, pinned={key_of(each) for each in cell.overrides})
        if reason := _untunable(cell, bool(space)):
            reasons.append(reason)
            continue
        space = _with_possible_widths(cell.config, space)
        trials = [
            (point, make_plan(composer, _trial(cell, point))[0])
            for point in points_to_try(cell.config, space, cell.config.tune.trials)
        ]
        searches.append(Search(cell, trials))
    if not searches:
        raise BadInput(reasons[0])
    for reason in dict.fromkeys(reasons):
        log.warning("skipped: %s", reason)
    return searches


def _with_possible_widths(config: RunConfig, space: SearchSpace) -> SearchSpace:
    """A user's model may refuse some, as attention does those that its heads do not divide."""
    if WIDTH not in space or "model" not in config.sources:
        return space
    # This imports torch.
    from peanobench.sweep.checks import takes_width

    if refused := [n for n in space[WIDTH] if not holds_apart(partial(takes_width, config, n))]:
        log.warning("skipped: model %s fails with %s among %s", config.model.name, WIDTH, refused)
    widths = [each for each in space[WIDTH] if each not in refused]
    return {key: values for key, values in (space | {WIDTH: widths}).items() if values}


def as_overrides(point: Point) -> list[str]:
    return [f"{key}={to_override(value)}" for key, value in point.items()]


def _untunable(cell: Planned, has_space: bool) -> str | None:
    method, depth = cell.config.method, cell.config.depth
    if not method.is_ranked:
        return f"method {method.name} is a reference row, and those are not tuned"
    if cell.config.has_sizes:
        return "a search uses whole training sets; leave out sizes, and set task.examples"
    if depth <= method.min_depth:
        return (
            f"depth={depth} is too small to tune method {method.name}: it needs "
            f"{method.min_depth} to train on, and the last level is held out"
        )
    if not has_space:
        return f"method {method.name} has nothing left to search: see `search` in its YAML"
    return None


def _trial(cell: Planned, point: Point) -> list[str]:
    depth = cell.config.depth
    protocol = {
        "depth": depth - 1,
        "horizon": depth,
        "eval.exact_level": depth,
        "seed": list(cell.ids),
        # In a store of their own, trials cannot be taken for results.
        "store": str(cell.store.root / FOLDER),
        "logger": "none",
        "unseen_curves": [],
    }
    return [*cell.overrides, *as_overrides(point | protocol)]


def space_of(config: RunConfig, pinned: Collection[str]) -> SearchSpace:
    listed = {**config.model.search, **config.method.search}
    known, space = _values(config), {}
    for key, values in sorted(listed.items()):
        if values is None or key in pinned:
            continue
        if key not in known:
            raise BadInput.unknown("key to search", key, known)
        if not isinstance(values, list) or not values:
            raise BadInput(f"the search needs a list of values for {key}, not {values!r}")
        space[key] = [value for place, value in enumerate(values) if value not in values[:place]]
    # A key that has no effect as things stand is kept if another that is searched can give it one.
    rules = config.method.no_effect
    revivable = [key for key, when in rules.items() if when != ALWAYS and space.keys() & set(when)]
    unused = set(without_effect(config)) - set(revivable)
    return {key: values for key, values in space.items() if not is_among(key, unused)}


def points_to_try(config: RunConfig, space: SearchSpace, trials: int) -> list[Point]:
    """List the values as they stand, and then others at random.

    Each key's values are dealt from a shuffled pack, so that all get a turn before any gets two.
    The pack depends on the key alone, so methods that share a key try the same values of it.
    A point that differs from an earlier one only in keys without effect is passed over.
    """
    known = _values(config)
    points = [{key: known[key] for key in space}]
    outside = any(known[key] not in values for key, values in space.items())
    possible = prod(map(len, space.values())) + outside

    def effective(point: Point) -> Point:
        unused = declared(config.method.no_effect, known | point)
        return {key: value for key, value in point.items() if not is_among(key, unused)}

    drawn, turn = list(points), 0
    while len(points) < trials and len(drawn) < possible:
        point = {key: _dealt(key, values, turn) for key, values in space.items()}
        drawn += [point] if point not in drawn else []
        if effective(point) not in map(effective, points):
            points.append(point)
        turn += 1
    return points


def _dealt(key: str, values: list[Any], turn: int) -> Any:
    pack, place = divmod(turn, len(values))
    return values[stream("search", key, pack).permutation(len(values))[place]]


def _values(config: RunConfig) -> Point:
    values = settable_values(config)
    return dict(leaves({group: values[group] for group in SEARCHABLE}))


def run_searches(
    searches: list[Search], launcher: Launcher, seeds_per_job: int, command: str
) -> Tuning:
    """Run the trials that the store lacks, and choose the best of each search."""
    plan = [trial for search in searches for _, trial in search.trials]
    sweep = launch(plan, launcher, seeds_per_job, command)
    if sweep.failure is not None:
        raise sweep.failure
    return Tuning(sweep, [] if sweep.is_dry_run else list(map(_conclude, searches)))


def scores(records: list[Record]) -> dict[str, float]:
    """Average over seeds, and add up their cost.

    The training levels count too, or a guess could tie with a model.
    """
    held_out = fmean(record["risk"][str(record["horizon"])] for record in records)
    training = fmean(
        record["risk"][str(level)] for record in records for level in range(1, record["horizon"])
    )
    figures = (round(each, 9) for each in (held_out, training, held_out + training))
    failed = sum(record["failed_stage"] is not None for record in records)
    cost = {
        "steps": sum(record["steps"] or 0 for record in records),
        "cpu_seconds": round(sum(record["cost"]["cpu_seconds"] for record in records), 3),
    }
    return {**dict(zip(SCORES, figures, strict=True)), "failed_seeds": failed, **cost}


def best_of(trials: list[dict[str, Any]]) -> int:
    """Rank by failed seeds first, as a model that does not fit can score well by luck.

    It is no luck to do clearly better on the training levels too, as EWC does by fitting less. Nor
    is it to fit them all but perfectly and do clearly better at the top, as a narrow network may.
    """
    first = min(trials, key=lambda trial: (trial["failed_seeds"], trial["score"]))

    def competes(trial: dict[str, Any]) -> bool:
        risk, gain = trial["training_risk"], first["score"] - trial["score"]
        extrapolates = risk <= NEARLY_FITTED and gain > NOISE
        return bool(extrapolates or risk < first["training_risk"] - CLEAR_GAIN)

    rivals = [first, *filter(competes, trials)]
    return trials.index(min(rivals, key=lambda trial: trial["score"]))


def _conclude(search: Search) -> list[str]:
    """Choose the best trial, save the search, and give the overrides that use its result."""
    config, depth = search.cell.config, search.cell.config.depth
    trials: list[dict[str, Any]] = [
        {"values": point, **scores(trial.records()), "records": list(trial.ids.values())}
        for point, trial in search.trials
    ]
    best = best_of(trials)
    point, winner = search.trials[best]
    mark = winner.config.tuning_stamp(depth)
    names = {group: each.name for group, each in config.components.items()}
    cell = as_overrides(names | {"depth": depth})
    cell += [
        override
        for override in search.cell.overrides
        if key_of(override).partition(".")[0] not in ITS_OWN
        if key_of(override) not in (*names, "depth")
    ]
    overrides = [*cell, "tuned=none", *as_overrides(point), f"tuned_by={mark}"]
    seeds, shown = list(search.cell.ids), _table(trials, best)

    summary = {"format": FORMAT, **names, "depth": depth, "seeds": seeds, "trials": trials}
    summary |= {"best": best, "overrides": overrides}
    file = search.cell.store.root / FOLDER / "searches" / f"{mark}.json"
    write_output(file, json.dumps(summary).encode())
    log.info("\n%s, with level %d held out:\n%s\n", *titles([config]), depth, shown)

    if config.tune.save:
        command = [*cell, *as_overrides({"seed": seeds, "tune.trials": len(trials)})]
        comment = f"@package _global_\n{shlex.join(['peano', 'tune', *command])}\n\n{shown}"
        keys = (each for each in cell if "." in key_of(each) and ".search" not in key_of(each))
        pinned = [each for each in keys if key_of(each).partition(".")[0] in SEARCHABLE]
        tuned = as_config([*pinned, *as_overrides(point), f"tuned_by={mark}"])
        lines = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
        path = Path(config.tune.save) / "tuned" / "{task}/{method}/{model}.yaml".format(**names)
        write_output(path, (lines + OmegaConf.to_yaml(tuned)).encode())
    return overrides


def _table(trials: list[dict[str, Any]], best: int) -> str:
    measures = (name.replace("_", " ") for name in SCORES)
    rows = [[*trials[0]["values"], "failed", *measures, "steps", "CPU s", ""]]
    for index, trial in enumerate(trials):
        figures = [f"{trial[name]:.4f}" for name in SCORES]
        figures += [f"{trial['steps']:,}", f"{trial['cpu_seconds']:,.1f}"]
        mark = "best" if index == best else ""
        rows.append([*trial["values"].values(), trial["failed_seeds"], *figures, mark])
    steps, seconds = (sum(trial[name] for trial in trials) for name in ("steps", "cpu_seconds"))
    return f"{table(rows)}\nIn all: {steps:,} training steps and {seconds:,.0f} CPU seconds."
