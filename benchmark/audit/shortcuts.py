"""Whether a surface feature of an input gives its answer away."""

from collections.abc import Callable, Mapping
from statistics import fmean

import numpy as np

from peanobench.audit.findings import Finding, named
from peanobench.audit.samples import Samples, at_most
from peanobench.data import PAD, Batch, Ints, Space, ranked_counts, subset, word_lengths
from peanobench.utils import stream

Feature = Callable[[Space, Ints], Ints]

NOT_BY_LENGTH = Finding("An input's length does not give its answer away")
NO_SHORTCUT = Finding("No shortcut scores well")
# A score is 0 for guessing and 1 for no error.
GIVEN_AWAY, WELL = 0.9, 0.4
FEWEST_OF_A_LABEL = 10
MOST_COUNTED_SYMBOLS = 64

OF_LENGTH: dict[str, Feature] = {
    "length": lambda space, inputs: word_lengths(inputs)[:, None],
    "length parity": lambda space, inputs: word_lengths(inputs)[:, None] % 2,
    "length modulo 3": lambda space, inputs: word_lengths(inputs)[:, None] % 3,
}
OF_SYMBOLS: dict[str, Feature] = {
    "the first symbol": lambda space, inputs: _padded(inputs)[:, :1],
    "the last symbol": lambda space, inputs: np.take_along_axis(
        _padded(inputs), word_lengths(inputs)[:, None] - 1, axis=1
    ),
    "comparing the symbols' counts": ranked_counts,
}


def check_shortcuts(samples: Samples) -> list[Finding]:
    claims, space = (NOT_BY_LENGTH, NO_SHORTCUT), samples.space
    if space.form == "grid":
        return [claim.untested("the features are those of words") for claim in claims]
    features = OF_LENGTH | (OF_SYMBOLS if len(space.symbols) <= MOST_COUNTED_SYMBOLS else {})
    scores: dict[str, dict[int, tuple[float, float]]] = {name: {} for name in features}
    for level, whole in samples.whole.items():
        if (case := _case(space, at_most(whole))) is not None:
            batch, answers, chance = case
            for name, feature in features.items():
                accuracy = _accuracy(feature(space, batch.inputs), answers, by_label=chance > 0)
                scores[name][level] = accuracy, (accuracy - chance) / (1 - chance)
    if not scores["length"]:
        cause = f"no level has {FEWEST_OF_A_LABEL} examples of each of two answers"
        return [claim.untested(cause) for claim in claims]
    by_length = {name: scores[name] for name in OF_LENGTH}
    return [_length(by_length, samples.depth), _best(scores, samples.depth)]


def _length(scores: Mapping[str, Mapping[int, tuple[float, float]]], depth: int) -> Finding:
    for name, own in scores.items():
        given = {level: right for level, (right, score) in own.items() if score >= GIVEN_AWAY}
        # A first level may be that simple, and is never ranked on.
        if given and (max(given) > depth or len(given) == len(own)):
            return NOT_BY_LENGTH.failed(
                f"a leak: {name} alone gets {fmean(given.values()):.0%} right at {named(given)}"
            )
    name, accuracy, _ = _top(scores, depth)
    return NOT_BY_LENGTH.stands(f"{name} alone gets {accuracy:.0%} right")


def _best(scores: Mapping[str, Mapping[int, tuple[float, float]]], depth: int) -> Finding:
    name, accuracy, score = _top(scores, depth)
    grounds = f"the best of {len(scores)}, {name}, gets {accuracy:.0%} right"
    return NO_SHORTCUT.refuted(grounds) if score >= WELL else NO_SHORTCUT.stands(grounds)


def _top(
    scores: Mapping[str, Mapping[int, tuple[float, float]]], depth: int
) -> tuple[str, float, float]:
    """The best feature, with its mean accuracy and score: on unseen levels, if any were judged."""
    means = []
    for name, own in scores.items():
        pairs = [pair for level, pair in own.items() if level > depth] or list(own.values())
        accuracy, score = map(fmean, zip(*pairs, strict=True))
        means.append((name, accuracy, score))
    return max(means, key=lambda each: each[2])


def _case(space: Space, batch: Batch) -> tuple[Batch, Ints, float] | None:
    """The examples to judge by, a number for each one's answer, and the accuracy of guessing."""
    targets = batch.targets.reshape(len(batch), -1)
    _, answers, counts = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    if space.form != "word":
        return (batch, answers, 0.0) if len(batch) >= 2 * FEWEST_OF_A_LABEL else None
    if (common := counts >= FEWEST_OF_A_LABEL).sum() < 2:
        return None
    rows = np.flatnonzero(common[answers])
    return subset(batch, rows), answers[rows], 1 / int(common.sum())


def _accuracy(features: Ints, answers: Ints, by_label: bool) -> float:
    """Of a table from feature to answer that is made from one half, and tried on the other.

    `by_label` lets each answer count the same. A feature that the table lacks takes the next.
    """
    cases = np.unique(features, axis=0, return_inverse=True)[1]
    weights = 1 / np.bincount(answers)[answers] if by_label else np.ones(len(answers))
    halves = stream("audit").permutation(len(answers)) % 2 == 0
    right = np.full(len(answers), False)
    for half in halves, ~halves:
        known, places = np.unique(cases[half], return_inverse=True)
        votes = np.zeros((len(known), answers.max() + 1))
        np.add.at(votes, (places, answers[half]), weights[half])
        nearest = known.searchsorted(cases[~half]).clip(max=len(known) - 1)
        right[~half] = votes.argmax(axis=1)[nearest] == answers[~half]
    return float(np.average(right, weights=weights))


def _padded(inputs: Ints) -> Ints:
    """So that even the empty word has a first and a last place."""
    return np.pad(inputs, [(0, 0), (0, 1)], constant_values=PAD)
