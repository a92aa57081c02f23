"""Checks of the difficulty gap between levels, after section 3 of Chang and Bisk.

A task may offer a *transducer*, a small random machine that rewrites the words of one level as
words of the next. Its size is the *difficulty gap*. The paper asks that the gap becomes constant
(definition 3.1), and that no subsequence of the levels has a smaller one (definition 3.2).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from peanobench.audit.base import (
    Finding,
    Samples,
    Verdict,
    format_levels,
    subsample,
)
from peanobench.audit.order import Z_SIGNIFICANT, Estimate, measure_inputs
from peanobench.automata.automaton import NOWHERE, Automaton, reachable
from peanobench.data import PAD, REJECT, pad_words
from peanobench.task import Rule, Transducer
from peanobench.utils import stream

COVERS = Finding("The task's transducer carries each level's words to the next's")
FREQUENCIES = Finding("It writes them as often as the next level has them")
CONSTANT = Finding("The difficulty gap becomes constant")
NO_SIMPLER = Finding("No subsequence of the levels has a simpler step")
NO_TRANSDUCER = "the task offers no transducer"

WORDS_PER_LEVEL = 200
# The share of a transducer's outputs that must be in the next level. The rest is discarded.
MIN_KEPT_SHARE = 0.5
# A run that takes more steps than this for each input symbol is taken to be in a loop.
MAX_STEPS_PER_SYMBOL = 20

Words = list[list[int]]


@dataclass(frozen=True)
class Gap:
    """The four findings on the gap. `sizes[level]` is the size of the transducer from `level`."""

    sizes: Mapping[int, int]
    covers: Finding
    frequencies: Finding
    constant: Finding
    no_simpler: Finding

    @property
    def findings(self) -> list[Finding]:
        return [self.covers, self.frequencies, self.constant, self.no_simpler]


def check_gap(samples: Samples) -> Gap:
    """Check that the task's transducers produce its levels, and then judge their sizes."""
    offered = {level: samples.task.transducer(level) for level in list(samples.training)[:-1]}
    transducers = {level: each for level, each in offered.items() if each is not None}
    if not transducers:
        covers, frequencies, constant = (
            claim.untested(NO_TRANSDUCER) for claim in (COVERS, FREQUENCIES, CONSTANT)
        )
        return Gap({}, covers, frequencies, constant, _check_reference_growth(samples))
    sizes = {level: each.size for level, each in transducers.items()}
    covers, frequencies = _check_transducers(samples, transducers)
    if covers.verdict is Verdict.REFUTED:
        cause = "the transducer is not the task's step"
        constant, no_simpler = CONSTANT.untested(cause), NO_SIMPLER.untested(cause)
    else:
        constant, no_simpler = _check_constant(sizes), _check_no_simpler(samples, transducers)
    return Gap(sizes, covers, frequencies, constant, no_simpler)


def _check_transducers(
    samples: Samples, transducers: Mapping[int, Transducer]
) -> tuple[Finding, Finding]:
    """Check that each can write the next level's words, and does so at the right frequencies."""
    skipped, mismatch = FREQUENCIES.untested("that follows only if it carries them"), None
    if not (levels := _levels_with_automata(samples, transducers)):
        return COVERS.untested("without reference automata, a word's level is unknown"), skipped
    for level in levels:
        transducer, rng = transducers[level], stream("audit", level)
        lower, upper = samples.automata[level], samples.automata[level + 1]
        if unknown := transducer.symbols - set(range(len(samples.space.symbols))):
            return COVERS.refuted(f"it has the symbol {unknown.pop()!r}, an index of none"), skipped
        wanted = _valid_words(samples, level + 1)
        if missed := sum(not can_write(transducer, lower, word) for word in wanted):
            cause = f"it cannot write {missed} of {len(wanted)} words of level {level + 1}"
            return COVERS.refuted(cause), skipped
        runs = (rewrite(transducer, word, rng) for word in _valid_words(samples, level))
        written = [word for word in runs if word is not None]
        kept = [word for word in written if _accepts(upper, word)]
        if len(kept) < MIN_KEPT_SHARE * max(1, len(written)):
            cause = f"of {len(written)} words that it wrote, {len(kept)} are of level {level + 1}"
            return COVERS.refuted(cause), skipped
        # A test set has only words that the level below lacks, if there are any.
        new = [word for word in kept if not _accepts(lower, word)] or kept
        mismatch = mismatch or _find_mismatch(samples, new, wanted, level + 1)
    evidence = (
        f"from {format_levels(levels)}: it can write every word tried, "
        "and mostly stays in the level"
    )
    frequencies = FREQUENCIES.not_refuted("in length, runs and counts of symbols")
    return COVERS.not_refuted(evidence), FREQUENCIES.refuted(mismatch) if mismatch else frequencies


def _find_mismatch(samples: Samples, written: Words, wanted: Words, level: int) -> str | None:
    """Describe the first measure in which the `written` words differ from the level's own."""
    ours, theirs = (
        measure_inputs(samples.space, pad_words(each), []) for each in (written, wanted)
    )
    for name in ours if wanted else []:
        made, real = Estimate.from_values(ours[name]), Estimate.from_values(theirs[name])
        if abs(made.z_score(real)) > Z_SIGNIFICANT:
            return f"{name} is {made.mean:.1f} in its words, and {real.mean:.1f} at level {level}"
    return None


def _check_constant(sizes: Mapping[int, int]) -> Finding:
    """Check that the size stays the same over the later half of the steps."""
    values = list(sizes.values())
    if len(values) < 3:
        return CONSTANT.untested("it takes three steps to tell")
    if len(set(late := values[(len(values) - 1) // 2 :])) == 1:
        start = next(level for level, size in sizes.items() if size == late[0])
        return CONSTANT.not_refuted(f"it is {late[0]} from level {start} to {max(sizes) + 1}")
    return CONSTANT.refuted(f"by level, it is {_join(values)}")


def _check_no_simpler(samples: Samples, transducers: Mapping[int, Transducer]) -> Finding:
    """Look for recurring steps that are simpler, but only among subsets of the task's own rules."""
    sizes = [each.size for each in transducers.values()]
    if period := _find_period(sizes):
        return NO_SIMPLER.refuted(f"the gap has the period {period}: {_join(sizes)}")
    if not (levels := _levels_with_automata(samples, transducers)[1:]):
        return NO_SIMPLER.untested("it takes reference automata of three levels to tell")
    pruned = {level: _prune(samples, transducers[level], level).size for level in levels}
    simpler = [level for level in levels if pruned[level] < max(pruned.values())]
    # The first levels may be simpler just for being small, so the simpler step must come back.
    if any(high - low > 1 for low, high in pairwise(simpler)):
        return NO_SIMPLER.refuted(f"fewer rules will do from {format_levels(simpler)}")
    return NO_SIMPLER.not_refuted(
        f"without its spare rules, the transducer has the sizes {_join(list(pruned.values()))}"
    )


def _check_reference_growth(samples: Samples) -> Finding:
    """Without a transducer, reference automata that grow periodically still show a simpler step."""
    states = [
        len(samples.automata[level]) for level in samples.training if level in samples.automata
    ]
    if period := _find_period(added := [high - low for low, high in pairwise(states)]):
        evidence = f"the references add {_join(added)} states, which has the period {period}"
        return NO_SIMPLER.refuted(evidence)
    return NO_SIMPLER.untested(NO_TRANSDUCER)


def _prune(samples: Samples, transducer: Transducer, level: int) -> Transducer:
    """Greedily remove each rule that is not needed to write the words of the next level."""
    source, wanted = samples.automata[level], _valid_words(samples, level + 1)
    for rule in list(transducer.rules):
        smaller = replace(transducer, rules=[each for each in transducer.rules if each is not rule])
        if all(can_write(smaller, source, word) for word in wanted):
            transducer = smaller
    return transducer


def _find_period(values: Sequence[int]) -> int | None:
    """The shortest period of `values[1:]`, if they are not constant and go through it twice."""
    later = list(values[1:])
    periods = range(2, len(later) // 2 + 1) if len(set(later)) > 1 else ()
    return next((each for each in periods if later[each:] == later[:-each]), None)


def _levels_with_automata(samples: Samples, transducers: Mapping[int, Transducer]) -> list[int]:
    return [level for level in transducers if {level, level + 1} <= samples.automata.keys()]


def _valid_words(samples: Samples, level: int) -> Words:
    valid = samples.valid(samples.full_tests[level])
    return [row[row != PAD].tolist() for row in subsample(valid, WORDS_PER_LEVEL).inputs]


def _join(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))


# Running a transducer.


def rewrite(
    transducer: Transducer, word: Sequence[int], rng: np.random.Generator
) -> list[int] | None:
    """Run `transducer` once on `word`. Returns its output, or None if it gets stuck or loops."""
    rules, written = _rules_by_state(transducer), list[int]()
    state = read = 0
    for _ in range(MAX_STEPS_PER_SYMBOL * (len(word) + 1)):
        next_symbol = word[read] if read < len(word) else None
        choices = [rule for rule in rules[state] if rule[1] in (None, next_symbol)]
        may_stop = next_symbol is None and state in transducer.finals
        if not (choices or may_stop):
            return None
        weights = np.cumsum([*(rule[-1] for rule in choices), may_stop])
        if (chosen := int(weights.searchsorted(rng.random() * weights[-1]))) == len(choices):
            return written
        _, symbol, output, state, _ = choices[chosen]
        read += symbol is not None
        written += output
    return None


def can_write(transducer: Transducer, source: Automaton, word: Sequence[int]) -> bool:
    """Whether `transducer` can output `word` from some input that `source` accepts."""
    rules, transitions = _rules_by_state(transducer), source.transitions.tolist()

    # The search is over (transducer's state, source's state, number of symbols written).
    def neighbours(node: tuple[int, int, int]) -> Iterator[tuple[int, int, int]]:
        state, source_state, done = node
        for _, symbol, output, next_state, _ in rules[state]:
            moved = source_state if symbol is None else transitions[source_state][symbol]
            if moved != NOWHERE and list(output) == list(word[done : done + len(output)]):
                yield next_state, moved, done + len(output)

    return any(
        state in transducer.finals and done == len(word) and _is_final(source, source_state)
        for state, source_state, done in reachable((0, 0, 0), neighbours)
    )


def _accepts(automaton: Automaton, word: Sequence[int]) -> bool:
    """Whether `automaton` accepts `word` or, if it labels positions, has a label for every one."""
    state = 0
    for symbol in word:
        if (state := automaton.transitions[state, symbol]) == NOWHERE:
            return False
    return _is_final(automaton, state)


def _is_final(automaton: Automaton, state: int) -> bool:
    return automaton.per_position or bool(automaton.outputs[state] != REJECT)


def _rules_by_state(transducer: Transducer) -> dict[int, list[Rule]]:
    rules = defaultdict(list)
    for rule in transducer.rules:
        rules[rule[0]].append(rule)
    return rules
