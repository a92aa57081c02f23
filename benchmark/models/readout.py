"""How a network's last layer stands for a label. Scores have the labels along axis 1.

Each loss is under `SURE` only where the answer is right.
"""

import math
from dataclasses import dataclass

from torch import Tensor, nn

from peanobench.core.data import NO_ANSWER, PAD, Space

SURE = math.log(2)


@dataclass(frozen=True)
class Classes:
    """A logit for each label."""

    width: int

    def answers(self, scores: Tensor) -> Tensor:
        # Torch's argmax is slow along a short axis.
        return (scores[:, 1] > scores[:, 0]).long() if self.width == 2 else scores.argmax(1)

    def losses(self, scores: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(
            scores, targets.long(), ignore_index=PAD, reduction="none"
        )

    def spread(self, scores: Tensor, signs: Tensor) -> Tensor:
        """Random `signs`, changed to have the Fisher information of `scores` as covariance."""
        chances = scores.softmax(1)
        roots = chances.sqrt() * signs
        return roots - chances * roots.sum(dim=1, keepdim=True)


@dataclass(frozen=True)
class Ordinal:
    """One number, rounded. So a network can name a numeral that it was never trained on."""

    width: int = 1

    def answers(self, scores: Tensor) -> Tensor:
        return scores[:, 0].round().clamp(0, 2**62).nan_to_num(NO_ANSWER).long()

    def losses(self, scores: Tensor, targets: Tensor) -> Tensor:
        return (scores[:, 0] - targets).square() * (targets != PAD) * (4 * SURE)

    def spread(self, scores: Tensor, signs: Tensor) -> Tensor:
        """The loss is that of a Gaussian, whose Fisher information is its curvature."""
        return signs * math.sqrt(8 * SURE)


Readout = Classes | Ordinal


def readout_for(space: Space) -> Readout:
    return Ordinal() if space.labels is None else Classes(len(space.labels))


def mean_loss(readout: Readout, scores: Tensor, targets: Tensor) -> Tensor:
    """Over all scored positions."""
    return readout.losses(scores, targets).sum() / (targets != PAD).sum().clamp(min=1)
