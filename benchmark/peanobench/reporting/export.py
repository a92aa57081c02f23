"""Records as JSON or CSV."""

import csv
import json
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from peanobench.store.record import FLAGS, SCALARS
from peanobench.store.store import Store


def write_json(store: Store, out: TextIO) -> None:
    """Write one JSON list, with a record on each line."""
    texts = store.texts()
    out.write("[")
    for index, text in enumerate(texts):
        out.write((",\n" if index else "\n") + text.decode(errors="replace"))
    out.write("\n]\n" if texts else "]\n")


def write_csv(records: Sequence[Mapping[str, Any]], out: TextIO) -> None:
    """Write a row for each record, with a column for each level's risk and the config as JSON."""
    levels = sorted({level for record in records for level in record["risk"]}, key=int)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*SCALARS, *(f"risk_{level}" for level in levels), *FLAGS, "config"])
    for record in records:
        fields = (as_text(record[column]) for column in SCALARS)
        risks, flags = map(record["risk"].get, levels), map(record.get, FLAGS)
        writer.writerow([*fields, *risks, *flags, json.dumps(record["config"])])


def as_text(value: object) -> object:
    """Put an apostrophe before a string that a spreadsheet would take for a formula."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value
