"""The records that a leaderboard is made from: those of some stores that meet some conditions."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from peanobench.config.schema import leaves
from peanobench.errors import BadInput, unknown
from peanobench.store.published import Published
from peanobench.store.record import FLAGS, SCALARS, Cell, Summary
from peanobench.store.store import Store

log = logging.getLogger(__name__)

FIELDS = (*SCALARS, *FLAGS)
SIZES = ("sizes.target", "sizes.source")
MOST_NAMED = 12

Home = Store | Published


@dataclass(frozen=True)
class Selection:
    """`homes` has the store of each id. `missing` are planned cells that have no record."""

    records: list[Summary]
    homes: Mapping[str, Home]
    missing: list[Cell]
    where: Sequence[str]


@dataclass(frozen=True)
class Condition:
    key: str
    wanted: bool
    values: list[object]

    def holds(self, record: Mapping[str, Any]) -> bool:
        value = value_of(record, self.key)
        return (value in self.values or str(value) in self.values) == self.wanted


def select(stores: Sequence[Store], where: Sequence[str], published: bool = False) -> Selection:
    conditions, records, homes = _conditions(where), dict[str, Summary](), dict[str, Home]()
    planned = {c["id"]: c for store in stores for each in store.manifests() for c in each["cells"]}
    sources: list[Home] = [Published(), *stores] if published else [*stores]
    for home in sources:
        for brief in home.summaries():
            if (id_ := brief["id"]) not in records or _supersedes(brief, records[id_]):
                records[id_], homes[id_] = brief, home
    if not records:
        raise BadInput(f"there are no records in {', '.join(str(each.root) for each in stores)}")
    chosen = list(records.values())
    for condition in conditions:
        _check_key(condition.key, list(records.values()))
        if not (meeting := list(filter(condition.holds, chosen))):
            values = sorted({str(value_of(record, condition.key)) for record in chosen})
            named = ", ".join(values[:MOST_NAMED]) + ", ..." * (len(values) > MOST_NAMED)
            raise BadInput(f"no record meets --where {' '.join(where)}\n{condition.key}: {named}")
        chosen = meeting
    missing = [
        cell
        for id_, cell in planned.items()
        if id_ not in records and all(condition.holds(cell) for condition in conditions)
    ]
    return Selection(chosen, homes, missing, where)


def value_of(record: Mapping[str, Any], key: str) -> object:
    """A field, or a dotted key of the config. What a record lacks is null."""
    if key in FIELDS:
        return record.get(key)
    value = record.get("config")
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def _supersedes(new: Summary, old: Summary) -> bool:
    """A record that two stores have counts once."""
    if new["status"] == old["status"] == "ok" and new["risk"] != old["risk"]:
        log.warning("warning: two stores disagree on record %s; the later is used", new["id"])
    return (new["status"] == "ok", new["finished_at"]) > (old["status"] == "ok", old["finished_at"])


def _conditions(where: Sequence[str]) -> list[Condition]:
    """Values between commas are alternatives, as are those of a key that is given twice."""
    values: dict[tuple[str, bool], list[object]] = defaultdict(list)
    for text in where:
        if not (found := re.fullmatch(r"\s*([^=!\s]+)\s*(!?)=(.*)", text, flags=re.S)):
            raise BadInput(f"--where {text}: write KEY=VALUE or KEY!=VALUE, as in task=dyck1")
        readings = values[found[1], not found[2]]
        for each in map(str.strip, (found[3], *found[3].split(","))):
            readings.append(each)
            with suppress(ValueError):
                readings.append(json.loads(each))
    return [Condition(key, wanted, readings) for (key, wanted), readings in values.items()]


def _check_key(key: str, records: Sequence[Summary]) -> None:
    known = {*FIELDS, *SIZES}
    for record in records:
        if key in known:
            return
        known.update(name for name, _ in leaves(record["config"]))
    if key not in known:
        raise unknown("key", key, known)
