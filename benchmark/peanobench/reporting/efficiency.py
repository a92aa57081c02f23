"""Learning efficiency, from runs that differ only in their sample sizes."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from peanobench.config.schema import RunConfig
from peanobench.metrics import efficiency_interval, learning_efficiency, weak_ood_learnability
from peanobench.reporting.table import table
from peanobench.store.record import Record

Sizes = tuple[int, int]
"""Training examples at level k, the target, and at each level below it, the source."""


@dataclass(frozen=True)
class Transfer:
    """Risks at level k, without the source and with it, of the seeds that both runs have."""

    without: list[float]
    with_source: list[float]
    examples: int

    @property
    def efficiency(self) -> float:
        return learning_efficiency(self.without, self.with_source, self.examples)

    @property
    def interval(self) -> tuple[float, float] | None:
        if len(self.without) < 2:
            return None
        return efficiency_interval(self.without, self.with_source, self.examples)

    @property
    def mark(self) -> str:
        """A star if a mean risk was 0, and was counted as half an error to get the figure."""
        return "" if any(self.without) and any(self.with_source) else "*"


def sizes_of(config: RunConfig) -> Sizes:
    target, source, whole = config.sizes.target, config.sizes.source, config.task.examples
    return whole if target is None else target, whole if source is None else source


def transfers(runs: Mapping[Sizes, list[Record]]) -> dict[Sizes, Transfer]:
    """Pair each run that had source examples with the run of the same target size without any."""
    found = {}
    for target, source in sorted(runs):
        alone, helped = _risks(runs.get((target, 0), [])), _risks(runs[target, source])
        if source and (seeds := [seed for seed in helped if seed in alone]):
            found[target, source] = Transfer(
                [alone[seed] for seed in seeds],
                [helped[seed] for seed in seeds],
                runs[target, source][0]["config"]["task"]["test_examples"],
            )
    return found


def summarise_transfers(title: str, surface: Mapping[Sizes, Transfer]) -> str:
    rows: list[list[object]] = [
        ["target", "source", "risk without", "risk with", "efficiency", "95% interval", "gains on"]
    ]
    for sizes, each in surface.items():
        risks = (f"{fmean(risks):.4f}" for risks in (each.without, each.with_source))
        interval = "-" if (ends := each.interval) is None else "{:.2f} to {:.2f}".format(*ends)
        gains = weak_ood_learnability(each.without, each.with_source)
        seeds = f"{gains.successes} of {gains.seeds} seeds"
        rows.append([*sizes, *risks, f"{each.efficiency:.2f}{each.mark}", interval, seeds])
    lines = [
        f"{title}\n",
        "  Learning efficiency at the last level, by examples of it (target) and of each below:",
        table(rows, "    "),
    ]
    if any(each.mark for each in surface.values()):
        lines.append("    * A mean risk of 0 counts as half an error in all the seeds' tests.")
    return "\n".join(lines)


def _risks(records: list[Record]) -> dict[int, float]:
    scored = (record for record in records if record["status"] == "ok")
    return {record["seed"]: record["risk"][str(record["depth"])] for record in scored}
