"""Tables A1 to A5 of Chang and Bisk, from the records of `EXPERIMENT`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import cast

from peanobench.config.build import build_task
from peanobench.config.schema import TaskConfig
from peanobench.data import Batch, input_keys
from peanobench.metrics.bootstrap import interval_of_sum
from peanobench.metrics.entropy import entropy
from peanobench.reproduction.comparison import Comparison
from peanobench.store.record import Record
from peanobench.utils import stream

EXPERIMENT = "model_successors"
SEEDS = 5
LEVELS = 1, 2, 3, 4

VALIDATION_WORDS = 10_000
ENTROPY = {"non-cumulative": (6.50, 9.41, 9.96, 10.20), "cumulative": (6.50, 8.61, 9.63, 10.39)}
# Under the level that was trained on.
ACCURACY_ALONE = {
    1: (100, 57, 54, 50),
    2: (100, 100, 55, 50),
    3: (100, 100, 100, 66),
    4: (100, 100, 100, 100),
}
# Under the last level. The paper labels the first row "1", but it has level 2 right.
ACCURACY_IN_TURN = {
    2: (100, 100, 54.8, 50.2, 49.8),
    3: (99.8, 94.6, 98.0, 50.8, 49.0),
    4: (100, 100, 100, 99.8, 60.0),
}
# The longest word of the length control, for each horizon of experiment 1.
LENGTHS = {14: 40, 24: 60}
LAST_NAMED_LEVEL = 52

Run = Sequence[Record]
"""One configuration's records, one for each seed."""


def comparisons(config: TaskConfig, runs: Sequence[Run]) -> list[Comparison]:
    """`config` is that of the task, which all the runs share."""
    alone, (in_turn,), written = (
        [run for run in runs if run[0]["paradigm"] == paradigm]
        for paradigm in ("invariance", "lifelong", "inductive")
    )
    by_cell = {(run[0]["depth"], run[0]["horizon"]): run for run in alone}
    return [
        *_entropy(config, [record["seed"] for record in in_turn]),
        *_depth(by_cell),
        *_length(by_cell),
        *_lifelong(in_turn),
        *_chains(written[0]),
        *(figure for run in written for figure in _successor(run)),
    ]


def entropies(samples: Iterable[Batch]) -> dict[str, list[float]]:
    """As the authors' notebook has it, a word that a lower level has shown is not counted again."""
    seen, found = Counter[bytes](), {row: list[float]() for row in ENTROPY}
    for sample in samples:
        seen += (new := Counter(word for word in input_keys(sample.inputs) if word not in seen))
        found["non-cumulative"].append(entropy(new))
        found["cumulative"].append(entropy(seen))
    return found


def _entropy(config: TaskConfig, seeds: list[int]) -> Iterator[Comparison]:
    task = build_task(config)
    by_seed = [
        entropies(
            task.sample_test(level, VALIDATION_WORDS, stream("validation", seed, level))
            for level in LEVELS
        )
        for seed in seeds
    ]
    for row, figures in ENTROPY.items():
        for at, (level, published) in enumerate(zip(LEVELS, figures, strict=True)):
            yield _mean("A1", row, f"level {level}", published, (own[row][at] for own in by_seed))


def _depth(runs: dict[tuple[int, int], Run]) -> Iterator[Comparison]:
    for trained, figures in ACCURACY_ALONE.items():
        for level, published in enumerate(figures, start=1):
            risks = (record["risk"][str(level)] for record in runs[trained, min(LENGTHS)])
            yield _accuracy("A2", f"trained on {trained}", f"level {level}", published, risks)


def _length(runs: dict[tuple[int, int], Run]) -> Iterator[Comparison]:
    for level in LEVELS:
        risks = {20: [record["risk"][str(level)] for record in runs[level, min(LENGTHS)]]}
        for horizon, length in LENGTHS.items():
            risks[length] = [cast(float, each["length_control"]) for each in runs[level, horizon]]
        for length, own in risks.items():
            yield _accuracy("A3", f"trained on {level}", f"length {length}", 100, own)


def _lifelong(run: Run) -> Iterator[Comparison]:
    for last, figures in ACCURACY_IN_TURN.items():
        row = f"trained on {', '.join(map(str, LEVELS[:last]))}"
        for level, published in enumerate(figures, start=1):
            risks = (record["stages"][f"stage_{last}"]["risk"][str(level)] for record in run)
            yield _accuracy("A4", row, f"level {level}", published, risks)


def _chains(run: Run) -> Iterator[Comparison]:
    """A network that gave no automaton counts as having no states."""
    for level in LEVELS:
        reports = (record["report"].get("extraction", {}).get(str(level), {}) for record in run)
        states = (report.get("states", 0) for report in reports)
        yield _mean("A5", f"automaton of level {level}", "states", level + 1, states)


def _successor(run: Run) -> Iterator[Comparison]:
    """The paper's DGR is a sum, and takes in the last training level."""
    inducer = run[0]["config"]["method"]["inducer"]
    order = "shuffled" if inducer.get("shuffle_rules") else "in order"
    row = f"{inducer['cell']}{' with our pointer' * ('pointer' in inducer)}, {order}"
    levels = range(LEVELS[-1], LAST_NAMED_LEVEL + 1)
    sums = (sum(record["risk"][str(level)] for level in levels) for record in run)
    yield _mean("A5", row, "DGR", 0, sums)
    yield _mean("A5", row, "reach", LAST_NAMED_LEVEL, (record["reach"] or 0 for record in run))


def _accuracy(
    table: str, row: str, column: str, published: float, risks: Iterable[float]
) -> Comparison:
    return _mean(table, row, column, published, (100 * (1 - risk) for risk in risks))


def _mean(
    table: str, row: str, column: str, published: float, by_seed: Iterable[float]
) -> Comparison:
    mean = fmean(values := list(by_seed))
    low, high = interval_of_sum([values]) or (mean, mean)
    return Comparison(table, row, column, published, mean, low, high)
