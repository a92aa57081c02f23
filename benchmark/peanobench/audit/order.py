"""Checks that a task's levels differ from each other, and come in order of difficulty.

Difficulty cannot be observed directly. So the checks compute many *measures* that may reflect it,
such as the inputs' entropy, length and nesting, and compare their means between levels. Changes
are z-scores: differences of means, in standard errors.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import NamedTuple, Self

import numpy as np

from peanobench.audit.base import (
    MAX_COUNTED_SYMBOLS,
    Finding,
    Samples,
    example_keys,
    format_levels,
    subsample,
)
from peanobench.automata.algorithms import equivalent
from peanobench.data import PAD, Batch, Floats, Ints, Levels, Space, input_keys
from peanobench.metrics.stats import entropy
from peanobench.task import sample_unseen
from peanobench.utils import stream

ENTROPY_RISES = Finding("The entropy of the inputs rises with the level")
ORDERED = Finding("The levels are in order")
DISTINCT = Finding("No level repeats another")

# The names of three measures, as they are printed.
ENTROPY, LENGTH, STATES = "entropy", "length", "the size of the reference"
# Thresholds on z-scores. Many measures are tried at many steps, so failing a task takes more
# evidence than noticing a change does.
Z_CHANGE, Z_SIGNIFICANT, Z_STEEP = 3.5, 5.0, 8.0
# An estimate of entropy has a bias, which depends a little on the sample's size.
ENTROPY_TOLERANCE = 0.02
MAX_CONTEXT = 3
MAX_MEASURED_SYMBOLS = 2**18
MIN_VALID_EXAMPLES = 3

Step = tuple[int, int]
"""A level and the next one that was measured."""

Brackets = tuple[int, int]
"""An opening and a closing symbol."""


class Estimate(NamedTuple):
    """The mean and variance of a measure over a number of examples."""

    mean: float
    variance: float = 0.0
    examples: int = 1

    @classmethod
    def from_values(cls, values: Floats | Ints) -> Self:
        return cls(float(values.mean()), float(values.var()), len(values))

    def z_score(self, other: Self) -> float:
        """How many standard errors `other` lies above this one."""
        # A small sample may have no variance by luck, so the larger variance is used for both.
        variance = max(self.variance, other.variance) * (1 / self.examples + 1 / other.examples)
        return (other.mean - self.mean) / math.sqrt(variance + 1e-18)


@dataclass(frozen=True)
class SplitMeasures:
    """The measures of the training sets or of the test sets, as `measures[measure][level]`.

    The measure `ENTROPY` is an upper bound on it, and `least_entropy[level]` is a lower one.
    """

    name: str
    measures: Mapping[str, Mapping[int, Estimate]]
    least_entropy: Mapping[int, float]

    def z_scores(self, measure: str) -> dict[Step, float]:
        """The change at each step. It is positive for a rise."""
        by_level = self.measures[measure]
        return {(a, b): by_level[a].z_score(by_level[b]) for a, b in pairwise(by_level)}

    def falls(self, measure: str) -> list[Step]:
        """The steps at which `measure` falls significantly."""
        return [step for step in self.z_scores(measure) if self.falls_between(measure, *step)]

    def falls_between(self, measure: str, low: int, high: int) -> bool:
        """An upper bound may fall just by getting tighter, so entropy must pass the lower one."""
        if measure == ENTROPY and self.measures[ENTROPY][high].mean >= self.least_entropy[low]:
            return False
        return self.mean_falls(measure, low, high)

    def mean_falls(self, measure: str, low: int, high: int) -> bool:
        if not {low, high} <= self.measures.get(measure, {}).keys():
            return False
        before, after = self.measures[measure][low], self.measures[measure][high]
        tolerance = ENTROPY_TOLERANCE * before.mean * (measure == ENTROPY)
        return before.z_score(after) < -Z_SIGNIFICANT and after.mean < before.mean - tolerance

    def separates_levels(self, measure: str) -> bool:
        """Whether `measure` tells most levels apart, in whatever order."""
        ranked = sorted(self.measures[measure].values())
        gaps = [low.z_score(high) > Z_SIGNIFICANT for low, high in pairwise(ranked)]
        return len(gaps) > 1 and sum(gaps) >= 0.75 * len(gaps)

    def describe_fall(self, measure: str, low: int, high: int) -> str:
        before, after = (self.measures[measure][level].mean for level in (low, high))
        before = self.least_entropy[low] if measure == ENTROPY else before
        return (
            f"{measure} falls from {before:.1f} at level {low} to {after:.1f} at level {high}, "
            f"in the {self.name} sets"
        )


def check_entropy(training: SplitMeasures) -> Finding:
    """Check that entropy never falls, and ends above its start. This is only advice."""
    if falls := training.falls(ENTROPY):
        return ENTROPY_RISES.refuted(training.describe_fall(ENTROPY, *falls[0]))
    (first, low), *_, (last, high) = training.measures[ENTROPY].items()
    evidence = (
        f"its upper bound goes from {low.mean:.1f} bits at level {first} to {high.mean:.1f} at "
        f"level {last}"
    )
    if low.z_score(high) > Z_CHANGE:
        return ENTROPY_RISES.not_refuted(evidence)
    if high.mean <= (1 + ENTROPY_TOLERANCE) * training.least_entropy[first]:
        return ENTROPY_RISES.refuted(evidence)
    return ENTROPY_RISES.untested(f"{evidence}, and the bounds are too far apart to tell")


def check_order(splits: list[SplitMeasures]) -> Finding:
    """Check that no measure which tells the levels apart falls from one level to the next.

    A fall is excused at a step where another measure rises that itself never falls.
    """
    rise_counts: dict[str, int] = {}
    for split in splits:
        first, *_, last = split.measures[ENTROPY]
        monotone = {name: split.z_scores(name) for name in split.measures if not split.falls(name)}
        if split.mean_falls(ENTROPY, first, last) and not _all_rise(monotone.get(STATES, {})):
            if split.falls_between(ENTROPY, first, last):
                return ORDERED.failed(split.describe_fall(ENTROPY, first, last))
            if split.falls_between(LENGTH, first, last):
                fall = split.describe_fall(LENGTH, first, last)
                return ORDERED.failed(f"{fall}, and so does the upper bound on entropy")
        for measure in split.measures:
            if measure in (ENTROPY, STATES) or split.separates_levels(measure):
                for step in split.falls(measure):
                    if not any(z.get(step, 0) > Z_CHANGE for z in monotone.values()):
                        return ORDERED.failed(split.describe_fall(measure, *step))
        rise_counts = {
            name: sum(z > Z_CHANGE for z in by_step.values()) for name, by_step in monotone.items()
        }
    if not any(rise_counts.values()):
        return ORDERED.untested("nothing that was measured rises with the level")
    best, steps = max(rise_counts, key=rise_counts.__getitem__), len(splits[-1].z_scores(ENTROPY))
    return ORDERED.not_refuted(
        f"{best} never falls, and rises at {rise_counts[best]} of {steps} steps"
    )


def _all_rise(z_scores: Mapping[Step, float]) -> bool:
    return bool(z_scores) and min(z_scores.values()) > Z_CHANGE


def check_distinct(samples: Samples, splits: list[SplitMeasures], period: int | None) -> Finding:
    """Check that no level is a copy of another, unless the answers come round with a `period`.

    Two neighbours also count as copies if nothing tells them apart, although some measure rises
    steeply at the steps before and after.
    """
    for earlier, level, cause in _exact_copies(samples):
        repeat = f"level {level} repeats level {earlier}"
        if period is not None:
            return DISTINCT.refuted(f"{repeat}, as is to be expected with a period of {period}")
        return DISTINCT.failed(f"{repeat}: {cause}")
    unsure = []
    for split in splits:
        changes = [split.z_scores(measure) for measure in split.measures]
        steps = list(split.z_scores(ENTROPY))
        for index, step in enumerate(steps):
            changed = any(abs(each.get(step, 0)) > Z_CHANGE for each in changes)
            if changed or _answers_differ(samples, *step):
                continue
            around = [each for each in steps[max(0, index - 1) : index + 2] if each != step]
            for measure, by_step in zip(split.measures, changes, strict=True):
                monotone = step in by_step and not split.falls(measure)
                if monotone and around and all(by_step.get(each, 0) > Z_STEEP for each in around):
                    return DISTINCT.failed(
                        f"level {step[1]} repeats level {step[0]}: nothing tells their "
                        f"{split.name} sets apart, though {measure} rises at the steps around"
                    )
            unsure += [step[1]] if split is splits[-1] else []
    evidence = "no two are drawn alike, or have the same examples"
    if len(unsure) == len(samples.tests) - 1:
        return DISTINCT.untested(f"{evidence}; but no measure tells any two apart")
    if unsure:
        evidence += f"; but no measure tells {format_levels(unsure)} from the one before"
    return DISTINCT.not_refuted(evidence)


def _exact_copies(samples: Samples) -> Iterator[tuple[int, int, str]]:
    """Yield (earlier level, level, evidence) where two levels give the same set of examples."""
    task, same_seed = samples.task, "one seed draws the same examples from both"
    tests = samples.full_tests
    sources: list[tuple[str, Levels, Callable[[int], Batch]]] = [
        ("they have the same examples", tests, lambda level: tests[level]),
        (same_seed, samples.tests, lambda level: sample_unseen(task, level, 50, stream("audit"))),
        (same_seed, samples.training, lambda level: task.sample(level, 200, stream("audit"))),
    ]
    for cause, levels, draw in sources:
        first_with: dict[int, int] = {}
        for level in levels:
            content = hash(frozenset(example_keys(draw(level))))
            if (first := first_with.setdefault(content, level)) != level:
                yield first, level, cause


def _answers_differ(samples: Samples, low: int, high: int) -> bool:
    """Whether two levels answer some input differently."""
    if low in samples.automata and high in samples.automata:
        return not equivalent(samples.automata[low], samples.automata[high])
    answers = dict(example_keys(samples.full_tests[low]))
    examples = example_keys(samples.full_tests[high])
    return any(answers.get(word, answer) != answer for word, answer in examples)


# The measures.


def measure_splits(samples: Samples) -> list[SplitMeasures]:
    """Measure every level. Returns the results for the training sets, then for the test sets."""
    brackets = _find_brackets(samples)

    def measure_split(split: str, sets: Levels) -> SplitMeasures:
        measures: dict[str, dict[int, Estimate]] = {}
        for level, batch in sets.items():
            estimates = _measure_batch(samples, batch, brackets)
            if level in samples.automata:
                estimates[STATES] = Estimate(len(samples.automata[level]))
            for measure, estimate in estimates.items():
                measures.setdefault(measure, {})[level] = estimate
        least = {level: empirical_entropy(subsample(each).inputs) for level, each in sets.items()}
        return SplitMeasures(split, measures, least)

    return [measure_split("training", samples.training), measure_split("test", samples.full_tests)]


def _measure_batch(
    samples: Samples, batch: Batch, brackets: Sequence[Brackets]
) -> dict[str, Estimate]:
    space = samples.space
    count = max(100, MAX_MEASURED_SYMBOLS // max(1, batch.inputs[0].size))
    batch = subsample(subsample(batch), count)
    estimates = {ENTROPY: Estimate.from_values(code_lengths(batch.inputs, len(space.symbols)))}
    valid = samples.valid(batch)
    if len(valid) < MIN_VALID_EXAMPLES:
        return estimates
    values = measure_inputs(space, valid.inputs, brackets)
    # Labels say nothing about difficulty where they only accept or reject.
    if valid is batch:
        targets = batch.targets.reshape(len(batch), -1)
        values["the highest label"] = targets.max(axis=1, initial=PAD)
        values["the sum of the labels"] = targets.clip(min=0).sum(axis=1)
    return estimates | {name: Estimate.from_values(each) for name, each in values.items()}


def measure_inputs(space: Space, inputs: Ints, brackets: Sequence[Brackets]) -> dict[str, Ints]:
    """Length, longest run, symbol counts and nesting depths, by name. Each has the shape (n,)."""
    words = inputs.reshape(len(inputs), -1)
    values = {LENGTH: (words != PAD).sum(axis=1), "the longest run": _longest_run(words)}
    for symbol, name in enumerate(space.symbols[:MAX_COUNTED_SYMBOLS]):
        values[f"the count of {name!r}"] = (words == symbol).sum(axis=1)
    for opening, closing in brackets:
        depths = ((words == opening).astype(np.int32) - (words == closing)).cumsum(axis=1)
        name = f"the nesting of {space.symbols[opening]!r} and {space.symbols[closing]!r}"
        values[name] = depths.max(axis=1, initial=0)
    return values


def _find_brackets(samples: Samples) -> list[Brackets]:
    """Find the pairs of symbols where, in valid words, a prefix rarely has more of the second."""
    space, batches = samples.space, samples.training.values()
    symbols = range(min(len(space.symbols), MAX_COUNTED_SYMBOLS))
    valid = Batch.join(subsample(samples.valid(each), 50) for each in batches)
    if space.form == "grid" or not len(valid):
        return []
    counts = [(valid.inputs == symbol).cumsum(axis=1, dtype=np.int32) for symbol in symbols]
    return [
        (opening, closing)
        for opening, closing in permutations(symbols, 2)
        if counts[closing].any() and (counts[opening] < counts[closing]).any(axis=1).mean() < 0.1
    ]


def _longest_run(words: Ints) -> Ints:
    """For each word, the most times in a row that a symbol repeats the one before it."""
    repeats = (words[:, 1:] == words[:, :-1]) & (words[:, 1:] != PAD)
    total = repeats.cumsum(axis=1)
    runs = total - np.maximum.accumulate(np.where(repeats, 0, total), axis=1)
    return np.asarray(runs.max(axis=1, initial=0))


def empirical_entropy(inputs: Ints) -> float:
    """The entropy of the inputs' frequencies in bits, which is at most log2 of their number."""
    return entropy(Counter(input_keys(inputs)))


def code_lengths(inputs: Ints, symbols: int) -> Floats:
    """The bits that each input takes under the best n-gram model, with the shape (n,).

    Their mean bounds the entropy from above. Unlike `empirical_entropy`, it keeps rising when all
    the inputs are distinct. The model sees up to `MAX_CONTEXT` symbols, and predicts each position
    from the counts at all the other positions (leave-one-out), with 1/2 added to each count.

    Args:
        inputs: Padded inputs of shape (n, ...).
        symbols: The size of the alphabet.
    """
    words = inputs.reshape(len(inputs), -1).astype(np.int64)
    # Padding becomes token 0, which also marks a word's start and its end.
    tokens = np.pad(words - PAD, [(0, 0), (MAX_CONTEXT, 1)])
    predicted = np.arange(words.shape[1] + 1) <= (words != PAD).sum(axis=1)[:, None]
    rows, positions = np.nonzero(predicted)
    context, best = np.zeros(len(rows), dtype=np.int64), None
    for back in range(1, MAX_CONTEXT + 2):
        ngram = context * (symbols + 1) + tokens[rows, positions + MAX_CONTEXT]
        p = (_occurrences(ngram) - 0.5) / (_occurrences(context) - 1 + 0.5 * (symbols + 1))
        bits = np.bincount(rows, -np.log2(p), len(words))
        best = bits if best is None or bits.sum() < best.sum() else best
        context = context * (symbols + 1) + tokens[rows, positions + MAX_CONTEXT - back]
    return np.asarray(best)


def _occurrences(values: Ints) -> Ints:
    """For each element, how often its value occurs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]
