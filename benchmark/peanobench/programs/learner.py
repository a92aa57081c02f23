"""Learning a program from the training levels, and judging it on one that is held out."""

import logging
from dataclasses import dataclass

from peanobench.data import Levels, Space, State, input_keys
from peanobench.errors import BadInput
from peanobench.method import Outcome
from peanobench.programs.budget import Budget
from peanobench.programs.examples import Examples
from peanobench.programs.language import Program, is_acceptor
from peanobench.programs.noise import Noise, has_conflicts
from peanobench.programs.search import CLOSE, NO_STEP, STEPS, Candidate, Search
from peanobench.programs.text import describe, describe_step
from peanobench.utils import stream
from peanobench.verdicts import CHECKED, CONSISTENT, NOT_FOUND, REFUTED, UNCHECKED

log = logging.getLogger(__name__)

MILLION = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ProgramLearner:
    """Searches for the shortest program that, with its errors, describes the training levels.

    It first learns without the last level, which then tests the program. Only if that fails, or
    under noise, does it search again with all the levels.

    Args:
        step: How the program's integers may depend on the level. With `none` they do not. With
            `pooled` a constant step is fitted to all the levels at once. With `differences` each
            level's integers are fitted alone, and the step is their difference. `both` tries both.
        noise: The share of wrong labels, if it is known. Otherwise it is estimated.
        max_noise: The highest estimate that is accepted. With 0, every error is the program's.
        max_work: The first search's budget, in millions of symbols read. Later ones get half.

    Example:
        >>> import numpy as np
        >>> from peanobench import Batch
        >>> words = {n: np.random.default_rng(n).integers(2, size=(50, n)) for n in (3, 4, 5)}
        >>> data = {n - 2: Batch(each, each.sum(axis=1) % 2) for n, each in words.items()}
        >>> outcome = ProgramLearner().learn(Space("word", "01", ("even", "odd")), data, seed=0)
        >>> outcome.report["verdict"], outcome.value.is_fixed
        ('checked', True)
    """

    step: str = NO_STEP
    noise: float | None = None
    max_noise: float = 0.15
    max_work: int = 3000

    def __post_init__(self) -> None:
        if self.step not in STEPS:
            raise BadInput.unknown("step", self.step, STEPS)

    def learn(
        self,
        space: Space,
        data: Levels,
        seed: int,
        label_noise: float = 0,
        answers: Levels | None = None,
    ) -> Outcome[Program | None]:
        """Give the best program, or None. It has failed unless it is `checked` or `consistent`.

        Args:
            space: `learner.space`.
            data: The training examples of each level.
            seed: The seed of this run.
            label_noise: `learner.label_noise`. It stands in for `noise`, unless that is set.
            answers: Examples to search on in place of `data`, which still judges the program.
        """
        noise = Noise(self.noise if self.noise is not None else label_noise or None, self.max_noise)
        examples, last = Examples.of(space, data), max(data)
        taught = examples if answers is None else Examples.of(space, answers)
        is_noisy = bool(noise.rate or label_noise) or has_conflicts(examples)
        budgets: list[Budget] = []

        def search(
            own: Examples, turn: int, start: Candidate | None = None, briefly: bool = False
        ) -> Candidate | None:
            budgets.append(budget := Budget(self.max_work * MILLION // turn, f"seed {seed}"))

            def explains(program: Program) -> bool:
                return not (noise.objection(program, own) or noise.doubt(program, own))

            noisy = is_noisy or (answers is not None and has_conflicts(own))
            searcher = Search(
                own, budget, stream("program", seed, turn), self.step, noisy, explains
            )
            return searcher.run(start and start.program, briefly)

        log.info("seed %d: searching for a program", seed)
        holds_out = len(data) > 1
        below = (taught.levels < last) | (not holds_out)
        first = search(taught[below], 1)
        if is_acceptor(examples.space):
            # To reject is cheap, and the order of a user's labels may be only a guess.
            other = search(taught.swapped()[below], 1, briefly=True)
            if other and (first is None or other.total < first.total - CLOSE):
                examples, taught = examples.swapped(), taught.swapped()
                first = search(taught[below], 2, other)
        best, missed = first, None if first is None else examples.missed(first.program)
        if holds_out and (missed is None or is_noisy or missed.any()):
            best = search(taught, 2, first)
        report: State = {"work": sum(each.done for each in budgets) // MILLION}
        if holds_out and missed is not None:
            report["held_out_risk"] = missed[examples.levels == last].mean()
        rate = 0.0 if best is None else _error_rate(best.program, examples)
        verdict, grounds = _judge(best, rate, first, examples, noise, is_noisy)
        report |= {"verdict": verdict, "grounds": grounds, "rule": []}
        if best is not None:
            program = best.program
            report["rule"] = describe(program) + describe_step(program) * (self.step != NO_STEP)
            report |= {"fixed_program": program.is_fixed, "bits": round(best.bits, 1)}
            report["error_rate"] = rate
        if verdict in (CHECKED, CONSISTENT):
            return Outcome(best and best.program, report=report)
        return Outcome(best and best.program, "program", f"{verdict}: {grounds}", report)


def _error_rate(program: Program, examples: Examples) -> float:
    return min(1.0, examples.wrong(program).sum() / max(1, (examples.targets >= 0).sum()))


def _judge(
    best: Candidate | None,
    rate: float,
    first: Candidate | None,
    examples: Examples,
    noise: Noise,
    is_noisy: bool,
) -> tuple[str, str]:
    """Give a verdict on `best`, whose share of wrong labels is `rate`, and its grounds.

    `first` was learned without the last level. It is `best` itself if no second search was needed.
    """
    if best is None:
        return NOT_FOUND, "no program within the budget is shorter than the answers written out"
    last = int(examples.levels.max())
    errors = f"it gets {rate:.3g} of the training labels wrong"
    if objection := noise.objection(best.program, examples):
        return REFUTED, f"{errors}, and {objection}"
    if doubt := noise.doubt(best.program, examples):
        return UNCHECKED, f"{errors}, and {doubt}"
    if examples.levels.min() == last:
        return UNCHECKED, "with one level, none can be held out"
    must_be_exact = not (rate or is_noisy)
    if first is not best and (
        first is None
        or noise.objection(first.program, examples)
        or (must_be_exact and examples.wrong(first.program).any())
    ):
        return UNCHECKED, f"it takes level {last} to find it, so no level is left to test it on"
    if best.program.is_fixed and not _has_new_words(examples):
        return UNCHECKED, f"level {last} has no input that the levels below lack"
    if must_be_exact:
        return CHECKED, f"learned without level {last}, it gets all of that level right"
    given = "an estimated" if noise.rate is None else "the given"
    share = rate if noise.rate is None else noise.rate
    return CONSISTENT, (
        f"{errors}. Like those of the program learned without level {last}, its errors look like "
        f"noise at {given} rate of {share:.3g}"
    )


def _has_new_words(examples: Examples) -> bool:
    is_last = examples.levels == examples.levels.max()
    below, last = (set(input_keys(examples.words.symbols[each])) for each in (~is_last, is_last))
    return bool(last - below)
