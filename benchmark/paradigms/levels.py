"""Doing something at every training level, and summing it up."""

from collections.abc import Mapping

import numpy as np

from peanobench.core.data import Floats, Ints, Levels, Space
from peanobench.core.protocols import Learner, Lesson, Outcome, State


def fit_each_level(
    learner: Learner, space: Space, data: Mapping[int, Levels]
) -> dict[int, dict[int, Outcome[State]]]:
    """For each seed, a base model for each of its levels, trained apart."""
    lessons = [Lesson(seed, {level: data[seed][level]}) for seed in data for level in data[seed]]
    trained = iter(learner.fit(space, lessons))
    return {seed: {level: next(trained) for level in data[seed]} for seed in data}


def over_levels(outcomes: Mapping[int, Outcome[object]]) -> Outcome[object]:
    """The outcomes of one stage at every level, as one. The lowest failure speaks for it."""
    failed = [(level, each) for level, each in outcomes.items() if each.failed_stage]
    return Outcome(
        None,
        failed_stage=failed[0][1].failed_stage if failed else None,
        reason=f"level {failed[0][0]}: {failed[0][1].reason}" if failed else None,
        report={str(level): each.report for level, each in outcomes.items()},
        steps=sum(each.steps for each in outcomes.values()),
        curves={
            f"level_{level}/{name}": curve
            for level, each in outcomes.items()
            for name, curve in each.curves.items()
        },
    )


def losses_by_level(losses: Floats, levels: Ints, known: Ints) -> tuple[Ints, Ints, Floats]:
    """Each example's place in `known`; and for each of those, its examples and their mean loss.

    A level that the batch lacks has a mean of 0.
    """
    groups = known.searchsorted(levels)
    counts = np.bincount(groups, minlength=len(known))
    return groups, counts, np.bincount(groups, losses, len(known)) / np.maximum(counts, 1)
