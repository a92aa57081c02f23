"""A request to train one network, and drawing batches from its examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from peanobench.config.schema import TrainConfig
from peanobench.data import Batch, Floats, Ints, Levels, State, distinct_rows, subset
from peanobench.errors import check_range
from peanobench.limits import MAX_STEPS
from peanobench.method import DEFAULT_OPTIONS, Learner, TrainOptions
from peanobench.training.network import as_tensor
from peanobench.utils import stream


@dataclass(frozen=True)
class TrainRequest:
    """A call of `learner.train(data, start, options)`, to be made by `train_batched`.

    `attempt` counts the restarts of `train.restarts`, each of which has random numbers of its own.
    """

    learner: Learner
    data: Levels
    start: State | None = None
    options: TrainOptions = DEFAULT_OPTIONS
    attempt: int = 0

    @property
    def config(self) -> TrainConfig:
        """The learner's `train` keys, as the options change them."""
        config, steps = self.learner.train_config, self.options.steps
        if steps is None:
            return config
        check_range(f"steps={steps} of TrainOptions", steps, 1, MAX_STEPS)
        return replace(config, max_steps=steps, early_stop=False, restarts=1)


def stream_for(purpose: str, request: TrainRequest) -> np.random.Generator:
    """Make a random stream that depends on the request's seed, levels and attempt."""
    later = ("attempt", request.attempt) if request.attempt else ()
    return stream(purpose, request.learner.seed, *request.data, *later)


class Examples(NamedTuple):
    """The batch that a LightningModule gets."""

    inputs: Tensor
    targets: Tensor
    levels: Tensor


def examples_of(inputs: Ints, targets: Ints, levels: ArrayLike) -> Examples:
    return Examples(as_tensor(inputs), as_tensor(targets), torch.tensor(np.asarray(levels)).long())


class Drawn(NamedTuple):
    inputs: Ints
    targets: Ints
    levels: Ints
    conditioning: Floats | None


class Sampler:
    """Draws examples at random, with replacement, from all of a request's levels."""

    def __init__(self, request: TrainRequest, conditioned: bool = True) -> None:
        data, options = request.data, request.options
        # Without their kinds, which training does not read and which take much memory.
        self._by_level = {level: Batch(each.inputs, each.targets) for level, each in data.items()}
        self.data = Batch.join(self._by_level.values())
        self._distinct: dict[int, tuple[Ints, Ints]] = {}
        self._conditioning = options.conditioning if conditioned else None
        sizes = list(map(len, data.values()))
        self._levels = np.repeat(list(data), sizes)
        self._probabilities = None
        if options.level_weights is not None:
            shares = np.array([options.level_weights[level] for level in data])
            self._probabilities = np.repeat(shares / sizes, sizes)

    def __len__(self) -> int:
        return len(self.data)

    def distinct(self) -> Iterator[tuple[int, Batch, Ints]]:
        """Give each level from the last, its examples without repeats, and their counts."""
        for level, batch in reversed(self._by_level.items()):
            if len(batch):
                if level not in self._distinct:
                    self._distinct[level] = distinct_rows(batch)
                rows, counts = self._distinct[level]
                yield level, subset(batch, rows), counts

    def draw(self, rng: np.random.Generator, *size: int) -> Drawn:
        """Draw examples, laid along leading axes of `size`."""
        if self._probabilities is None:
            picks = rng.integers(len(self), size=size)
        else:
            picks = rng.choice(len(self), size=size, p=self._probabilities)
        wholes = self.data.inputs, self.data.targets, self._levels
        inputs, targets, levels = (each.take(picks, axis=0) for each in wholes)
        conditioning = None
        if self._conditioning is not None:
            flat = self._conditioning(
                inputs.reshape(picks.size, *inputs.shape[len(size) :]), levels.ravel()
            )
            conditioning = flat.reshape(*size, *flat.shape[1:])
        return Drawn(inputs, targets, levels, conditioning)
