"""Telling noise from a program's own errors.

Noise falls on any label alike. A program that is nearly right errs in some places more than in
others. So errors are taken for noise only if no test finds such a place. The tests are weak where
errors are few, which is why their verdict is never more than `consistent`.
"""

from dataclasses import dataclass

import numpy as np

from peanobench.data import NO_ANSWER, PAD, Flags, label_text
from peanobench.metrics.stats import binomial_tail, log_choose
from peanobench.programs.examples import Examples
from peanobench.programs.integers import errors_by_integer
from peanobench.programs.language import Program

# Each test wrongly refuses this share of right programs, at most.
SIGNIFICANCE = 0.002
# With no other sign of noise, fewer errors than this are not put down to it.
FEWEST_ERRORS = 4


@dataclass(frozen=True)
class Noise:
    """What is known of the share of wrong labels: its `rate`, or else the `most` to accept."""

    rate: float | None
    most: float

    def objection(self, program: Program, examples: Examples) -> str | None:
        """Say why the program's errors on `examples` cannot all be noise, if so."""
        wrong, scored = examples.wrong(program), examples.targets != PAD
        errors, labels = int(wrong.sum()), int((examples.targets >= 0).sum())
        if not errors:
            return None
        if self.rate is not None and binomial_tail(errors, labels, self.rate) < SIGNIFICANCE:
            return f"that is more than the {self.rate:.3g} of them that are noise"
        if self.rate is None and errors > self.most * labels:
            return f"that is more than the {self.most:.3g} that may be taken for noise"
        # Later errors of one answer may follow from its first, so only labels up to there count.
        counted, outputs = scored & (wrong.cumsum(axis=1) == wrong), examples.outputs(program)
        if (outputs[wrong & counted] == NO_ANSWER).any():
            return "for some it has no answer"
        last, copies = examples.levels.max(), np.bincount(examples.questions)[examples.questions]
        labels_given = np.unique(outputs[wrong & counted & (outputs >= 0)]).tolist()
        families: list[dict[str, Flags]] = [
            {f"at level {last}": (examples.levels == last)[:, None]},
            {"on long inputs": (examples.sizes > np.median(examples.sizes))[:, None]},
            {"on inputs that occur only once": (copies == 1)[:, None]},
            {
                f"where it answers {label_text(examples.space, each)!r}": outputs == each
                for each in labels_given
            },
        ]
        counted &= wrong | (examples.targets >= 0)
        for family in families:
            for place, group in family.items():
                if _fisher(wrong & counted, group & counted, counted) * len(family) < SIGNIFICANCE:
                    return f"its errors gather {place}"
        missed = np.asarray(wrong.any(axis=1))
        return _repeated(missed, examples) or _better_integer(program, examples)

    def doubt(self, program: Program, examples: Examples) -> str | None:
        """Say so if nothing but a program's few errors suggests that there is any noise."""
        wrong = examples.wrong(program)
        if not wrong.any() or self.rate is not None or has_conflicts(examples):
            return None
        answers = np.unique(examples.outputs(program)[wrong])
        if wrong.any(axis=1).sum() < FEWEST_ERRORS or len(answers) < 2:
            return "those are too few to take for noise, unless method.noise gives its rate"
        return None


def has_conflicts(examples: Examples) -> bool:
    """Tell whether some word has two answers at one level."""
    targets, first = examples.targets, np.unique(examples.questions, return_index=True)[1]
    others = targets[first][examples.questions]
    return bool(((targets != others) & (targets != PAD) & (others != PAD)).any())


def _repeated(wrong: Flags, examples: Examples) -> str | None:
    """Noise seldom strikes the same word again and again."""
    copies = np.bincount(examples.questions)
    missed = np.bincount(examples.questions, wrong, len(copies)).astype(int)
    # A long answer has more labels to be struck.
    rate = min(1.0, wrong.sum() / examples.lengths.sum() * examples.lengths.max())
    for errors, count in set(zip(missed.tolist(), copies.tolist(), strict=True)):
        if errors > 1 and binomial_tail(errors, count, rate) * (copies > 1).sum() < SIGNIFICANCE:
            return f"it is wrong on {errors} of the {count} copies of one input"
    return None


def _better_integer(program: Program, examples: Examples) -> str | None:
    """At the last level, no other K may fit better than the one that the step gives."""
    last = int(examples.levels.max())
    for index, own in enumerate(program.passes):
        if own.wiring.slope:
            values = own.wiring.slope * last + own.wiring.offset + np.array([0, 1, -1, 2, -2])
            errors = errors_by_integer(program, index, examples[examples.levels == last], values)
            if best := errors.argmin():
                return f"level {last} is fitted better with K = {values[best]}"
    return None


def _fisher(wrong: Flags, group: Flags, counted: Flags) -> float:
    """Fisher's one-sided test: how likely is a random group of this size to get as many errors?"""
    total, errors, size = int(counted.sum()), int(wrong.sum()), int(group.sum())
    inside = np.arange((wrong & group).sum(), min(errors, size) + 1)
    ways = log_choose(size)[inside] + log_choose(total - size)[errors - inside]
    return float(np.exp(ways - log_choose(total)[errors]).sum())
