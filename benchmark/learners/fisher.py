"""How much each weight matters to a network's answers."""

import numpy as np
import torch

from peanobench.core.data import PAD, Batch
from peanobench.core.protocols import State
from peanobench.learners.network import Network, one_thread, seeded_torch


def fisher_information(
    network: Network[torch.nn.Module], examples: Batch, rng: np.random.Generator
) -> State:
    """Its diagonal, averaged over `examples` and, like the loss, over their scored positions.

    The expectation is over the network's own answers. To sample those would mostly miss the rare
    ones of a confident network, which carry the information; so random signs stand in for them.
    """
    module = network.module
    names, weights = zip(
        *((n, w) for n, w in module.named_parameters() if w.requires_grad), strict=True
    )
    totals = [torch.zeros_like(each) for each in weights]
    with one_thread(), seeded_torch(rng):
        module.train()
        for inputs, targets in zip(examples.inputs, examples.targets, strict=True):
            scores = module(torch.tensor(inputs)[None].long()).movedim(-1, 1)
            signs = torch.randint(2, scores.shape) * 2.0 - 1
            scored = torch.tensor(targets) != PAD
            share = scored / scored.sum().clamp(min=1).sqrt()
            probe = network.readout.spread(scores.detach(), signs) * share
            gradients = torch.autograd.grad(scores, weights, probe, materialize_grads=True)
            for total, gradient in zip(totals, gradients, strict=True):
                total += gradient.square() / len(examples)
        module.eval()
    return {name: total.numpy() for name, total in zip(names, totals, strict=True)}
