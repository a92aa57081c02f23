"""All the checks of one task, in order, and what is printed of them."""

import textwrap
import traceback
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from peanobench.audit import labels, order, overlap, repeatability
from peanobench.audit.advice import NEEDS_MORE, advice, check_base_learner
from peanobench.audit.findings import Finding, Verdict
from peanobench.audit.gap import Gap, check_gap
from peanobench.audit.measures import ENTROPY, seen_entropy
from peanobench.audit.samples import Samples
from peanobench.audit.shapes import check_shapes
from peanobench.audit.shortcuts import check_shortcuts
from peanobench.config.build import build_task
from peanobench.config.schema import RunConfig
from peanobench.errors import BadInput
from peanobench.evaluation.datasets import datasets_of
from peanobench.reporting.table import printable, table

RUNS = Finding("The task's code runs")
WIDTH = 100
NOT_THEIRS = ("peanobench.", "functools", "lightning", "torch.")


@dataclass
class Audit:
    contract: list[Finding] = field(default_factory=list)
    progression: list[Finding] = field(default_factory=list)
    by_level: list[list[object]] = field(default_factory=list)
    advice: str = "none, until the task passes"

    @property
    def failures(self) -> list[Finding]:
        return [each for each in (*self.contract, *self.progression) if each.fails]


def audit(config: RunConfig, seeds: list[int] | None) -> Audit:
    """Without `seeds`, no network is trained."""
    found = Audit()
    try:
        datasets = datasets_of(build_task(config.task), config.task)
        gap = _examine(Samples(datasets, config.depth, config.horizon), config, found)
    except BadInput:
        raise
    except Exception as error:
        found.contract.append(RUNS.failed(_crash(error)))
        return found
    if gap is None:
        return found
    if found.failures or seeds is None:
        cause = "the task fails the check" if found.failures else "no network was trained"
        base_learner = NEEDS_MORE.untested(cause)
    else:
        try:
            base_learner = check_base_learner(config, seeds)
        except Exception as error:
            base_learner = NEEDS_MORE.failed(f"erm crashed: {_crash(error)}")
    found.progression.append(base_learner)
    if not found.failures:
        found.advice = advice(base_learner, gap)
    return found


def report(title: str, found: Audit) -> str:
    counts = Counter(each.verdict for each in (*found.contract, *found.progression))
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
    progression = "\n".join(map(_lines, found.progression))
    parts = [
        title,
        "The contract\n" + "\n".join(map(_lines, found.contract)),
        *([f"The training sets\n{table(found.by_level)}"] if found.by_level else []),
        f"The progression\n{progression or '  not tested: it takes examples that can be read'}",
        f"Claims: {tally}. Finite checks prove none.\n"
        f"Paradigm: {found.advice}.\nThe task {'fails' if found.failures else 'passes'}.",
    ]
    return "\n\n".join(parts)


def _examine(samples: Samples, config: RunConfig, found: Audit) -> Gap | None:
    found.contract.append(check_shapes(samples))
    if found.failures:
        return None
    found.contract.append(repeatability.check_repeatable(samples, config.task))
    for check in (
        *(repeatability.check_varied, labels.check_reference, labels.check_consistent),
        *(overlap.check_unseen, overlap.check_fresh, labels.check_balance),
    ):
        found.contract.append(check(samples))
    found.contract += check_shortcuts(samples)
    training, _ = both = order.series_of(samples)
    found.progression += [
        order.check_entropy(training),
        order.check_order(both),
        order.check_distinct(samples, both),
    ]
    gap = check_gap(samples)
    found.progression += gap.findings
    found.by_level = [["level", "examples", "entropy in bits: seen", "at most", "states", "gap"]]
    for level, batch in samples.training.items():
        entropies = seen_entropy(batch.inputs), training.measures[ENTROPY][level].mean
        states = len(samples.automata[level]) if level in samples.automata else "-"
        bits = (f"{each:.2f}" for each in entropies)
        found.by_level.append([level, f"{len(batch):,}", *bits, states, gap.sizes.get(level, "-")])
    return gap


def _lines(finding: Finding) -> str:
    mark = f"  {'FAILED' if finding.fails else finding.verdict:13}"
    text = printable(f"{finding.claim}: {finding.grounds}.")
    return textwrap.fill(
        text, WIDTH, initial_indent=mark, subsequent_indent=" " * len(mark), break_long_words=False
    )


def _crash(error: Exception) -> str:
    """With the last place in the first file that is the user's."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(NOT_THEIRS)
    ]
    own = [f" ({Path(file).name}, line {line})" for file, line in frames if file == frames[0][0]]
    return f"{type(error).__name__}: {error}{''.join(own[-1:])}"
