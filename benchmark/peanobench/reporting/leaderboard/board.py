"""The whole leaderboard: its tables, the overall ranking, and the reason for each missing score.

Defaults differ from task to task: the model, and whatever was tuned. So rows with the same
settings cannot be matched across tables. What is ranked overall is a *command*: a method with the
same overrides of those defaults on every task.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from peanobench.config.catalogue import Installed
from peanobench.config.effects import declared, effective
from peanobench.config.schema import Values, id_values
from peanobench.config.validation import incompatibility
from peanobench.reporting.caveats import fixed_programs, mixed_devices
from peanobench.reporting.leaderboard.ranking import Entry, overall_score, rank_entries
from peanobench.reporting.leaderboard.selection import Selection
from peanobench.reporting.leaderboard.tables import (
    OUTDATED,
    FlatSettings,
    Row,
    Table,
    build_tables,
    distinct_labels,
    flatten_settings,
    paradigm_of,
    varying_keys,
)
from peanobench.store.record import NO_COMMAND, UNCHECKED, Cell, Given, given

log = logging.getLogger(__name__)

MODEL = "model"
# The value of a setting that a row does not have.
ABSENT = "absent"
PLANNED, NOT_RUN = "planned, not finished", "not run"

Command = tuple[str, tuple[tuple[str, str], ...]]
"""A method, and its overrides as sorted (key, value) pairs."""


class ConfigLookup:
    """Answers the questions about a row that need the installed configs as well as its records."""

    def __init__(self) -> None:
        self._installed = Installed()
        self._methods, self._models = map(self._installed.components.__getitem__, ("method", MODEL))

    def overrides(self, row: Row) -> FlatSettings:
        """The settings in which `row` differs from the defaults of its task and method."""
        if row.external:
            return dict(row.settings)
        defaults = effective(id_values(self._installed.defaults(row.config)), row.no_effect)
        lacking = self._installed.lacks(row.config)
        usual = flatten_settings({k: each for k, each in defaults.items() if k not in lacking})
        actual = dict.fromkeys(usual, ABSENT) | dict(row.settings)
        changed = {key: value for key, value in actual.items() if usual.get(key) != value}
        if row.model != self._installed.defaults(row.config, any_model=True).model.name:
            changed[MODEL] = row.model
        return changed

    def no_effect(self, config: Values) -> list[str]:
        """The keys that have no effect on the installed method of this name, by its YAML file."""
        method = self._methods.get(config["method"]["name"])
        return [] if method is None else declared(method.no_effect, config)

    def command(self, row: Row) -> str:
        """The command line that repeats all the seeds of `row`."""
        if row.external:
            return NO_COMMAND
        seeds = [each["seed"] for each in row.records]
        return self._installed.command(row.config, seeds, row.records[-1].get("data_path"))

    def given(self, row: Row) -> Given:
        """Whether `row` is told the level, and its priors: as recorded, or else as installed."""
        recorded = (record["given"] for record in row.records if "given" in record)
        return next(recorded, None) or given(
            self._methods.get(row.method), self._models.get(row.model)
        )

    def incompatibility(self, table: Table, method: str, model: str | None) -> str | None:
        """Why `method` cannot run on the table's task, if known. A `model` of None means any."""
        task = table.rows[0].config["task"]
        models = [each for name, each in self._models.items() if model in (None, name)]
        if method not in self._methods or not models or "form" not in task:
            return None
        # A model that reads the task's inputs gives the most telling reason.
        models.sort(key=lambda each: task["form"] not in each.forms)
        reasons = [
            incompatibility(task["name"], task["form"], self._methods[method], each, table.depth)
            for each in models
        ]
        return reasons[0] if all(reasons) else None

    def paradigm(self, method: str) -> str:
        """The method's paradigm, or "" if it is not installed."""
        return str(self._methods[method].paradigm) if method in self._methods else ""


@dataclass(kw_only=True, eq=False)
class OverallEntry(Entry):
    """One command's line in the overall ranking.

    Attributes:
        model: None if it uses each task's default model.
        overrides: Its other changes to each task's defaults.
        rows: Its row in each table that has one.
        missing: The reason, for each table in which it has no score.
    """

    method: str
    model: str | None
    overrides: FlatSettings
    rows: Mapping[Table, Row]
    missing: dict[Table, str]


@dataclass(frozen=True)
class Leaderboard:
    """Everything that the output formats show.

    Attributes:
        tables: One for each task, depth and protocol.
        pooled: The tables that count towards the overall ranking.
        overall: That ranking. It is empty unless at least two tables are pooled.
        notes: Sentences for the reader, such as why a task is not pooled.
    """

    tables: list[Table]
    pooled: list[Table]
    overall: list[OverallEntry]
    notes: list[str]
    selection: Selection
    configs: ConfigLookup


def build_leaderboard(selection: Selection, configs: ConfigLookup) -> Leaderboard:
    """Rank the selected records, within each table and overall."""
    tables = build_tables(selection.records, configs.no_effect)
    pooled, warnings = poolable(tables)
    overall = _rank_overall(pooled, configs) if len(pooled) > 1 else []
    planned: dict[tuple[str, int], list[Cell]] = defaultdict(list)
    for cell in selection.missing:
        planned[cell["task"], cell["depth"]].append(cell)
    for table in tables:
        expected = overall if table in pooled else []
        _add_absent_entries(table, expected, planned[table.task, table.depth], configs)
    notes = [*warnings, *_notes(selection, tables, overall)]
    return Leaderboard(tables, pooled, overall, notes, selection, configs)


def poolable(tables: Sequence[Table]) -> tuple[list[Table], list[str]]:
    """Return the tables of the tasks that have a single protocol, and a warning for each other."""
    by_task: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        by_task[table.task].append(table)
    pooled, warnings = [], []
    for task, group in by_task.items():
        if keys := varying_keys([table.protocol for table in group]):
            warnings.append(
                f"The records of {task} differ in {', '.join(keys)}, so they are not pooled: each "
                "protocol has its own table, and none counts overall. Choose one with --where."
            )
            log.warning("warning: %s", warnings[-1])
        else:
            pooled += group
    return pooled, warnings


def _rank_overall(tables: Sequence[Table], configs: ConfigLookup) -> list[OverallEntry]:
    """A command is scored only if it is in every table; otherwise skipping a hard task pays."""
    commands = _rows_by_command(tables, configs)
    named = []
    for method, overrides in commands:
        settings = dict(overrides)
        named.append((f"{method}/{settings.pop(MODEL)}" if MODEL in settings else method, settings))
    labels = distinct_labels(named)
    entries = []
    for label, ((method, overrides), rows) in zip(labels, commands.items(), strict=True):
        scored = [(table.task, row.by_seed) for table, row in rows.items() if row.score]
        caveats = overall_caveats(list(rows.values()))
        remarks = list(caveats)
        if len(scored) < len(tables):
            remarks.append(f"scored in {len(scored)} of {len(tables)} tables")
        entries.append(
            OverallEntry(
                label=label,
                paradigm=paradigm_of([each for row in rows.values() for each in row.records]),
                fixed_program=any(row.fixed_program for row in rows.values()),
                score=overall_score(scored) if len(scored) == len(tables) else None,
                remarks=remarks,
                caveats=caveats,
                track=next(iter(rows.values())).track,
                method=method,
                model=dict(overrides).get(MODEL),
                overrides={key: value for key, value in overrides if key != MODEL},
                rows=rows,
                missing={table: row.note for table, row in rows.items() if row.score is None},
            )
        )
    return rank_entries(entries)


def overall_caveats(rows: Sequence[Row]) -> list[str]:
    """Say what the caveats of rows from several tables come to."""
    scored = [each for row in rows for each in row.scored]
    crashed = sum(len(row.records) for row in rows) - len(scored)
    return [
        *[UNCHECKED] * any(row.external for row in rows),
        *[f"{crashed} crashed"] * bool(crashed),
        *mixed_devices(scored),
        *fixed_programs(scored),
        *[OUTDATED] * any(OUTDATED in row.caveats for row in rows),
    ]


def _rows_by_command(
    tables: Sequence[Table], configs: ConfigLookup
) -> dict[Command, dict[Table, Row]]:
    """Find the row that each command produces in each table.

    Several commands can produce one row: if lstm is a task's default model, its row comes both
    from `erm` and from `erm model=lstm`.
    """
    overrides_of = {
        (table, row): tuple(sorted(configs.overrides(row).items()))
        for table in tables
        for row in table.rows
    }
    commands: dict[Command, dict[Table, Row]] = {
        (row.method, overrides): {} for (_, row), overrides in overrides_of.items()
    }
    key_sets = {tuple(key for key, _ in overrides) for _, overrides in commands}
    commands_of: dict[Row, list[Command]] = defaultdict(list)
    for (table, row), overrides in overrides_of.items():
        values = {**row.settings, MODEL: row.model}
        for keys in key_sets:
            command = row.method, tuple((key, values.get(key, ABSENT)) for key in keys)
            if command in commands and set(overrides) <= set(command[1]):
                commands[command][table] = row
                commands_of[row].append(command)

    def is_redundant(command: Command) -> bool:
        """Whether another command has all its rows, and either more rows or fewer overrides."""
        rows = commands[command]
        return any(
            rows.items() <= commands[other].items()
            and (len(rows), -len(command[1]), command)
            < (len(commands[other]), -len(other[1]), other)
            for other in commands_of[next(iter(rows.values()))]
        )

    return {command: rows for command, rows in commands.items() if not is_redundant(command)}


def _add_absent_entries(
    table: Table, overall: Sequence[OverallEntry], planned: Sequence[Cell], configs: ConfigLookup
) -> None:
    """Note in `table`, and in the `overall` entries, what has no row in it and why."""
    listed = {(row.method, row.model) for row in table.rows}
    pending = {(cell["method"], cell["model"]) for cell in planned}
    for entry in overall:
        if table not in entry.rows:
            method, model = entry.method, entry.model
            runs = {pair for pair in pending if pair[0] == method and model in (None, pair[1])}
            reason = PLANNED if runs else configs.incompatibility(table, method, model) or NOT_RUN
            entry.missing[table], listed = reason, listed | runs
            table.absent.append(_absent_entry(_label_in(table, entry), entry.paradigm, reason))
    for method, model in sorted(pending - listed):
        table.absent.append(_absent_entry(f"{method}/{model}", configs.paradigm(method), PLANNED))


def _label_in(table: Table, entry: OverallEntry) -> str:
    """Name a command that `table` lacks, so that it is not taken for a row with other settings."""
    if not any(
        row.method == entry.method and entry.model in (None, row.model) for row in table.rows
    ):
        return entry.label
    name = "/".join(filter(None, [entry.method, entry.model]))
    # A plugin's hash is no override, and is worth naming only if it tells two entries apart.
    changes = " ".join(
        f"{key}={value}"
        for key, value in entry.overrides.items()
        if not key.startswith("sources.") or f" {key}=" in entry.label
    )
    return f"{name} with {changes} and no other change" if changes else f"{name} with its defaults"


def _absent_entry(label: str, paradigm: str, reason: str) -> Entry:
    return Entry(label=label, paradigm=paradigm, score=None, remarks=[reason])


def _notes(selection: Selection, tables: list[Table], overall: list[OverallEntry]) -> Iterator[str]:
    if selection.where:
        yield f"Only records with {' '.join(selection.where)}."
    if selection.missing:
        yield f"Planned cells with no record yet: {len(selection.missing):,}. See peano status."
    rows = [row for table in tables for row in table.rows]
    if any(mixed_devices(row.scored) for row in rows):
        yield (
            "A row with mixed devices has seeds that were trained on different hardware, which "
            "rounds differently. Keep one kind with, for example, --where training_device!=cuda."
        )
    if any(row.fixed_program for row in rows):
        yield (
            "A fixed program is the same at every level, so no step was learned. A row with one "
            "never counts for the inductive paradigm: if all its runs have one, it is invariance."
        )
    if any(OUTDATED in row.caveats for row in rows):
        yield (
            "An outdated row was run again later with the same settings, and with another hash of "
            "a plugin's code and data files (sources). peano remove --outdated clears such rows."
        )
    if len(tables) == 1:
        yield "There is one table, so its ranking is also the overall one."
    if overall and not any(entry.score for entry in overall):
        yield "No row is in every table, so none is ranked overall. Choose tables with --where."
