"""The backend for any module: one replica, run by its own `forward`."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.utils import vector_to_parameters

from peanobench.config.schema import TrainConfig
from peanobench.data import PAD
from peanobench.training.backends.base import ChunkResult, TorchBackend, chunk_result
from peanobench.training.network import as_tensor
from peanobench.training.optimizers import learning_rates
from peanobench.training.replica import Replica


class EagerBackend(TorchBackend):
    """The parameters are views of one row, so clipping and the optimiser cost as for one tensor."""

    def __init__(self, replicas: Sequence[Replica], config: TrainConfig) -> None:
        super().__init__(replicas, config)
        (replica,) = replicas
        # As a part of this module, its buffers and frozen weights follow it to a GPU.
        self.network, self.objective = replica.module, replica.objective

    def update(self, active: Mapping[int, Replica], done: int, updates: int) -> list[ChunkResult]:
        drawn, device = active[0].draw(updates, self.config.batch_size), self.weights.device
        inputs, targets = (as_tensor(each).to(device) for each in drawn[:2])
        arguments = [inputs]
        if drawn.conditioning is not None:
            arguments.append(torch.from_numpy(drawn.conditioning).to(device))
        shares = self.shares((targets != PAD).view(*targets.shape[:2], -1), 2)
        # A check of its fit may have given the module a copy of the weights instead.
        parameters = list(map(self.network.get_parameter, self.shapes))
        vector_to_parameters(self.weights.detach()[0], parameters)
        views = [each.detach() for each in parameters]
        padding, losses = self.weights.new_zeros(self.padding), []
        self.network.train()
        rates = learning_rates(self.config, self.config.max_steps, done, updates)
        for *given, wanted, share, levels, rate in zip(
            *arguments, targets, shares, drawn.levels, rates, strict=True
        ):
            each = self.readout.losses(self.network(*given).movedim(-1, 1), wanted)
            losses.append(each.detach())
            weights = self.weighted(self.objective, losses[-1], share, levels).view_as(each)
            grads = torch.autograd.grad(each, parameters, weights, materialize_grads=True)
            _take_back(parameters, views)
            self.descend(torch.cat([*(part.reshape(-1) for part in grads), padding])[None], rate)
        self.network.eval()
        return [chunk_result(torch.stack(losses).view_as(shares), shares, self.weights[0])]


def _take_back(parameters: Sequence[Tensor], views: Sequence[Tensor]) -> None:
    """Make the parameters views of the row again, with the values that they have now.

    A `forward` may give them other memory, as `flatten_parameters` does on CUDA.
    """
    for each, view in zip(parameters, views, strict=True):
        if each.data_ptr() != view.data_ptr():
            each.data = view.copy_(each.detach())
