"""Training objectives other than the mean loss.

An objective is a function of the examples' losses. By the chain rule, its gradient is a weighted
sum of theirs. So a backend needs only those weights, and even compiled code can train on it.
"""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.data import Floats, Ints, State
from peanobench.training.data import TrainRequest, stream_for
from peanobench.training.network import load_weights, weights_of


class Objective(nn.Module, ABC):
    """A loss for `TrainOptions(objective=...)`, written as a function of each example's loss.

    Each training gets a copy, whose `forward` is called once for every update. It may change as it
    goes: buffers, and attributes that are numbers, arrays or tensors, are kept in checkpoints.

    Example:
        Train on the worse half of each batch:

        >>> class WorseHalf(Objective):
        ...     def forward(self, losses, levels):
        ...         return losses.topk(len(losses) // 2).values.mean()
        >>> WorseHalf().example_weights(np.array([0.1, 0.9, 0.7, 0.2]), np.array([1, 1, 2, 2]))
        array([0., 2., 2., 0.])
    """

    @abstractmethod
    def forward(self, losses: Tensor, levels: Tensor) -> Tensor:
        """From each example's loss and level, both of shape (n,), to the scalar to minimise."""

    def example_weights(self, losses: Floats, levels: Ints) -> Floats:
        """Give each example's weight in the gradient, which is 1 for the mean loss.

        Autograd finds it from `forward`. An override can only be quicker.
        """
        with torch.enable_grad():
            leaves = torch.from_numpy(losses).requires_grad_()
            (gradient,) = torch.autograd.grad(self(leaves, torch.from_numpy(levels)), leaves)
        return np.asarray(len(losses) * gradient.numpy())

    def report(self) -> dict[str, Any]:
        """Give diagnostics for the record, as JSON values, once training has ended."""
        return {}


def level_means(losses: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
    """Find the levels that a batch has, in rising order, and the mean loss of each.

    Example:
        >>> level_means(torch.tensor([1.0, 5.0, 3.0]), torch.tensor([2, 4, 2]))
        (tensor([2, 4]), tensor([2., 5.]))
    """
    present, groups, counts = levels.unique(return_inverse=True, return_counts=True)
    return present, losses.new_zeros(len(present)).index_add(0, groups, losses) / counts


class RunningObjective:
    """One training's own copy of its objective, called by a backend for the examples' weights."""

    def __init__(self, objective: Objective, request: TrainRequest) -> None:
        if any(each.requires_grad for each in objective.parameters()):
            raise ValueError(
                f"{type(objective).__name__} has parameters, but only the network is trained; "
                "keep them as buffers, and update them in forward"
            )
        self.objective = deepcopy(objective)
        self._seed = int(stream_for("objective", request).integers(2**62))

    @classmethod
    def of(cls, request: TrainRequest) -> "RunningObjective | None":
        objective = request.options.objective
        return None if objective is None else cls(objective, request)

    def __call__(self, losses: Floats, levels: Ints) -> Floats:
        # Trainings that share a batch take turns here, so each needs random numbers of its own.
        generator, self._seed = torch.default_generator, self._seed + 1
        before = generator.get_state()
        generator.manual_seed(self._seed)
        weights = self.objective.example_weights(losses, levels)
        generator.set_state(before)
        return weights

    def state(self) -> State:
        """Copy all that training may have changed."""
        members = vars(self.objective).items()
        return {
            "seed": self._seed,
            "buffers": weights_of(self.objective),
            "tensors": {k: v.detach().numpy().copy() for k, v in members if isinstance(v, Tensor)},
            "values": {k: deepcopy(v) for k, v in members if isinstance(v, _NUMERIC)},
        }

    def restore(self, state: State) -> None:
        self._seed = state["seed"]
        load_weights(self.objective, state["buffers"])
        tensors = {name: torch.tensor(array) for name, array in state["tensors"].items()}
        vars(self.objective).update(state["values"] | tensors)


_NUMERIC = int, float, np.generic, np.ndarray
