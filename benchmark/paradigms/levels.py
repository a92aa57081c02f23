"""Summing up a stage that is run at every training level."""

from collections.abc import Mapping

from peanobench.core.protocols import Outcome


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
