"""One replica that runs itself: a transformer, or a user's own module."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import vector_to_parameters

from peanobench.core.data import PAD, Ints, Space
from peanobench.learners.engine import Round
from peanobench.learners.replica import Replica
from peanobench.learners.settings import Training
from peanobench.learners.torch_engine import TorchEngine, round_of


class SingleEngine(TorchEngine):
    """Its parameters are views of one row, so clipping and AdamW cost as for one tensor."""

    def __init__(self, space: Space, replica: Replica, settings: Training) -> None:
        super().__init__(space, [replica], settings)
        # As a part of this module, its buffers and frozen weights follow it to a GPU.
        self.network, self.emphasis = replica.module, replica.emphasis
        self._names = list(replica.trainable)

    def advance(self, active: Mapping[int, Replica], done: int, updates: int) -> list[Round]:
        drawn, device = active[0].draw(updates, self.settings.batch_size), self.weights.device
        inputs, targets = (torch.from_numpy(each).long().to(device) for each in drawn[:2])
        arguments = [inputs]
        if drawn.context is not None:
            arguments.append(torch.from_numpy(drawn.context).to(device))
        shares = self.shares((targets != PAD).view(*targets.shape[:2], -1), 2)
        # A check of its fit has given the module a copy instead.
        parameters = list(map(self.network.get_parameter, self._names))
        vector_to_parameters(self.weights.detach()[0], parameters)
        padding, losses = self.weights.new_zeros(self.sizes[-1]), []
        self.network.train()
        for *given, wanted, share, levels in zip(
            *arguments, targets, shares, drawn.levels, strict=True
        ):
            each = self.readout.losses(self.network(*given).movedim(-1, 1), wanted)
            losses.append(each.detach())
            slopes = self._emphasised(losses[-1], share, levels).view_as(each)
            found = torch.autograd.grad(each, parameters, slopes, materialize_grads=True)
            self.descend(torch.cat([*(part.reshape(-1) for part in found), padding])[None])
        self.network.eval()
        return [round_of(torch.stack(losses).view_as(shares), shares, self.weights[0])]

    def _emphasised(self, losses: Tensor, shares: Tensor, levels: Ints) -> Tensor:
        if self.emphasis is None:
            return shares
        terms = (losses.reshape_as(shares) * shares).cpu().numpy()
        factors = self.emphasis(len(terms) * terms.sum(axis=1, dtype=float), levels)
        return shares * torch.from_numpy(factors.astype(np.float32)).to(shares.device)[:, None]
