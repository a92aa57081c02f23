"""Grouping records into tables, and the records of a table into rows.

There is a table for each task, depth and *protocol*: the settings that decide what a method is
trained and tested on. Scores under different protocols are never ranked against each other. A row
holds the seeds of one method and model with the same settings.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from statistics import fmean
from typing import NamedTuple

import msgspec

from peanobench.config.compose import to_override
from peanobench.config.effects import effective, is_among
from peanobench.config.schema import (
    COMPONENTS,
    INDUCTIVE,
    INVARIANCE,
    PLAIN,
    Values,
    examples_by_level,
    leaves,
)
from peanobench.reporting.caveats import crashes, fixed_programs, mixed_devices, outdated, repeats
from peanobench.reporting.leaderboard.ranking import BySeed, Entry, mean_score, rank_entries
from peanobench.store.record import UNCHECKED, Summary, hints_said, report_section

PROTOCOL_KEYS = re.compile(r"(task|eval|sizes)\..*|horizon|sources\.task|encoding\..*slots.*")
# These say which run a record is, so they are not listed among its settings.
IDENTITY_KEYS = ("task.name", "method.name", "model.name", "method.paradigm", "depth", "seed")
OUTDATED = "outdated"
ACCURACY_LEGEND = (
    " Accuracy is the share of the answers' tokens that are right there, as the mean and for the "
    "best seed."
)

FlatSettings = Mapping[str, str]
"""Settings under their dotted keys, spelled as on the command line: {"model.hidden": "64"}."""


@dataclass(kw_only=True, eq=False)
class Row(Entry):
    """One method and model with the same settings, over all its seeds.

    Attributes:
        config: The config that its records share, without the seed.
        no_effect: The keys of `config` that changed nothing. Its records may differ in these.
        settings: The rest of `config`, without the protocol.
        records: One for each seed, in order.
        scored: Those of the records that did not crash.
    """

    method: str
    model: str
    config: Values
    no_effect: Collection[str]
    settings: FlatSettings
    records: list[Summary]
    scored: list[Summary]

    @property
    def by_seed(self) -> BySeed:
        """Each seed's DGR."""
        return _dgr_by_seed(self.scored)

    @property
    def external(self) -> bool:
        """Whether its models were trained elsewhere, so that what they were given is not known."""
        return bool(self.records[0].get("external"))

    @property
    def examples(self) -> int | None:
        """The number of training examples. For records that lack it, the config's is used."""
        if self.external:
            return None
        counted = (
            each["training_examples"] for each in self.records if "training_examples" in each
        )
        config = self.config
        sizes = examples_by_level(
            config["depth"], config["task"]["examples"], **config.get("sizes", {})
        )
        return max(counted, default=sum(sizes.values()))

    @property
    def tuned(self) -> bool | None:
        """Whether a search chose its settings."""
        return None if self.external else all(record.get("tuned") for record in self.records)

    @property
    def memory(self) -> int | None:
        """The most examples that it kept from one stage to the next."""
        if self.external:
            return None
        stages = (s for each in self.scored for s in report_section(each, "stages").values())
        kept = (stage.get("stored_examples") for stage in stages if isinstance(stage, dict))
        return max((each for each in kept if isinstance(each, int)), default=0)

    @property
    def steps(self) -> float | None:
        return _mean(record["steps"] for record in self.scored)

    @property
    def cpu_seconds(self) -> float | None:
        return _mean(map(cpu_seconds, self.scored))

    @property
    def reach(self) -> float | None:
        return _mean(record["reach"] for record in self.scored)

    @property
    def token_accuracy(self) -> float | None:
        return _mean(self._token_accuracies)

    @property
    def best_token_accuracy(self) -> float | None:
        """That of its best seed, which is what Delétang et al. (2023) report."""
        return max(self._token_accuracies, default=None)

    @property
    def _token_accuracies(self) -> list[float]:
        """Each seed's, or none if some record is from a release that did not measure it."""
        known = [each["token_accuracy"] for each in self.scored if "token_accuracy" in each]
        return known if len(known) == len(self.scored) else []


@dataclass(eq=False)
class Table:
    """The ranking for one task, depth and protocol.

    Attributes:
        variant: The task's name, with the settings that tell this protocol from its others.
        rows: In the order of their ranks.
        absent: Entries that have no record in this table, each with the reason as its note.
    """

    task: str
    variant: str
    depth: int
    protocol: FlatSettings
    rows: list[Row]
    absent: list[Entry] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.variant}, depth {self.depth}"

    @property
    def horizon(self) -> int:
        return int(self.rows[0].config["horizon"])

    @property
    def has_token_accuracy(self) -> bool:
        return any(row.token_accuracy is not None for row in self.rows)

    @property
    def description(self) -> str:
        version = self.protocol["task.version"]
        return (
            f"DGR over levels {self.depth + 1} to {self.horizon}, on version {version} of the task."
        ) + ACCURACY_LEGEND * self.has_token_accuracy


class _Group(NamedTuple):
    """The records of a row, with what `Row` says of these two fields."""

    config: Values
    no_effect: Collection[str]
    records: list[Summary]

    @property
    def effective(self) -> Values:
        return effective(self.config, self.no_effect)


def build_tables(
    records: Sequence[Summary], declared: Callable[[Values], list[str]] = lambda _: []
) -> list[Table]:
    """Group `records` into ranked tables, sorted by task, depth and protocol.

    `declared` gives the keys of a config that have no effect, for records that do not say.
    """
    by_config: dict[bytes, tuple[Values, list[Summary]]] = {}
    for record in records:
        config = _config_without_seed(record)
        by_config.setdefault(_key(config), (config, []))[1].append(record)
    by_effect: dict[bytes, _Group] = {}
    for config, own in by_config.values():
        said = [set(each["no_effect"]) for each in own if "no_effect" in each and _has_score(each)]
        group = _Group(config, set.intersection(*said) if said else declared(config), [])
        by_effect.setdefault(_key(group.effective), group).records.extend(own)
    by_table: dict[tuple[str, int, tuple[tuple[str, str], ...]], list[_Group]] = defaultdict(list)
    for group in by_effect.values():
        protocol = tuple(flatten_settings(group.effective, protocol=True).items())
        by_table[group.config["task"]["name"], group.config["depth"], protocol].append(group)
    ordered = sorted(by_table)
    variants = distinct_labels([(task, dict(protocol)) for task, _, protocol in ordered])
    tables = [
        Table(task, variant, depth, dict(protocol), _build_rows(by_table[task, depth, protocol]))
        for variant, (task, depth, protocol) in zip(variants, ordered, strict=True)
    ]
    _mark_outdated((row for table in tables for row in table.rows), outdated(records))
    return tables


def _mark_outdated(rows: Iterable[Row], changed: Mapping[str, list[str]]) -> None:
    """The hashes in their labels tell twin rows apart, but not which of them is the old one."""
    for row in rows:
        if all(each["id"] in changed for each in row.records):
            last = max(row.records, key=lambda each: each["finished_at"])
            parts, day = " and ".join(changed[last["id"]]), last["finished_at"].partition("T")[0]
            row.remarks.append(f"{OUTDATED}: earlier code of the {parts}, last run on {day}")
            row.caveats.append(OUTDATED)


def _config_without_seed(record: Summary) -> Values:
    """Where a record's own fields and its config disagree, the fields are used."""
    config, fields = record["config"], dict(record)
    named = {group: config[group] | {"name": fields[group]} for group in COMPONENTS}
    # The hash of an outside model's answers differs from seed to seed.
    shared = {name: each for name, each in config.items() if name != "answers"}
    return shared | named | {"depth": record["depth"], "horizon": record["horizon"], "seed": None}


def _key(config: Values) -> bytes:
    return msgspec.json.encode(config, order="sorted")


def _build_rows(groups: Sequence[_Group]) -> list[Row]:
    named = [(_name(group.records[0]), flatten_settings(group.effective)) for group in groups]
    labels = distinct_labels(named, [group.no_effect for group in groups])
    return rank_entries(
        _build_row(label, settings, group)
        for label, (_, settings), group in zip(labels, named, groups, strict=True)
    )


def _name(record: Summary) -> str:
    return record["method"] if record.get("external") else f"{record['method']}/{record['model']}"


def _build_row(label: str, settings: FlatSettings, group: _Group) -> Row:
    records = group.records
    # A seed counts once, by its latest record that has a score.
    latest = sorted(records, key=lambda each: (each["seed"], _has_score(each), each["finished_at"]))
    records = list({record["seed"]: record for record in latest}.values())
    scored = list(filter(_has_score, records))
    return Row(
        label=label,
        paradigm=paradigm_of(records),
        score=mean_score(_dgr_by_seed(scored)) if scored else None,
        remarks=list(_remarks(records, scored)),
        caveats=[
            *[UNCHECKED] * bool(records[0].get("external")),
            *crashes(records),
            *mixed_devices(scored),
            *fixed_programs(scored),
        ],
        fixed_program=bool(fixed_programs(scored)),
        method=records[0]["method"],
        model=records[0]["model"],
        track=records[0].get("track", PLAIN),
        config=group.config,
        no_effect=group.no_effect,
        settings=settings,
        records=records,
        scored=scored,
    )


def paradigm_of(records: Sequence[Summary]) -> str:
    """A successor whose every result is from a fixed program has shown invariance."""
    fixed = [each.get("fixed_program") for each in records if _has_score(each)]
    own = records[0]["paradigm"]
    return INVARIANCE if own == INDUCTIVE and fixed and all(fixed) else own


def _remarks(records: list[Summary], scored: list[Summary]) -> Iterator[str]:
    yield from hints_said(records[0])
    yield from fixed_programs(scored)
    if records[0].get("external"):
        yield UNCHECKED
        # Models that are right throughout must agree. To agree in every error is a sign of copies.
        hashes = Counter(
            each["config"].get("answers") for each in scored if any(each["risk"].values())
        )
        if copies := sum(count for count in hashes.values() if count > 1):
            yield f"{copies} seeds gave the very same answers"
    if crashed := [each for each in records if not _has_score(each)]:
        cause = (crashed[0]["error"] or "no score").partition("\n")[0][:200]
        yield f"{len(crashed)} crashed ({cause})"
    for stage, count in Counter(filter(None, (each["failed_stage"] for each in scored))).items():
        yield f"{count} fell short at {stage}"
    if diverged := sum(bool(each.get("diverged")) for each in scored):
        yield f"{diverged} diverged"
    yield from repeats(each.get("unseen_overlap", {}) for each in scored)
    yield from mixed_devices(scored)


def flatten_settings(config: Values, protocol: bool = False) -> FlatSettings:
    """The settings outside the protocol; or with `protocol`, those inside it that are not None."""
    return {
        key: to_override(value)
        for key, value in sorted(leaves(config))
        if key not in IDENTITY_KEYS and bool(PROTOCOL_KEYS.fullmatch(key)) == protocol
        if value is not None or not protocol
    }


def varying_keys(settings: Sequence[FlatSettings]) -> list[str]:
    """The keys whose value is not the same in all of `settings`."""
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]


def distinct_labels(
    named: Sequence[tuple[str, FlatSettings]], no_effect: Sequence[Collection[str]] = ()
) -> list[str]:
    """Label each (name, settings) with its name, and the settings that differ within that name.

    To lack a key is no difference where `no_effect`, which has an item for each, names that key.
    """
    by_name: dict[str, list[tuple[FlatSettings, Collection[str]]]] = {}
    for (name, settings), unused in zip(named, chain(no_effect, repeat(())), strict=False):
        by_name.setdefault(name, []).append((settings, unused))
    keys = {
        name: [
            key
            for key in varying_keys([settings for settings, _ in group])
            if len({each.get(key) for each, unused in group if not is_among(key, unused)}) > 1
        ]
        for name, group in by_name.items()
    }
    return [
        " ".join([name, *(f"{key}={settings[key]}" for key in keys[name] if key in settings)])
        for name, settings in named
    ]


def cpu_seconds(record: Summary) -> float | None:
    return record["cost"].get("cpu_seconds") if "cost" in record else None


def _has_score(record: Summary) -> bool:
    return record["status"] == "ok" and record["dgr"] is not None


def _dgr_by_seed(scored: list[Summary]) -> BySeed:
    return {each["seed"]: each["dgr"] for each in scored if each["dgr"] is not None}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
