"""Reading offline W&B runs back from their files."""

import json
import struct
from types import SimpleNamespace

from wandb.proto.wandb_internal_pb2 import Record


def offline_runs(folder):
    return list(map(_run, folder.glob("results/wandb/offline-run-*/run-*.wandb")))


def _run(path):
    entries = list(_entries(path))
    (header,) = (entry.run for entry in entries if entry.HasField("run"))
    tables = path.parent.glob("files/media/table/*.json")
    return SimpleNamespace(
        group=header.run_group,
        tags=list(header.tags),
        config=_values(header.config.update),
        summary=_values(item for entry in entries for item in entry.summary.update),
        rows=[_values(entry.history.item) for entry in entries],
        tables=[json.loads(table.read_text()) for table in tables],
        exit_codes=[entry.exit.exit_code for entry in entries if entry.HasField("exit")],
    )


def _entries(path):
    """An offline run is a LevelDB-style log: 32 KiB blocks of chunks with 7-byte headers."""
    data, position, entry = path.read_bytes(), 7, b""
    while position + 7 <= len(data):
        if (room := -position % 32768) and room < 7:
            position += room
            continue
        length, kind = struct.unpack_from("<HB", data, position + 4)
        entry += data[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):
            yield Record.FromString(entry)
            entry = b""


def _values(items):
    return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}
