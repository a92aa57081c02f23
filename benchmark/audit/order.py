"""Whether the levels differ, and come in order of difficulty."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from peanobench.audit.findings import Finding, named
from peanobench.audit.measures import ENTROPY, Estimate, bracket_pairs, measured
from peanobench.audit.samples import Samples, example_keys
from peanobench.automata.compare import equivalent
from peanobench.data import Batch, Levels
from peanobench.task import sample_unseen
from peanobench.utils import stream

RISING = Finding("The entropy of the inputs rises with the level")
ORDERED = Finding("The levels are in order")
DISTINCT = Finding("No level repeats another")
STATES = "the size of the reference"
# In standard errors. Many measures are tried at many steps, so an accusation needs the most.
SEEN, SURE, PLAIN = 3.5, 5.0, 8.0
# An estimate of entropy has a bias, which depends a little on the sample's size.
ENTROPY_SLACK = 0.02

Step = tuple[int, int]


@dataclass(frozen=True)
class Series:
    """The measures of one sampler: by name, and then by level."""

    name: str
    measures: Mapping[str, Mapping[int, Estimate]]

    def rises(self, measure: str) -> dict[Step, float]:
        own = self.measures[measure]
        return {(low, high): own[low].rise_to(own[high]) for low, high in pairwise(own)}

    def falls(self, measure: str) -> list[Step]:
        return [step for step in self.rises(measure) if self.is_lower(measure, *step)]

    def is_lower(self, measure: str, low: int, high: int) -> bool:
        before, after = self.measures[measure][low], self.measures[measure][high]
        slack = ENTROPY_SLACK * before.mean * (measure == ENTROPY)
        return before.rise_to(after) < -SURE and after.mean < before.mean - slack

    def separates(self, measure: str) -> bool:
        """Whether it would put most of the levels in some order."""
        ranked = sorted(self.measures[measure].values())
        gaps = [low.rise_to(high) > SURE for low, high in pairwise(ranked)]
        return len(gaps) > 1 and sum(gaps) >= 0.75 * len(gaps)

    def change(self, measure: str, low: int, high: int) -> str:
        before, after = (self.measures[measure][level].mean for level in (low, high))
        return (
            f"{measure} falls from {before:.1f} at level {low} to {after:.1f} at level {high}, "
            f"in the {self.name} sets"
        )


def series_of(samples: Samples) -> list[Series]:
    """That of the training sets, and that of the test sets."""
    pairs = bracket_pairs(samples.space, list(samples.training.values()))

    def series(name: str, sets: Levels) -> Series:
        measures: dict[str, dict[int, Estimate]] = {}
        for level, batch in sets.items():
            own = measured(samples.space, batch, pairs)
            if level in samples.automata:
                own[STATES] = Estimate(len(samples.automata[level]))
            for measure, estimate in own.items():
                measures.setdefault(measure, {})[level] = estimate
        return Series(name, measures)

    return [series("training", samples.training), series("test", samples.whole)]


def check_entropy(training: Series) -> Finding:
    if falls := training.falls(ENTROPY):
        return RISING.refuted(training.change(ENTROPY, *falls[0]))
    (first, low), *_, (last, high) = training.measures[ENTROPY].items()
    grounds = (
        f"it goes from {low.mean:.1f} bits at level {first} to {high.mean:.1f} at level {last}"
    )
    return RISING.stands(grounds) if low.rise_to(high) > SEEN else RISING.refuted(grounds)


def check_order(both: list[Series]) -> Finding:
    """A fall is excused at a step where something rises that never falls."""
    witnesses: dict[str, int] = {}
    for series in both:
        first, *_, last = series.measures[ENTROPY]
        steady = {name: series.rises(name) for name in series.measures if not series.falls(name)}
        if series.is_lower(ENTROPY, first, last) and not _grows(steady.get(STATES, {})):
            return ORDERED.failed(series.change(ENTROPY, first, last))
        for measure in series.measures:
            if measure in (ENTROPY, STATES) or series.separates(measure):
                for step in series.falls(measure):
                    if not any(rises.get(step, 0) > SEEN for rises in steady.values()):
                        return ORDERED.failed(series.change(measure, *step))
        witnesses = {name: sum(z > SEEN for z in own.values()) for name, own in steady.items()}
    if not any(witnesses.values()):
        return ORDERED.untested("nothing that was measured rises with the level")
    best, steps = max(witnesses, key=witnesses.__getitem__), len(both[-1].rises(ENTROPY))
    return ORDERED.stands(f"{best} never falls, and rises at {witnesses[best]} of {steps} steps")


def check_distinct(samples: Samples, both: list[Series]) -> Finding:
    for earlier, level, cause in _copies(samples):
        return DISTINCT.failed(f"level {level} repeats level {earlier}: {cause}")
    unsure = []
    for series in both:
        changes = [series.rises(measure) for measure in series.measures]
        steps = list(series.rises(ENTROPY))
        for index, step in enumerate(steps):
            if any(abs(each.get(step, 0)) > SEEN for each in changes) or _differ(samples, *step):
                continue
            around = [each for each in steps[max(0, index - 1) : index + 2] if each != step]
            for measure, own in zip(series.measures, changes, strict=True):
                steady = step in own and not series.falls(measure)
                if steady and around and all(own.get(each, 0) > PLAIN for each in around):
                    return DISTINCT.failed(
                        f"level {step[1]} repeats level {step[0]}: nothing tells their "
                        f"{series.name} sets apart, though {measure} rises at the steps around"
                    )
            unsure += [step[1]] if series is both[-1] else []
    grounds = "no two are drawn alike, or have the same examples"
    if len(unsure) == len(samples.tests) - 1:
        return DISTINCT.untested(f"{grounds}; but no measure tells any two apart")
    if unsure:
        grounds += f"; but no measure tells {named(unsure)} from the one before"
    return DISTINCT.stands(grounds)


def _grows(rises: Mapping[Step, float]) -> bool:
    return bool(rises) and min(rises.values()) > SEEN


def _copies(samples: Samples) -> Iterator[tuple[int, int, str]]:
    """A level that repeats an earlier one, and how that shows."""
    task, same_seed = samples.task, "one seed draws the same examples from both"
    looks: list[tuple[str, Levels, Callable[[int], Batch]]] = [
        ("they have the same examples", samples.whole, lambda level: samples.whole[level]),
        (same_seed, samples.tests, lambda level: sample_unseen(task, level, 50, stream("audit"))),
        (same_seed, samples.training, lambda level: task.sample(level, 200, stream("audit"))),
    ]
    for cause, levels, draw in looks:
        firsts: dict[int, int] = {}
        for level in levels:
            content = hash(frozenset(example_keys(draw(level))))
            if (first := firsts.setdefault(content, level)) != level:
                yield first, level, cause


def _differ(samples: Samples, low: int, high: int) -> bool:
    """By their answers, where the inputs look alike."""
    if low in samples.automata and high in samples.automata:
        return not equivalent(samples.automata[low], samples.automata[high])
    answers = dict(example_keys(samples.whole[low]))
    return any(answers.get(word, own) != own for word, own in example_keys(samples.whole[high]))
