"""Records as JSON or CSV."""

import csv
import json
from typing import TextIO

from peanobench.store.record import FLAGS, SCALARS, Record


def write_json(records: list[Record], out: TextIO) -> None:
    """One list, with a record on each line."""
    out.write("[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n" if records else "[]\n")


def write_csv(records: list[Record], out: TextIO) -> None:
    """A row for each record, with a column for the risk at each level, and the config as JSON."""
    levels = sorted({level for record in records for level in record["risk"]}, key=int)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*SCALARS, *(f"risk_{level}" for level in levels), *FLAGS, "config"])
    for record in records:
        fields = (_as_text(record[column]) for column in SCALARS)
        risks, flags = map(record["risk"].get, levels), map(record.get, FLAGS)
        writer.writerow([*fields, *risks, *flags, json.dumps(record["config"])])


def _as_text(value: object) -> object:
    """A spreadsheet would take some strings for formulas; a leading apostrophe stops it."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value


WRITERS = {"json": write_json, "csv": write_csv}
