"""Scoring stored models again, to see whether their records tell the truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from peanobench.config.catalogue import Installed
from peanobench.config.compose import first_line
from peanobench.config.schema import COMPONENTS, PLAIN, track_of
from peanobench.errors import BadInput, is_order_to_stop
from peanobench.evaluation.datasets import DATASETS, encoded_datasets, task_identity
from peanobench.evaluation.evaluator import Evaluator
from peanobench.io.archive import as_stored
from peanobench.methods.loading import load
from peanobench.reporting.caveats import contradictions, largest_gap
from peanobench.reporting.stored_tasks import NotAtHand, restore_task
from peanobench.store.migrations import from_storage
from peanobench.store.record import Record, Summary, by_config, has_score
from peanobench.store.store import Store
from peanobench.utils import digest, progress

VERIFIED, UNVERIFIED, DIFFERS = "verified", "unverified", "differs"
SCORES = (
    *("risk", "dgr", "skill", "stretch", "reach", "constant_risk", "token_accuracy", "counts"),
    *("length_control", "exact", "position_accuracy", "risk_by_kind", "risk_matrix", "forgetting"),
    "stages",
)


class Finding(NamedTuple):
    record: Summary
    verdict: str
    reason: str = ""


def verify(store: Store, records: Sequence[Summary], tolerance: float = 0.0) -> Iterator[Finding]:
    """Give a finding for each record. With a `tolerance`, risks may differ by that much."""
    installed, to_score = Installed(), []
    for record in records:
        if finding := _without_scoring(store, record, installed):
            yield finding
        else:
            to_score.append(record)
    # The seeds of one config share their test sets.
    for group in progress(by_config(to_score), "verifying", "configuration"):
        yield from _score_again(store, group, installed, tolerance)


def _without_scoring(store: Store, record: Summary, installed: Installed) -> Finding | None:
    if fields := _disagreeing_with_config(record):
        return Finding(record, DIFFERS, f"its {', '.join(fields)} and its config disagree")
    if fields := contradictions(record):
        return Finding(record, DIFFERS, f"its counts of errors contradict its {', '.join(fields)}")
    if not has_score(record):
        return Finding(record, UNVERIFIED, "its run crashed, so it has no model")
    if record.get("external"):
        return Finding(record, UNVERIFIED, "it has no model, as that was trained elsewhere")
    if not store.has_model(record["id"]):
        return Finding(record, UNVERIFIED, "it has no model in the store")
    if lacking := installed.lacks(record["config"]):
        plugins = " and ".join(f"{each} {record['config'][each]['name']}" for each in lacking)
        reason = f"it needs the plugin {plugins}; install it, or name its folder with --config-dir"
        return Finding(record, UNVERIFIED, reason)
    return None


def _disagreeing_with_config(record: Summary) -> list[str]:
    """The leaderboard goes by these fields, and the model is scored by the config."""
    config, said = record["config"], {"track": PLAIN, **record}
    method = config["method"]
    track = track_of(config.get("hints", ()), method.get("uses_unlabelled", False))
    due = {
        "id": digest(config),
        **{group: config[group]["name"] for group in COMPONENTS},
        **{name: config.get(name) for name in ("depth", "horizon", "seed")},
        "paradigm": method.get("paradigm"),
        "track": method.get("track", track) if record.get("external") else track,
    }
    return [name for name, value in due.items() if said[name] != value]


def _score_again(
    store: Store, records: Sequence[Summary], installed: Installed, tolerance: float
) -> list[Finding]:
    stored, excuse = records[0]["config"], None
    try:
        changed = [group for group in COMPONENTS if installed.has_changed(stored, group)]
        if changed:
            excuse = f"the code of its {' and '.join(changed)} is not what it was run with"
        whole = [_whole(store, each) for each in records]
        scores, is_random = _scores(store, whole, installed)
    except NotAtHand as error:
        return [Finding(each, UNVERIFIED, first_line(error)) for each in records]
    except Exception as error:
        if is_order_to_stop(error):
            raise
        if len(records) > 1:
            # One bad model must not take the other seeds with it.
            return [_score_again(store, [each], installed, tolerance)[0] for each in records]
        faults: list[str | None] = [f"its model cannot be scored: {first_line(error)}"]
    else:
        excuse = excuse or ("its answers are random" if is_random else None)
        faults = [_difference(each, scores[each["seed"]], tolerance) for each in whole]
    return [_finding(record, fault, excuse) for record, fault in zip(records, faults, strict=True)]


def _finding(record: Summary, fault: str | None, excuse: str | None) -> Finding:
    if fault is None:
        return Finding(record, VERIFIED)
    if excuse:
        return Finding(record, UNVERIFIED, f"{excuse}, and {fault}")
    return Finding(record, DIFFERS, fault)


def _whole(store: Store, summary: Summary) -> Record:
    if (record := store.get(summary["id"])) is None:
        raise BadInput("its record is damaged")
    return record


def _scores(
    store: Store, records: Sequence[Record], installed: Installed
) -> tuple[dict[int, dict[str, Any]], bool]:
    """Score the seeds of one config as their job did. Also tells whether answers are random."""
    config, task = restore_task(installed, records[0])
    try:
        config = replace(installed.restore(records[0]["config"]), task=config.task)
    except BadInput as error:
        raise NotAtHand(str(error)) from error
    # This imports torch.
    from peanobench.methods import fitting

    datasets = encoded_datasets(task, config, partial(DATASETS.get, task_identity(config)))
    space = datasets.task.space
    fitted = {
        each["seed"]: load(config, space, from_storage(store.state(each), each), each)
        for each in records
    }
    # Of the training sets, only their levels decide how a model is tested.
    levels = fitting.own_levels(config)
    training = datasets.training_sets(0, dict.fromkeys(levels, 1))
    evaluator = Evaluator(datasets, config.depth, config.horizon, config.eval)
    scores = evaluator.score(fitted, dict.fromkeys(fitted, training), levels)
    as_recorded = {seed: as_stored(each) for seed, each in scores.items()}
    return as_recorded, fitting.answers_at_random(config)


def _difference(
    record: Mapping[str, Any], scores: Mapping[str, Any], tolerance: float
) -> str | None:
    """Older records lack some of the scores."""
    names = ("risk", "constant_risk") if tolerance else SCORES
    gaps = {name: largest_gap(record[name], scores.get(name)) for name in names if name in record}
    if not (differing := [name for name, gap in gaps.items() if gap > tolerance]):
        return None
    if not gaps["risk"]:
        return f"scoring it again gives another {', '.join(differing)}"
    size = f"by up to {gaps['risk']:.3g}" if gaps["risk"] <= 1 else "and are of other levels"
    return f"its risks differ {size}: its DGR is {scores['dgr']:.4g}, not {record['dgr']:.4g}"
