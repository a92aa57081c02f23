"""Running searches: launch the trials that are missing, choose the best, and tell how to use it."""

import json
import logging
import shlex
from statistics import fmean
from typing import Any

from hydra.plugins.launcher import Launcher
from omegaconf import OmegaConf

from peanobench.conf.schema import DESCRIPTORS
from peanobench.core.files import write_output
from peanobench.reporting.summary import titles
from peanobench.reporting.table import table
from peanobench.store.formats import FORMAT
from peanobench.store.record import Record
from peanobench.store.stamp import stamp
from peanobench.sweep.runner import launch, listed_dry_run
from peanobench.tuning.search import FOLDER, Search, as_overrides, key_of
from peanobench.tuning.space import SEARCHABLE

log = logging.getLogger(__name__)

# Keys that say how a search is run, and that a run with its result should not inherit.
ITS_OWN = (
    *("store", "sweep", "checkpoint_seconds", "logger", "rerun", "dry_run"),
    *("tune", "tuned", "tuned_by"),
)
SCORES = ("held_out_risk", "training_risk", "score")


def run_searches(searches: list[Search], launcher: Launcher, seeds_per_job: int) -> None:
    plan = [trial for search in searches for _, trial in search.trials]
    if listed_dry_run(plan):
        return
    if (failure := launch(plan, launcher, seeds_per_job)) is not None:
        raise failure
    for search in searches:
        _conclude(search)


def scores(records: list[Record]) -> dict[str, float]:
    """Means over seeds. The training levels count too, or a guess could tie with a model."""
    held_out = fmean(record["risk"][str(record["horizon"])] for record in records)
    training = fmean(
        record["risk"][str(level)] for record in records for level in range(1, record["horizon"])
    )
    figures = (round(each, 9) for each in (held_out, training, held_out + training))
    failed = sum(record["failed_stage"] is not None for record in records)
    return {**dict(zip(SCORES, figures, strict=True)), "failed_seeds": failed}


def best_of(trials: list[dict[str, Any]]) -> int:
    """A model that does not fit can score well by luck. Of equals the first wins."""
    ranks = [(trial["failed_seeds"], trial["score"]) for trial in trials]
    return ranks.index(min(ranks))


def _conclude(search: Search) -> None:
    settings, depth = search.cell.settings, search.cell.settings["depth"]
    trials: list[dict[str, Any]] = [
        {"values": point, **scores(trial.records()), "records": list(trial.ids.values())}
        for point, trial in search.trials
    ]
    best = best_of(trials)
    point, winner = search.trials[best]
    mark = stamp(winner.settings, depth)
    names = {group: settings[group]["name"] for group in DESCRIPTORS}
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
    log.info("\n%s, with level %d held out:\n%s\n", *titles([settings]), depth, shown)
    print(shlex.join(overrides))

    if search.save is not None:
        command = [*cell, *as_overrides({"seed": seeds, "tune.trials": len(trials)})]
        comment = f"@package _global_\n{shlex.join(['peano', 'tune', *command])}\n\n{shown}"
        keys = (each.lstrip("+") for each in cell if "." in key_of(each))
        pinned = [each for each in keys if each.partition(".")[0] in SEARCHABLE]
        config = OmegaConf.from_dotlist([*pinned, *as_overrides(point), f"tuned_by={mark}"])
        lines = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
        path = search.save / "tuned" / "{task}/{method}/{model}.yaml".format(**names)
        write_output(path, (lines + OmegaConf.to_yaml(config)).encode())


def _table(trials: list[dict[str, Any]], best: int) -> str:
    rows = [[*trials[0]["values"], "failed", *(name.replace("_", " ") for name in SCORES), ""]]
    for index, trial in enumerate(trials):
        figures = (f"{trial[name]:.4f}" for name in SCORES)
        mark = "best" if index == best else ""
        rows.append([*trial["values"].values(), trial["failed_seeds"], *figures, mark])
    return table(rows)
