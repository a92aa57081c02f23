"""Training base models, and the tools for a method or successor that has a loop of its own."""

from typing import TYPE_CHECKING

from peanobench.utils import on_first_use

if TYPE_CHECKING:
    from peanobench.training.data import TrainRequest
    from peanobench.training.layers import with_kernel
    from peanobench.training.learner import train_batched, train_each_level
    from peanobench.training.loop import StepwiseModule, loss_curve, run_steps
    from peanobench.training.network import (
        Network,
        as_tensor,
        load_weights,
        seeded_torch,
        weights_of,
    )
    from peanobench.training.objective import Objective, level_means
    from peanobench.training.restarts import Restart, RestartConfig, train_until_fitted

__all__ = [
    "Network",
    "Objective",
    "Restart",
    "RestartConfig",
    "StepwiseModule",
    "TrainRequest",
    "as_tensor",
    "level_means",
    "load_weights",
    "loss_curve",
    "run_steps",
    "seeded_torch",
    "train_batched",
    "train_each_level",
    "train_until_fitted",
    "weights_of",
    "with_kernel",
]

# All need torch. They are loaded on first use, so that a method can answer without it.
LAZY = {
    "TrainRequest": "data",
    "with_kernel": "layers",
    **dict.fromkeys(("train_batched", "train_each_level"), "learner"),
    **dict.fromkeys(("StepwiseModule", "loss_curve", "run_steps"), "loop"),
    **dict.fromkeys(("Network", "as_tensor", "load_weights", "seeded_torch"), "network"),
    "weights_of": "network",
    **dict.fromkeys(("Objective", "level_means"), "objective"),
    **dict.fromkeys(("Restart", "RestartConfig", "train_until_fitted"), "restarts"),
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, LAZY)
