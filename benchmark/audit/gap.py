"""The data successor, and the two properties that Chang and Bisk ask of its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from peanobench.audit.findings import Finding, Verdict, named
from peanobench.audit.measures import Estimate, of_inputs
from peanobench.audit.order import SURE
from peanobench.audit.runs import can_write, holds, rewritten
from peanobench.audit.samples import Samples, at_most, valid_part
from peanobench.data import PAD, pad_words
from peanobench.task import Transducer
from peanobench.utils import stream

CARRIES = Finding("The task's transducer carries each level's words to the next's")
FREQUENCIES = Finding("It writes them as often as the next level has them")
CONSTANT = Finding("The difficulty gap becomes constant")
NO_SIMPLER = Finding("No subsequence of the levels has a simpler step")
NO_TRANSDUCER = "the task offers no transducer"
WORDS = 200
# Of what it writes, the share that must be in the next level. The rest is discarded.
FEWEST_KEPT = 0.5

Words = list[list[int]]


@dataclass(frozen=True)
class Gap:
    """`sizes` are those of the transducers, by the level that they start from."""

    sizes: Mapping[int, int]
    carries: Finding
    frequencies: Finding
    constant: Finding
    no_simpler: Finding

    @property
    def findings(self) -> list[Finding]:
        return [self.carries, self.frequencies, self.constant, self.no_simpler]


def check_gap(samples: Samples) -> Gap:
    offered = {level: samples.task.transducer(level) for level in list(samples.training)[:-1]}
    steps = {level: each for level, each in offered.items() if each is not None}
    if not steps:
        carries, frequencies, constant = (
            claim.untested(NO_TRANSDUCER) for claim in (CARRIES, FREQUENCIES, CONSTANT)
        )
        return Gap({}, carries, frequencies, constant, _by_growth(samples))
    sizes = {level: each.size for level, each in steps.items()}
    carries, frequencies = _tried(samples, steps)
    if carries.verdict is Verdict.REFUTED:
        cause = "the transducer is not the task's step"
        constant, no_simpler = CONSTANT.untested(cause), NO_SIMPLER.untested(cause)
    else:
        constant, no_simpler = _constant(sizes), _no_simpler(samples, steps)
    return Gap(sizes, carries, frequencies, constant, no_simpler)


def _tried(samples: Samples, steps: Mapping[int, Transducer]) -> tuple[Finding, Finding]:
    skipped, unlike = FREQUENCIES.untested("that follows only if it carries them"), None
    if not (levels := _with_automata(samples, steps)):
        return CARRIES.untested("without reference automata, a word's level is unknown"), skipped
    for level in levels:
        transducer, rng = steps[level], stream("audit", level)
        lower, upper = samples.automata[level], samples.automata[level + 1]
        if strange := transducer.symbols - set(range(len(samples.space.symbols))):
            return CARRIES.refuted(
                f"it has the symbol {strange.pop()!r}, an index of none"
            ), skipped
        wanted = _words(samples, level + 1)
        if missed := sum(not can_write(transducer, lower, word) for word in wanted):
            cause = f"it cannot write {missed} of {len(wanted)} words of level {level + 1}"
            return CARRIES.refuted(cause), skipped
        runs = (rewritten(transducer, word, rng) for word in _words(samples, level))
        written = [word for word in runs if word is not None]
        kept = [word for word in written if holds(upper, word)]
        if len(kept) < FEWEST_KEPT * max(1, len(written)):
            cause = f"of {len(written)} words that it wrote, {len(kept)} are of level {level + 1}"
            return CARRIES.refuted(cause), skipped
        # A test set has only words that the level below lacks, if there are such.
        new = [word for word in kept if not holds(lower, word)] or kept
        unlike = unlike or _unlike(samples, new, wanted, level + 1)
    grounds = f"from {named(levels)}: it can write every word tried, and mostly stays in the level"
    frequencies = FREQUENCIES.stands("in length, runs and counts of symbols")
    return CARRIES.stands(grounds), FREQUENCIES.refuted(unlike) if unlike else frequencies


def _unlike(samples: Samples, written: Words, wanted: Words, level: int) -> str | None:
    ours, theirs = (of_inputs(samples.space, pad_words(each), []) for each in (written, wanted))
    for name in ours if wanted else []:
        made, real = Estimate.of(ours[name]), Estimate.of(theirs[name])
        if abs(made.rise_to(real)) > SURE:
            return f"{name} is {made.mean:.1f} in its words, and {real.mean:.1f} at level {level}"
    return None


def _constant(sizes: Mapping[int, int]) -> Finding:
    listed = list(sizes.values())
    if len(listed) < 3:
        return CONSTANT.untested("it takes three steps to tell")
    if len(set(late := listed[(len(listed) - 1) // 2 :])) == 1:
        start = next(level for level, size in sizes.items() if size == late[0])
        return CONSTANT.stands(f"it is {late[0]} from level {start} to {max(sizes) + 1}")
    return CONSTANT.refuted(f"by level, it is {_listed(listed)}")


def _no_simpler(samples: Samples, steps: Mapping[int, Transducer]) -> Finding:
    """The search is small: among the task's own transducers, and parts of them."""
    sizes = [each.size for each in steps.values()]
    if period := _period(sizes):
        return NO_SIMPLER.refuted(f"the gap has the period {period}: {_listed(sizes)}")
    if not (levels := _with_automata(samples, steps)[1:]):
        return NO_SIMPLER.untested("it takes reference automata of three levels to tell")
    least = {level: _pruned(samples, steps[level], level).size for level in levels}
    simpler = [level for level in levels if least[level] < max(least.values())]
    # The first levels may be simpler for being small, so the smaller step must come back.
    if any(high - low > 1 for low, high in pairwise(simpler)):
        return NO_SIMPLER.refuted(f"fewer rules will do from {named(simpler)}")
    return NO_SIMPLER.stands(
        f"without its spare rules, the transducer has the sizes {_listed(list(least.values()))}"
    )


def _by_growth(samples: Samples) -> Finding:
    states = [
        len(samples.automata[level]) for level in samples.training if level in samples.automata
    ]
    if period := _period(added := [high - low for low, high in pairwise(states)]):
        grounds = f"the references add {_listed(added)} states, which has the period {period}"
        return NO_SIMPLER.refuted(grounds)
    return NO_SIMPLER.untested(NO_TRANSDUCER)


def _pruned(samples: Samples, transducer: Transducer, level: int) -> Transducer:
    """Without each rule in turn that the words of the next level can do without."""
    source, wanted = samples.automata[level], _words(samples, level + 1)
    for rule in list(transducer.rules):
        smaller = replace(transducer, rules=[each for each in transducer.rules if each is not rule])
        if all(can_write(smaller, source, word) for word in wanted):
            transducer = smaller
    return transducer


def _period(values: Sequence[int]) -> int | None:
    """Of all but the first, if they come round twice and are not all the same."""
    later = list(values[1:])
    periods = range(2, len(later) // 2 + 1) if len(set(later)) > 1 else ()
    return next((each for each in periods if later[each:] == later[:-each]), None)


def _with_automata(samples: Samples, steps: Mapping[int, Transducer]) -> list[int]:
    return [level for level in steps if {level, level + 1} <= samples.automata.keys()]


def _words(samples: Samples, level: int) -> Words:
    inputs = at_most(valid_part(samples.space, samples.whole[level]), WORDS).inputs
    return [row[row != PAD].tolist() for row in inputs]


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
