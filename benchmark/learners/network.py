"""Torch networks as hypotheses and as stored state, computed repeatably."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import torch
from torch import nn

from peanobench.core.data import Ints, Space
from peanobench.core.protocols import Learner, State
from peanobench.models.readout import readout_for

# One forward pass takes at most this many examples, and this many input cells.
CHUNK_EXAMPLES = 500
CHUNK_CELLS = 2**23


Module = TypeVar("Module", bound=nn.Module)


class Network(Generic[Module]):
    """The hypothesis of `module`: the label that its scores stand for, at each output.

    `snapshots` are other weights from its training that fit the same data.
    """

    def __init__(self, module: Module, space: Space, snapshots: Sequence[State] = ()) -> None:
        self.module, self.readout, self.snapshots = module.eval(), readout_for(space), snapshots

    def __call__(self, inputs: Ints) -> Ints:
        cells = int(np.prod(inputs.shape[1:]))
        size = max(1, min(CHUNK_EXAMPLES, CHUNK_CELLS // max(cells, 1)))
        with one_thread(), torch.inference_mode():
            chunks = torch.tensor(inputs).split(size)
            scores = (self.module(chunk.long()).movedim(-1, 1) for chunk in chunks)
            return torch.cat([self.readout.answers(each) for each in scores]).numpy()


class NetworkLearner(Learner, Protocol):
    def load(self, space: Space, state: State) -> Network[Any]: ...


def weights_of(module: nn.Module) -> State:
    return {name: tensor.numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, state: State) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in state.items()})


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads would slow these small models down, and reorder their sums."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded_torch(rng: np.random.Generator) -> Iterator[None]:
    """Torch's layers draw from a global generator: seed it from `rng`, and put it back after."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield
