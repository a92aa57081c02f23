"""Sorting records into tables, one for each task, depth and protocol, and those into rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from peanobench.config.compose import to_override
from peanobench.config.schema import COMPONENTS, Values, leaves
from peanobench.leaderboard.rows import Row, row_of
from peanobench.leaderboard.standings import Pairs, Standing, ranked, told_apart
from peanobench.store.record import Summary

# What a method is trained and tested on. Scores that differ in these are never pooled or ranked.
PROTOCOL = re.compile(r"(task|eval|sizes)\..*|horizon|sources\.task")
CELL = ("task.name", "method.name", "model.name", "method.paradigm", "depth", "seed")


@dataclass(eq=False)
class Table:
    """`variant` is the task, and whatever tells this protocol from others of that task.

    `absent` are lines that have no record here, each with the reason.
    """

    task: str
    variant: str
    depth: int
    protocol: Pairs
    rows: list[Row]
    absent: list[Standing] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.variant}, depth {self.depth}"

    @property
    def horizon(self) -> int:
        return int(self.rows[0].config["horizon"])

    @property
    def description(self) -> str:
        version = self.protocol["task.version"]
        return (
            f"DGR over levels {self.depth + 1} to {self.horizon}, on version {version} of the task."
        )


def tables_of(records: Sequence[Summary]) -> list[Table]:
    alike: dict[bytes, tuple[Values, list[Summary]]] = {}
    for record in records:
        config = _config(record)
        key = msgspec.json.encode(config, order="sorted")
        alike.setdefault(key, (config, []))[1].append(record)
    places: dict[tuple[str, int, tuple[tuple[str, str], ...]], list[tuple[Values, list[Summary]]]]
    places = defaultdict(list)
    for config, group in alike.values():
        protocol = tuple(pairs_of(config, protocol=True).items())
        places[config["task"]["name"], config["depth"], protocol].append((config, group))
    ordered = sorted(places)
    variants = told_apart([(task, dict(protocol)) for task, _, protocol in ordered])
    return [
        Table(task, variant, depth, dict(protocol), _rows(places[task, depth, protocol]))
        for variant, (task, depth, protocol) in zip(variants, ordered, strict=True)
    ]


def pairs_of(config: Values, protocol: bool = False) -> Pairs:
    """The settings of the method and model, or else those of the protocol that are set."""
    return {
        key: to_override(value)
        for key, value in sorted(leaves(config))
        if key not in CELL and bool(PROTOCOL.fullmatch(key)) == protocol
        if value is not None or not protocol
    }


def _config(record: Summary) -> Values:
    """Without the seed. Where the two differ, a record's own fields count."""
    config, fields = record["config"], dict(record)
    named = {group: config[group] | {"name": fields[group]} for group in COMPONENTS}
    return config | named | {"depth": record["depth"], "horizon": record["horizon"], "seed": None}


def _rows(groups: Sequence[tuple[Values, list[Summary]]]) -> list[Row]:
    named = [(f"{c['method']['name']}/{c['model']['name']}", pairs_of(c)) for c, _ in groups]
    return ranked(
        row_of(label, config, settings, records)
        for label, (_, settings), (config, records) in zip(
            told_apart(named), named, groups, strict=True
        )
    )
