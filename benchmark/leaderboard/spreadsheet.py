"""The leaderboard as CSV: a line for each row of each table, with its figures unrounded."""

import csv
import io
from collections.abc import Iterator, Mapping

from peanobench.leaderboard.board import Board
from peanobench.leaderboard.standings import Pairs, Standing
from peanobench.reporting.export import as_text

COLUMNS = (
    *("table", "task", "depth", "rank", "tied", "row", "method", "model", "paradigm"),
    *("dgr", "low", "high", "n", "reach", "note"),
    *("examples", "told_level", "memory", "tuned", "priors", "steps", "cpu_seconds"),
    *("settings", "protocol"),
)


def as_csv(board: Board) -> str:
    writer = csv.DictWriter(out := io.StringIO(), COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: as_text(each[key]) for key in each} for each in _lines(board))
    return out.getvalue()


def _lines(board: Board) -> Iterator[Mapping[str, object]]:
    for table in board.tables:
        place = {"table": table.title, "task": table.task, "depth": table.depth}
        place["protocol"] = _joined(table.protocol)
        for row in table.rows:
            given = board.knowledge.given(row)
            own = "method", "model", "reach", "examples", "memory", "tuned", "steps", "cpu_seconds"
            yield {
                **place,
                **_standing(row),
                **{name: getattr(row, name) for name in own},
                "told_level": given["level"],
                "priors": "; ".join(given["priors"]),
                "settings": _joined(row.settings),
            }
        yield from (place | _standing(line) for line in table.absent)
    for each in board.overall:
        yield {"table": "overall", "method": each.method, "model": each.model, **_standing(each)}


def _standing(line: Standing) -> dict[str, object]:
    fields: dict[str, object] = {"row": line.label, "paradigm": line.paradigm, "note": line.note}
    fields["n"] = line.score.n if line.score else 0
    if line.rank:
        fields |= {"rank": line.rank.place, "tied": line.rank.tied}
    if line.score:
        low, high = line.score.interval or (None, None)
        fields |= {"dgr": line.score.mean, "low": low, "high": high}
    return fields


def _joined(pairs: Pairs) -> str:
    return " ".join(f"{key}={value}" for key, value in pairs.items())
