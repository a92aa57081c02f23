"""How a network's outputs stand for labels: the loss to train with, and the answers.

Here the labels are along axis 1 of `logits`, as torch's losses have them.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.data import NO_ANSWER, PAD, Space

SURE = math.log(2)
"""A loss under this, at any position and with either readout, means that the answer is right."""


@dataclass(frozen=True)
class Readout(ABC):
    """`width` is the number of outputs that the network needs at each position."""

    width: int

    @abstractmethod
    def answers(self, logits: Tensor) -> Tensor:
        """From (n, width, ...) to the index of a label at each position, (n, ...).

        It is `NO_ANSWER` where the logits are not finite.
        """

    @abstractmethod
    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The loss at each position, in the shape of `targets`. It is 0 where that has `PAD`."""

    @abstractmethod
    def fisher_probe(self, logits: Tensor, signs: Tensor) -> Tensor:
        """Turn random `signs` into a vector whose covariance is the logits' Fisher information."""

    def mean_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """The mean over all scored positions."""
        return self.losses(logits, targets).sum() / (targets != PAD).sum().clamp(min=1)


class Classes(Readout):
    """A logit for each label, trained with cross-entropy."""

    def answers(self, logits: Tensor) -> Tensor:
        if self.width != 2 or not logits.is_cpu or logits.dtype != torch.float32:
            return _where_finite(logits, logits.argmax(1))
        # Torch's argmax is slow along a short axis, and NumPy compares in half of torch's time.
        first, second = logits.detach().numpy().swapaxes(0, 1)
        return _where_finite(logits, torch.from_numpy((second > first).astype(np.int64)))

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(
            logits, targets.long(), ignore_index=PAD, reduction="none"
        )

    def fisher_probe(self, logits: Tensor, signs: Tensor) -> Tensor:
        probabilities = logits.softmax(1)
        roots = probabilities.sqrt() * signs
        return roots - probabilities * roots.sum(dim=1, keepdim=True)


@dataclass(frozen=True)
class Ordinal(Readout):
    """One number, trained with squared error and rounded, so that it can name unseen numerals."""

    width: int = 1

    def answers(self, logits: Tensor) -> Tensor:
        return _where_finite(logits, logits[:, 0].round().clamp(0, 2**62).long())

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits[:, 0] - targets).square() * (targets != PAD) * (4 * SURE)

    def fisher_probe(self, logits: Tensor, signs: Tensor) -> Tensor:
        # The loss is that of a Gaussian, whose Fisher information is its curvature.
        return signs * math.sqrt(8 * SURE)


def _where_finite(logits: Tensor, answers: Tensor) -> Tensor:
    """A label may be masked with minus infinity, so it is the highest logit that counts."""
    if logits.sum().isfinite():
        return answers
    return answers.where(logits.amax(1).isfinite(), NO_ANSWER)


def readout_for(space: Space) -> Readout:
    """Choose the readout of a task: one number for numerals, and otherwise a logit a label.

    Returns:
        An object with `width`, `answers(logits)`, `losses(logits, targets)` and
        `mean_loss(logits, targets)`. It takes logits of shape (n, width, ...).

    Example:
        >>> readout_for(Space("word", "ab", labels="xyz")).width
        3
    """
    return Ordinal() if space.labels is None else Classes(len(space.labels))
