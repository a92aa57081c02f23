"""Torch networks as hypotheses and as stored state, computed repeatably."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.core.data import Batch, Ints, Space, wrong_examples
from peanobench.core.protocols import AS_CONFIGURED, Context, Hypothesis, Learner, Shape, State
from peanobench.learners.settings import Training
from peanobench.models.architecture import Sized
from peanobench.models.readout import readout_for

# One forward pass takes at most this many examples, unless its module says, and this many cells.
CHUNK_EXAMPLES = 500
CHUNK_CELLS = 2**23
# A context has many numbers for each cell.
CHUNK_CELLS_WITH_CONTEXT = 2**17


Module = TypeVar("Module", bound=nn.Module)


class Network(Generic[Module]):
    """The hypothesis of `module`: the label that its scores stand for, at each output.

    `snapshots` are other weights from its training that fit the same data.
    """

    def __init__(self, module: Module, space: Space, snapshots: Sequence[State] = ()) -> None:
        self.module, self.readout, self.snapshots = module.eval(), readout_for(space), snapshots
        self._context: Context | None = None
        self._level = 0

    def given(self, context: Context | None, level: int) -> Self:
        """This network, reading the `context` of inputs that are of `level`."""
        told = copy(self)
        told._context, told._level = context, level
        return told

    def __call__(self, inputs: Ints) -> Ints:
        cells = int(np.prod(inputs.shape[1:]))
        most = CHUNK_CELLS if self._context is None else CHUNK_CELLS_WITH_CONTEXT
        examples = getattr(self.module, "examples_at_once", CHUNK_EXAMPLES)
        size = max(1, min(examples, most // max(cells, 1)))
        with one_thread(), torch.inference_mode():
            scores = map(self._scores, torch.tensor(inputs).split(size))
            answers = [self.readout.answers(each.movedim(-1, 1)) for each in scores]
            return torch.cat(answers).cpu().numpy()

    def _scores(self, inputs: Tensor) -> Tensor:
        arguments = [inputs.long()]
        if self._context is not None:
            context = self._context(inputs.numpy(), np.full(len(inputs), self._level))
            arguments.append(torch.from_numpy(context))
        device = device_of(self.module)
        scores: Tensor = self.module(*(each.to(device) for each in arguments))
        return scores


class NetworkLearner(Learner, Protocol):
    @property
    def model(self) -> Sized: ...

    def load(self, space: Space, state: State, shape: Shape = AS_CONFIGURED) -> Network[Any]: ...

    def untrained(self, space: Space, shape: Shape, level: int) -> nn.Module:
        """A network as it would begin a lesson that goes up to `level`."""

    @property
    def settings(self) -> Training: ...


def errors_by_part(model: Hypothesis, batch: Batch) -> Iterator[int]:
    """How many examples it gets wrong, a part at a time, so that a caller can stop at the first."""
    part = slice(0, CHUNK_EXAMPLES)
    while part.start < len(batch):
        yield int(wrong_examples(model(batch.inputs[part]), batch.targets[part]).sum())
        part = slice(part.stop, 5 * part.stop)


def device_of(module: nn.Module) -> torch.device:
    return next((each.device for each in module.parameters()), torch.device("cpu"))


def weights_of(module: nn.Module) -> State:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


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
