"""The learning paradigm that an audit's findings speak for, after table 3 of Chang and Bisk."""

from peanobench.audit.base import Finding, Verdict
from peanobench.audit.gap import Gap
from peanobench.audit.rule import RuleChanges


def recommend_paradigm(base_learner: Finding, gap: Gap, rule: RuleChanges) -> str:
    """Name a paradigm and the evidence for it. Without any, the advice is "undecided"."""
    if base_learner.verdict is Verdict.REFUTED:
        return "invariance, since one model already generalises, and a successor has little to add"
    if rule.one_automaton.verdict is Verdict.NOT_REFUTED:
        return "invariance, since one automaton solves every level"
    if rule.no_period.verdict is Verdict.REFUTED:
        return f"prospective, since the answers come round with the period {rule.period}"
    by_step = _paradigm_for_step(gap, rule)
    if rule.fixed_answer.verdict is Verdict.REFUTED:
        return by_step or "undecided. A method must use the level, but nothing here says how"
    if base_learner.verdict is Verdict.UNTESTED:
        return (
            f"undecided, as {base_learner.evidence}. It is invariance if one model generalises"
            + (f", and otherwise {by_step}" if by_step else "")
        )
    return by_step or (
        "undecided. That one model fails does not show that every one would, and nothing is known "
        "of the step"
    )


def _paradigm_for_step(gap: Gap, rule: RuleChanges) -> str | None:
    """The paradigm for a task that one model does not solve, if the step was tested."""
    # This comes first because a periodic gap is not constant either, but can be predicted.
    if gap.no_simpler.verdict is Verdict.REFUTED:
        return "prospective, since simpler subsequences take turns"
    # A lifelong method answers with one model, which cannot be right if the rule changes.
    if gap.constant.verdict is Verdict.REFUTED and rule.fixed_answer.verdict is not Verdict.REFUTED:
        return "lifelong, since the step keeps changing, and the easy levels cannot teach it"
    if gap.constant.verdict is gap.no_simpler.verdict is Verdict.NOT_REFUTED:
        return "inductive, since the step is constant and the simplest"
    if rule.one_edit.verdict is Verdict.NOT_REFUTED:
        return "inductive, since one edit leads from each level's reference automaton to the next"
    return None
