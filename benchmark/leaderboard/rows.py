"""A row of a table: one method, model and their settings, over seeds."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from peanobench.config.schema import Values, examples_by_level
from peanobench.leaderboard.scores import BySeed, score_of
from peanobench.leaderboard.standings import Pairs, Standing
from peanobench.store.record import Summary


@dataclass(kw_only=True, eq=False)
class Row(Standing):
    """`records` are in order of their seeds, and `scored` are those that did not crash."""

    method: str
    model: str
    config: Values
    settings: Pairs
    records: list[Summary]
    scored: list[Summary]

    @property
    def by_seed(self) -> BySeed:
        return _by_seed(self.scored)

    @property
    def examples(self) -> int:
        """A record from an older release does not say."""
        counted = (
            each["training_examples"] for each in self.records if "training_examples" in each
        )
        config = self.config
        sizes = examples_by_level(
            config["depth"], config["task"]["examples"], **config.get("sizes", {})
        )
        return max(counted, default=sum(sizes.values()))

    @property
    def tuned(self) -> bool:
        return all(record.get("tuned") for record in self.records)

    @property
    def memory(self) -> int:
        """The most examples that it kept from one stage to the next."""
        stages = (stage for each in self.scored for stage in part(each, "stages").values())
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


def row_of(label: str, config: Values, settings: Pairs, records: list[Summary]) -> Row:
    # The same seed is one draw, however many copies of its record there are.
    latest = sorted(records, key=lambda each: (each["seed"], _has_score(each), each["finished_at"]))
    records = list({record["seed"]: record for record in latest}.values())
    scored = list(filter(_has_score, records))
    return Row(
        label=label,
        paradigm=records[0]["paradigm"],
        score=score_of(_by_seed(scored)) if scored else None,
        remarks=list(_remarks(records, scored)),
        method=records[0]["method"],
        model=records[0]["model"],
        config=config,
        settings=settings,
        records=records,
        scored=scored,
    )


def part(record: Summary, name: str) -> dict[str, Any]:
    """Of its report, which has whatever its method put there."""
    found = record.get("report", {}).get(name)
    return found if isinstance(found, dict) else {}


def cpu_seconds(record: Summary) -> float | None:
    return record["cost"].get("cpu_seconds") if "cost" in record else None


def _has_score(record: Summary) -> bool:
    return record["status"] == "ok" and record["dgr"] is not None


def _by_seed(scored: list[Summary]) -> BySeed:
    return {each["seed"]: each["dgr"] for each in scored if each["dgr"] is not None}


def _remarks(records: list[Summary], scored: list[Summary]) -> Iterator[str]:
    if crashed := [each for each in records if not _has_score(each)]:
        cause = (crashed[0]["error"] or "no score").partition("\n")[0][:200]
        yield f"{len(crashed)} crashed ({cause})"
    for stage, count in Counter(filter(None, (each["failed_stage"] for each in scored))).items():
        yield f"{count} fell short at {stage}"
    if diverged := sum(bool(each.get("diverged")) for each in scored):
        yield f"{diverged} diverged"


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
