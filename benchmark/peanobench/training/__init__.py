"""Training base models, and the tools for a method or successor that has a loop of its own."""

from peanobench.training.data import TrainRequest
from peanobench.training.learner import train_batched, train_each_level
from peanobench.training.loop import StepwiseModule, loss_curve, run_steps
from peanobench.training.network import Network, as_tensor, load_weights, seeded_torch, weights_of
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
]
