"""Whether test examples are in the training data, going by their content."""

from collections import Counter

from peanobench.audit.findings import Finding, named
from peanobench.audit.samples import Samples, example_keys, valid_part
from peanobench.data import Batch

UNSEEN = Finding("The test sets of unseen levels are not in the training data")
FRESH = Finding("The test sets of training levels are drawn afresh")
# Shares of a test set. Some rejected words are bound to recur, as they are of no level.
MOST_VALID, MOST_IN_ALL, MANY_DISTINCT = 0.1, 0.5, 200
# How far overlap may pass what chance explains, on a test set that is large enough to tell.
MARGIN, FEWEST_DISTINCT = 0.3, 30


def check_unseen(samples: Samples) -> Finding:
    trained = (samples.training[level] for level in range(1, samples.depth + 1))
    seen = {key for batch in trained for key in example_keys(batch)}
    shares = {}
    for level in samples.unseen:
        test = samples.tests[level]
        shares[level], distinct = _share(test, seen)
        valid, _ = _share(valid_part(samples.space, test), seen)
        if valid > MOST_VALID or (shares[level] > MOST_IN_ALL and distinct >= MANY_DISTINCT):
            which = "" if shares[level] >= valid else "valid "
            return UNSEEN.failed(
                f"a leak: {max(shares[level], valid):.0%} of level {level}'s distinct {which}test "
                f"examples are in the training sets of {named(range(1, samples.depth + 1))}"
            )
    level = max(shares, key=shares.__getitem__)
    most = f"the most overlap is {shares[level]:.1%}, at level {level}"
    if shares[level] > MOST_VALID:
        return UNSEEN.refuted(f"{most}, in rejected words")
    return UNSEEN.stands(most if shares[level] else "they have no example in common with it")


def check_fresh(samples: Samples) -> Finding:
    """By Good and Turing, a fresh draw is new about as often as a training example is unique."""
    shares, judged = {}, []
    for level in range(1, samples.depth + 1):
        counts = Counter(example_keys(samples.training[level]))
        tested = example_keys(samples.tests[level])
        shares[level] = sum(key in counts for key in tested) / len(tested)
        by_chance = 1 - list(counts.values()).count(1) / counts.total()
        if len(set(tested)) < FEWEST_DISTINCT or by_chance > 1 - MARGIN:
            continue
        judged.append(level)
        if shares[level] > by_chance + MARGIN:
            return FRESH.failed(
                f"a leak: {shares[level]:.0%} of level {level}'s test set is in its training set, "
                f"where chance explains {by_chance:.0%}"
            )
    grounds = "overlap by level is " + ", ".join(f"{share:.0%}" for share in shares.values())
    if small := [level for level in shares if level not in judged]:
        grounds += f"; {named(small)} {'are' if small[1:] else 'is'} too small to split"
    return FRESH.stands(grounds) if judged else FRESH.untested(grounds)


def _share(batch: Batch, seen: set[tuple[bytes, bytes]]) -> tuple[float, int]:
    """Of its distinct examples, with their number."""
    distinct = set(example_keys(batch)) if len(batch) else set()
    return len(distinct & seen) / max(1, len(distinct)), len(distinct)
