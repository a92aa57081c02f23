"""The ranking over all tables.

Defaults differ from task to task: the model, and whatever was tuned. So what competes overall is a
command: a method with the same overrides everywhere.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from peanobench.leaderboard.knowledge import ABSENT, MODEL, Knowledge
from peanobench.leaderboard.rows import Row
from peanobench.leaderboard.scores import overall_score
from peanobench.leaderboard.standings import Standing, ranked, told_apart
from peanobench.leaderboard.tables import Table

Command = tuple[str, tuple[tuple[str, str], ...]]
"""A method and its overrides."""


@dataclass(kw_only=True, eq=False)
class Entrant(Standing):
    """`model` is None where each task has its default. `gaps` says why a table has no score."""

    method: str
    model: str | None
    rows: Mapping[Table, Row]
    gaps: dict[Table, str]


def entrants_of(tables: Sequence[Table], knowledge: Knowledge) -> list[Entrant]:
    """One is scored only if it is in every table, or skipping a hard task would pay."""
    commands = _commands(tables, knowledge)
    named = []
    for method, overrides in commands:
        settings = dict(overrides)
        named.append((f"{method}/{settings.pop(MODEL)}" if MODEL in settings else method, settings))
    entrants = []
    for label, ((method, overrides), rows) in zip(told_apart(named), commands.items(), strict=True):
        scored = [(table.task, row.by_seed) for table, row in rows.items() if row.score]
        crashes = sum(len(row.records) - len(row.scored) for row in rows.values())
        remarks = [f"{crashes} crashed"] if crashes else []
        if len(scored) < len(tables):
            remarks.append(f"scored in {len(scored)} of {len(tables)} tables")
        entrants.append(
            Entrant(
                label=label,
                paradigm=next(iter(rows.values())).paradigm,
                score=overall_score(scored) if len(scored) == len(tables) else None,
                remarks=remarks,
                method=method,
                model=dict(overrides).get(MODEL),
                rows=rows,
                gaps={table: row.note for table, row in rows.items() if row.score is None},
            )
        )
    return ranked(entrants)


def _commands(tables: Sequence[Table], knowledge: Knowledge) -> dict[Command, dict[Table, Row]]:
    """The rows that each command gives. An override can be one task's default, and so unseen."""
    own = {
        (table, row): tuple(sorted(knowledge.overrides(row).items()))
        for table in tables
        for row in table.rows
    }
    commands: dict[Command, dict[Table, Row]] = {
        (row.method, overrides): {} for (_, row), overrides in own.items()
    }
    key_sets = {tuple(key for key, _ in overrides) for _, overrides in commands}
    giving: dict[Row, list[Command]] = defaultdict(list)
    for (table, row), overrides in own.items():
        values = {**row.settings, MODEL: row.model}
        for keys in key_sets:
            command = row.method, tuple((key, values.get(key, ABSENT)) for key in keys)
            if command in commands and set(overrides) <= set(command[1]):
                commands[command][table] = row
                giving[row].append(command)

    def adds_nothing(command: Command) -> bool:
        rows = commands[command]
        return any(
            rows.items() <= commands[other].items()
            and (len(rows), -len(command[1]), command)
            < (len(commands[other]), -len(other[1]), other)
            for other in giving[next(iter(rows.values()))]
        )

    return {command: rows for command, rows in commands.items() if not adds_nothing(command)}
