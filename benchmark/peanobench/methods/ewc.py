"""Elastic weight consolidation."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import nn

from peanobench import PAD, Batch, Learner, QuadraticPenalty, TrainOptions, stream
from peanobench.data import State, subset
from peanobench.methods import Finetune, Resizing, Stage
from peanobench.training import Network, TrainRequest, as_tensor, seeded_torch, with_kernel


@dataclass(kw_only=True)
class Ewc(Finetune):
    """Finetuning in which weights that mattered before resist change (Kirkpatrick et al., 2017).

        loss = mean loss + penalty / 2 * sum over earlier stages s of F_s * (weights - weights_s)^2

    F_s is the diagonal of the Fisher information after stage s. The sum is itself one quadratic, so
    only that is kept.

    Args:
        penalty: The weight of the quadratic.
        fisher_examples: How many examples of each level F is measured on.
    """

    penalty: float
    fisher_examples: int
    quadratic: QuadraticPenalty | None = field(default=None, init=False)

    def request(self, learner: Learner, level: int, batch: Batch, hidden: int) -> TrainRequest:
        request = super().request(learner, level, batch, hidden)
        return replace(request, options=replace(request.options, penalty=self.quadratic))

    def after_stage(self, learner: Learner, stage: Stage, batch: Batch) -> None:
        rng = stream("fisher information", learner.seed, stage.level)
        examples = subset(batch, rng.permutation(len(batch))[: self.fisher_examples])
        network = learner.network(stage.weights, TrainOptions(hidden=stage.hidden))
        information = fisher_information(network, examples, rng)
        self.work += len(examples)
        importance = {name: self.penalty * each for name, each in information.items()}
        latest = QuadraticPenalty(stage.weights, importance)
        self.quadratic = latest if self.quadratic is None else summed(self.quadratic, latest)

    def on_resize(self, resizing: Resizing) -> None:
        if (old := self.quadratic) is not None:
            self.quadratic = QuadraticPenalty(*map(resizing.padded, (old.center, old.importance)))

    def resources(self) -> dict[str, int]:
        return super().resources() | {"stored_numbers": 2 * self.history[-1].parameters}


def summed(first: QuadraticPenalty, second: QuadraticPenalty) -> QuadraticPenalty:
    """Make the one penalty whose gradient is the sum of theirs."""
    # A stack of blocks has gained weights since the first.
    center, importance = dict(second.center), dict(second.importance)
    for name in first.importance:
        importance[name] = first.importance[name] + second.importance[name]
        share = second.importance[name] / np.where(importance[name] > 0, importance[name], 1)
        center[name] = first.center[name] + share * (second.center[name] - first.center[name])
    return QuadraticPenalty(center, importance)


def fisher_information(
    network: Network[nn.Module], examples: Batch, rng: np.random.Generator
) -> State:
    """Estimate its diagonal, averaged over `examples` and over their scored positions.

    The expectation is over the network's own answers. To sample those would mostly miss the rare
    ones of a confident network, which carry the information; so random signs stand in for them.
    """
    module = with_kernel(network.module)
    names, weights = zip(
        *((n, w) for n, w in module.named_parameters() if w.requires_grad), strict=True
    )
    total = torch.zeros(sum(sizes := [each.numel() for each in weights]))
    with seeded_torch(rng):
        module.train()
        for inputs, targets in zip(examples.inputs, examples.targets, strict=True):
            logits = module(as_tensor(inputs[None])).movedim(-1, 1)
            signs = torch.randint(2, logits.shape) * 2.0 - 1
            scored = torch.tensor(targets) != PAD
            share = scored / scored.sum().clamp(min=1).sqrt()
            probe = network.readout.fisher_probe(logits.detach(), signs) * share
            grads = torch.autograd.grad(logits, weights, probe, materialize_grads=True)
            total += torch.cat([each.flatten() for each in grads]).square_() / len(examples)
        module.eval()
    parts = zip(names, total.split(sizes), weights, strict=True)
    return {name: part.view_as(like).numpy() for name, part, like in parts}
