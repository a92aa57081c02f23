"""Which cells of a store's sweeps are done, have failed or are missing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from peanobench.reporting.table import printable, table
from peanobench.store.record import Cell, CellStatus, Manifest

STATES = {"ok": "done", "failed": "failed", None: "missing"}


def status(manifests: Sequence[Manifest], outcomes: Sequence[CellStatus]) -> str:
    records = {each["id"]: each for each in outcomes}
    planned = {cell["id"]: cell for manifest in manifests for cell in manifest["cells"]}
    parts = [
        _sweep(f"Sweep {each['name']}", each["cells"], records, each.get("command"))
        for each in sorted(manifests, key=lambda each: each["name"])
    ]
    if others := [each for each in outcomes if each["id"] not in planned]:
        parts.append(_sweep("In no sweep", others, records, None))
    everything = [*planned.values(), *others]
    return "\n\n".join([*parts, f"In all: {_tally(everything, records)}"])


def _sweep(
    title: str, cells: Sequence[Cell], records: Mapping[str, CellStatus], command: str | None
) -> str:
    groups: dict[tuple[str, str, str, int], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell["task"], cell["method"], cell["model"], cell["depth"]].append(cell)
    rows: list[list[object]] = [["task", "method", "model", "depth", *STATES.values(), ""]]
    for place, group in groups.items():
        counts = _counts(group, records)
        missing = {cell["seed"] for cell in group if cell["id"] not in records}
        remark = f"lacks seeds {_ranges(missing)}" if missing else ""
        rows.append([*place, *(counts[state] for state in STATES), remark])
    lines = [f"{printable(title)}: {_tally(cells, records)}", table(rows)]
    for cell in cells:
        if (record := records.get(cell["id"])) and record["status"] == "failed":
            place_text = "task={task} method={method} model={model} depth={depth} seed={seed}"
            error = (record["error"] or "").partition("\n")[0]
            lines.append(printable(f"  {cell['id']} {place_text.format(**cell)} crashed: {error}"))
    if short := sum(bool(records[c["id"]]["failed_stage"]) for c in cells if c["id"] in records):
        lines.append(f"  Of those done, {short:,} fell short. They are scored like the rest.")
    if command and _counts(cells, records)["ok"] < len(cells):
        lines.append(f"  Finish it with: {printable(command)}")
    return "\n".join(lines)


def _counts(cells: Sequence[Cell], records: Mapping[str, CellStatus]) -> Counter[str | None]:
    return Counter(records[c["id"]]["status"] if c["id"] in records else None for c in cells)


def _tally(cells: Sequence[Cell], records: Mapping[str, CellStatus]) -> str:
    counts = _counts(cells, records)
    return ", ".join(f"{counts[state]} {word}" for state, word in STATES.items())


def _ranges(seeds: set[int]) -> str:
    """Write numbers as ranges, such as "0-4, 7"."""
    firsts = sorted(seed for seed in seeds if seed - 1 not in seeds)
    lasts = sorted(seed for seed in seeds if seed + 1 not in seeds)
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
