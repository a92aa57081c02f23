"""Checks that a task cannot be solved by memorising its training data, or by a shortcut.

A shortcut is a surface feature of an input, such as its length, that predicts the answer.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from statistics import fmean

import numpy as np

from peanobench.audit.base import (
    MAX_COUNTED_SYMBOLS,
    Finding,
    Samples,
    example_keys,
    format_levels,
    subsample,
)
from peanobench.data import PAD, Batch, Ints, Space, ranked_counts, subset, word_lengths
from peanobench.task import Finite
from peanobench.utils import stream

UNSEEN = Finding("The test sets of unseen levels are not in the training data")
FRESH = Finding("The test sets of training levels are drawn afresh")
NO_LENGTH_LEAK = Finding("An input's length does not give its answer away")
NO_SHORTCUT = Finding("No shortcut scores well")

# The share of an unseen level's test set that may be in the training data. Rejected words belong
# to no level and are bound to recur, so the limit on all words is laxer, and only for large sets.
MAX_VALID_OVERLAP, MAX_TOTAL_OVERLAP, LARGE_TEST_SET = 0.1, 0.5, 200
# How far a training level's overlap may exceed chance, given enough distinct test examples.
OVERLAP_MARGIN, MIN_DISTINCT = 0.3, 30
# A shortcut's score is 0 for guessing and 1 for no error.
LEAK_SCORE, SHORTCUT_SCORE = 0.9, 0.4
MIN_EXAMPLES_PER_LABEL = 10

Feature = Callable[[Space, Ints], Ints]
"""From inputs of shape (n, T) to a feature of shape (n, width)."""

FeatureScores = Mapping[str, Mapping[int, tuple[float, float]]]
"""(accuracy, score), by the feature's name and then by level."""

LENGTH_FEATURES: dict[str, Feature] = {
    "length": lambda space, inputs: word_lengths(inputs)[:, None],
    "length parity": lambda space, inputs: word_lengths(inputs)[:, None] % 2,
    "length modulo 3": lambda space, inputs: word_lengths(inputs)[:, None] % 3,
}
SYMBOL_FEATURES: dict[str, Feature] = {
    "the first symbol": lambda space, inputs: _pad_one(inputs)[:, :1],
    "the last symbol": lambda space, inputs: np.take_along_axis(
        _pad_one(inputs), word_lengths(inputs)[:, None] - 1, axis=1
    ),
    "comparing the symbols' counts": ranked_counts,
}


def check_unseen(samples: Samples) -> Finding:
    """Check that the test examples above the depth do not occur in the training sets."""
    trained = (samples.training[level] for level in range(1, samples.depth + 1))
    seen = {key for batch in trained for key in example_keys(batch)}
    shares = {}
    for level in samples.unseen:
        test = samples.tests[level]
        shares[level], distinct = _overlap(test, seen)
        valid, _ = _overlap(samples.valid(test), seen)
        is_leak = valid > MAX_VALID_OVERLAP or (
            shares[level] > MAX_TOTAL_OVERLAP and distinct >= LARGE_TEST_SET
        )
        # A rule that changes shows only on inputs that recur, and memorising them cannot solve it.
        if is_leak and not samples.fixed_answers.fail:
            which = "" if shares[level] >= valid else "valid "
            return UNSEEN.failed(
                f"a leak: {max(shares[level], valid):.0%} of level {level}'s distinct {which}test "
                f"examples are in the training sets of {format_levels(range(1, samples.depth + 1))}"
            )
    level = max(shares, key=shares.__getitem__)
    worst = f"the most overlap is {shares[level]:.1%}, at level {level}"
    if shares[level] > MAX_VALID_OVERLAP:
        if samples.fixed_answers.fail:
            return UNSEEN.refuted(f"{worst}; that is no leak, as the answers change with the level")
        return UNSEEN.refuted(f"{worst}, in rejected words")
    return UNSEEN.not_refuted(worst if shares[level] else "they have no example in common with it")


def _overlap(batch: Batch, seen: set[tuple[bytes, bytes]]) -> tuple[float, int]:
    """The share of the distinct examples of `batch` that are in `seen`, and how many it has."""
    distinct = set(example_keys(batch)) if len(batch) else set()
    return len(distinct & seen) / max(1, len(distinct)), len(distinct)


def check_fresh(samples: Samples) -> Finding:
    """Check that a training level's test set overlaps its training set only as chance explains.

    Chance is the Good-Turing estimate: the probability that a fresh draw is new is about the share
    of the training examples that occur exactly once.
    """
    shares, judged, unsplit = {}, [], []
    for level in range(1, samples.depth + 1):
        counts = Counter(example_keys(samples.training[level]))
        tested = example_keys(samples.tests[level])
        shares[level] = sum(key in counts for key in tested) / len(tested)
        by_chance = 1 - list(counts.values()).count(1) / counts.total()
        if isinstance(samples.task, Finite) and set(tested) == counts.keys():
            unsplit.append(level)
            continue
        if shares[level] and (len(set(tested)) < MIN_DISTINCT or by_chance > 1 - OVERLAP_MARGIN):
            continue
        judged.append(level)
        if shares[level] > by_chance + OVERLAP_MARGIN:
            return FRESH.failed(
                f"a leak: {shares[level]:.0%} of level {level}'s test set is in its training set, "
                f"where chance explains {by_chance:.0%}"
            )
    evidence = "overlap by level is " + ", ".join(f"{share:.0%}" for share in shares.values())
    if unsplit:
        return FRESH.refuted(f"{evidence}; nothing is held out of {format_levels(unsplit)}")
    if small := [level for level in shares if level not in judged]:
        evidence += (
            f"; too few distinct examples to tell a leak from chance at {format_levels(small)}"
        )
    return FRESH.not_refuted(evidence) if judged else FRESH.untested(evidence)


def check_shortcuts(samples: Samples) -> list[Finding]:
    """Predict each level's answers from each feature. Only length can make the task fail."""
    claims, space = (NO_LENGTH_LEAK, NO_SHORTCUT), samples.space
    if space.form == "grid":
        return [claim.untested("the features are those of words") for claim in claims]
    features = LENGTH_FEATURES | (
        SYMBOL_FEATURES if len(space.symbols) <= MAX_COUNTED_SYMBOLS and not space.real else {}
    )
    scores: dict[str, dict[int, tuple[float, float]]] = {name: {} for name in features}
    for level, test in samples.full_tests.items():
        if (problem := _as_classification(space, subsample(test))) is not None:
            batch, answers, chance = problem
            for name, feature in features.items():
                values = feature(space, batch.inputs)
                accuracy = _lookup_accuracy(values, answers, balanced=chance > 0)
                scores[name][level] = accuracy, (accuracy - chance) / (1 - chance)
    if not scores["length"]:
        cause = f"no level has {MIN_EXAMPLES_PER_LABEL} examples of each of two answers"
        return [claim.untested(cause) for claim in claims]
    by_length = {name: scores[name] for name in LENGTH_FEATURES}
    return [_judge_length(by_length, samples.depth), _judge_shortcuts(scores, samples.depth)]


def _judge_length(scores: FeatureScores, depth: int) -> Finding:
    for name, by_level in scores.items():
        leaks = {level: right for level, (right, score) in by_level.items() if score >= LEAK_SCORE}
        # An early level may really be that simple, and methods are never ranked on it.
        if leaks and (max(leaks) > depth or len(leaks) == len(by_level)):
            return NO_LENGTH_LEAK.failed(
                f"a leak: {name} alone gets {fmean(leaks.values()):.0%} right "
                f"at {format_levels(leaks)}"
            )
    name, accuracy, _ = _best_feature(scores, depth)
    return NO_LENGTH_LEAK.not_refuted(f"{name} alone gets {accuracy:.0%} right")


def _judge_shortcuts(scores: FeatureScores, depth: int) -> Finding:
    name, accuracy, score = _best_feature(scores, depth)
    evidence = f"the best of {len(scores)}, {name}, gets {accuracy:.0%} right"
    if score >= SHORTCUT_SCORE:
        return NO_SHORTCUT.refuted(evidence)
    return NO_SHORTCUT.not_refuted(evidence)


def _best_feature(scores: FeatureScores, depth: int) -> tuple[str, float, float]:
    """Return (name, mean accuracy, mean score), over the unseen levels if any were scored."""
    means = []
    for name, by_level in scores.items():
        unseen = [pair for level, pair in by_level.items() if level > depth]
        accuracy, score = map(fmean, zip(*(unseen or by_level.values()), strict=True))
        means.append((name, accuracy, score))
    return max(means, key=lambda each: each[2])


def _as_classification(space: Space, batch: Batch) -> tuple[Batch, Ints, float] | None:
    """Treat each distinct answer as a class. Returns None if there are too few examples.

    Otherwise returns the examples to use, the class of each, and the accuracy of guessing.
    """
    targets = batch.targets.reshape(len(batch), -1)
    _, answers, counts = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    if space.form != "word":
        return (batch, answers, 0.0) if len(batch) >= 2 * MIN_EXAMPLES_PER_LABEL else None
    if (common := counts >= MIN_EXAMPLES_PER_LABEL).sum() < 2:
        return None
    rows = np.flatnonzero(common[answers])
    return subset(batch, rows), answers[rows], 1 / int(common.sum())


def _lookup_accuracy(features: Ints, answers: Ints, balanced: bool) -> float:
    """The accuracy of a lookup table from feature to answer, by two-fold cross-validation.

    If `balanced`, every class has the same total weight. A feature value that the table lacks gets
    the answer of the next larger one.
    """
    keys = np.unique(features, axis=0, return_inverse=True)[1]
    weights = 1 / np.bincount(answers)[answers] if balanced else np.ones(len(answers))
    first_half = stream("audit").permutation(len(answers)) % 2 == 0
    right = np.full(len(answers), False)
    for train in first_half, ~first_half:
        known, rows = np.unique(keys[train], return_inverse=True)
        votes = np.zeros((len(known), answers.max() + 1))
        np.add.at(votes, (rows, answers[train]), weights[train])
        nearest = known.searchsorted(keys[~train]).clip(max=len(known) - 1)
        right[~train] = votes.argmax(axis=1)[nearest] == answers[~train]
    return float(np.average(right, weights=weights))


def _pad_one(inputs: Ints) -> Ints:
    """Add a column of padding, so that even the empty word has a first and a last position."""
    return np.pad(inputs, [(0, 0), (0, 1)], constant_values=PAD)
