"""What must be said beside a mean of records, as it changes what the mean stands for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from peanobench.store.record import FIXED, Common
from peanobench.utils import digest


def crashes(records: Sequence[Common]) -> list[str]:
    """A crash has no score, so the mean is of the seeds that happened to survive."""
    crashed = sum(each["status"] != "ok" or each["dgr"] is None for each in records)
    return [f"{crashed} of {len(records)} seeds crashed"] if crashed else []


def mixed_devices(records: Sequence[Common]) -> list[str]:
    """With `train.accelerator=auto` or `gpu`, one config can be trained on several devices."""
    counts = Counter(filter(None, (each.get("training_device") for each in records)))
    shares = ", ".join(f"{counts[device]} on {device}" for device in sorted(counts))
    return [f"mixed devices: {shares}"] if len(counts) > 1 else []


def fixed_programs(records: Sequence[Common]) -> list[str]:
    """A program that is the same at every level has learned no step, whichever method found it."""
    fixed = sum(bool(each.get("fixed_program")) for each in records)
    return [FIXED + f" in {fixed} of {len(records)} runs" * (fixed < len(records))] * bool(fixed)


def repeats(overlaps: Iterable[Mapping[Any, float]]) -> list[str]:
    """Name the unseen level with the most training data, by the seeds' `unseen_overlap`."""
    shares = sorted((-share, int(level)) for each in overlaps for level, share in each.items())
    return [f"{-share:.0%} of unseen level {level} is training data" for share, level in shares[:1]]


def outdated(records: Sequence[Common]) -> dict[str, list[str]]:
    """Find the records whose settings were run again later, with other code of a plugin.

    That later run must have given a score. Returns, by id, the components whose code differs.
    """
    by_cell: dict[object, list[Common]] = defaultdict(list)
    for each in records:
        by_cell[each["task"], each["method"], each["model"], each["depth"]].append(each)
    twins: dict[str, list[Common]] = defaultdict(list)
    for cell in by_cell.values():
        # Few cells have twins, and hashing every config would be slow.
        if any(_sources(each) != _sources(cell[0]) for each in cell):
            for each in cell:
                twins[digest(each["config"] | {"seed": None, "sources": None})].append(each)
    found = {}
    for group in twins.values():
        last = max(group, key=lambda each: (each["status"] == "ok", each["finished_at"]))
        since = [_sources(each) for each in group if each["finished_at"] >= last["finished_at"]]
        for each in group if last["status"] == "ok" else []:
            if (own := _sources(each)) not in since:
                found[each["id"]] = sorted(dict(own.items() ^ _sources(last).items()))
    return found


def _sources(record: Common) -> dict[str, str]:
    sources: dict[str, str] = record["config"].get("sources", {})
    return sources
