"""Which paradigm fits, by table 3 of Chang and Bisk."""

from statistics import fmean

from peanobench.audit.findings import Finding, Verdict
from peanobench.audit.gap import Gap
from peanobench.config.schema import RunConfig
from peanobench.config.validation import incompatibility_in

NEEDS_MORE = Finding("The base learner alone does not generalise")
# The highest DGR that counts as generalising.
SOLVED = 0.1


def check_base_learner(config: RunConfig, seeds: list[int]) -> Finding:
    """`config` is that of one network on all the training levels."""
    if reason := incompatibility_in(config):
        return NEEDS_MORE.untested(reason)
    # This imports torch, which an audit without training can do without.
    from peanobench.sweep.job import train_and_score

    records = [record for record, _ in train_and_score(config, seeds)]
    dgr, who = fmean(each["dgr"] or 0 for each in records), f"erm with {config.model.name}"
    grounds = f"{who} has DGR {dgr:.3f}, on {len(seeds)} seed{'s' * (len(seeds) > 1)}"
    if dgr <= SOLVED:
        return NEEDS_MORE.refuted(grounds)
    if all(each["failed_stage"] for each in records):
        return NEEDS_MORE.untested(f"{who} does not fit: {records[0]['reason']}")
    return NEEDS_MORE.stands(grounds)


def advice(base_learner: Finding, gap: Gap) -> str:
    if base_learner.verdict is Verdict.REFUTED:
        return "invariance, since one model already generalises, and a successor has little to add"
    # A gap that comes round is not constant either, but it can be foreseen.
    if gap.no_simpler.verdict is Verdict.REFUTED:
        return "prospective, since simpler subsequences take turns"
    if gap.constant.verdict is Verdict.REFUTED:
        return "lifelong, since the step keeps changing, and the easy levels cannot teach it"
    conditions = base_learner, gap.constant, gap.no_simpler
    if untested := sum(each.verdict is Verdict.UNTESTED for each in conditions):
        return f"inductive, by default: of its three conditions, {untested} could not be tested"
    return "inductive, since one model is not enough, and the step is constant and the simplest"
