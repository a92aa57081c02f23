"""Measures on plain numbers. The names in ``__all__`` are public, and none of them needs torch.

Input that cannot be measured raises a ValueError that names the cause.
"""

from peanobench.metrics.degradation import degradation, reach
from peanobench.metrics.efficiency import efficiency_interval, learning_efficiency
from peanobench.metrics.forgetting import forgetting
from peanobench.metrics.learnability import (
    Learnability,
    binomial_lower_bound,
    inductive_learnability,
    strong_ood_learnability,
    weak_ood_learnability,
)
from peanobench.metrics.many_levels import (
    Efficiency,
    backward_efficiency,
    continual_efficiency,
    forward_efficiency,
    lifelong_efficiency,
    meta_efficiency,
    multitask_efficiency,
)

__all__ = [
    "Efficiency",
    "Learnability",
    "backward_efficiency",
    "binomial_lower_bound",
    "continual_efficiency",
    "degradation",
    "efficiency_interval",
    "forgetting",
    "forward_efficiency",
    "inductive_learnability",
    "learning_efficiency",
    "lifelong_efficiency",
    "meta_efficiency",
    "multitask_efficiency",
    "reach",
    "strong_ood_learnability",
    "weak_ood_learnability",
]
