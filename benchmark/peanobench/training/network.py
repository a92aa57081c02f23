"""A torch module as a hypothesis and as stored weights, and what makes torch repeatable."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.contract import answered, note_not_finite
from peanobench.data import Batch, Floats, Hypothesis, Ints, Space, State, is_real, wrong_examples
from peanobench.errors import BadInput
from peanobench.method import Conditioning
from peanobench.models.readout import readout_for
from peanobench.models.sequence import SequenceNetwork
from peanobench.utils import one_thread

CPU = "cpu"

# One forward pass takes at most this many examples, unless its module says, and this many symbols.
PASS_EXAMPLES = 500
PASS_SYMBOLS = 2**23
# A conditioning adds many numbers for each symbol.
PASS_SYMBOLS_CONDITIONED = 2**17
# It also makes at most this many logits, which matters only for a large vocabulary.
PASS_LOGITS = 2**27

Module = TypeVar("Module", bound=nn.Module)


class Network(Generic[Module]):
    """The hypothesis that a module stands for: call it on inputs to get labels.

    It takes and gives NumPy arrays, and works through a large batch in parts.

    Args:
        module: From symbols (n, ...) to logits (n, ..., labels). It is put in evaluation mode.
        space: The task's symbols, labels and form.
        conditioning: Further inputs, if the module reads any.
        level: The level that `conditioning` is told.
        snapshots: Other weights from the same training that fit the same data.

    Example:
        >>> network = Network(nn.Embedding(2, 3), Space("grid", symbols="ab", labels="xyz"))
        >>> grids = np.zeros((5, 4, 4), dtype=int)
        >>> network(grids).shape, network.logits(grids).shape
        ((5, 4, 4), (5, 4, 4, 3))
    """

    def __init__(
        self,
        module: Module,
        space: Space,
        conditioning: Conditioning | None = None,
        level: int = 1,
        snapshots: Sequence[State] = (),
    ) -> None:
        self.module, self.space, self.readout = module.eval(), space, readout_for(space)
        self.conditioning, self.level, self.snapshots = conditioning, level, snapshots

    def __call__(self, inputs: Ints) -> Ints:
        """Give each target's label as an index, or `NO_ANSWER` if its logits are not finite."""
        return self._in_parts(inputs, lambda logits: self.readout.answers(logits.movedim(-1, 1)))

    def logits(self, inputs: Ints) -> Floats:
        """Give the outputs in the shape of the targets, with one more axis for the labels.

        For numerals that axis has one number, which is rounded to give the answer.
        """
        return self._in_parts(inputs, lambda logits: logits)

    def decoder(self) -> Callable[[Ints], Ints] | None:
        """Make a function that reads on from its last call, and answers after the last symbol.

        It keeps the model's cache, so decoding does not read everything again for each symbol.
        There is none if the model has no `forward_cached`.
        """
        module, cache = self.module, None
        if not (isinstance(module, SequenceNetwork) and module.has_cache) or self.conditioning:
            return None

        def read_on(symbols: Ints) -> Ints:
            nonlocal cache
            with one_thread(), torch.inference_mode():
                logits, cache = module.read_on(as_tensor(symbols).to(device_of(module)), cache)
                if not logits.amax(-1).isfinite().all():
                    note_not_finite()
                return self.readout.answers(logits).cpu().numpy()

        return read_on

    def _in_parts(self, inputs: Ints, keep: Callable[[Tensor], Tensor]) -> np.ndarray:
        symbols = int(np.prod(inputs.shape[1:]))
        most = PASS_SYMBOLS if self.conditioning is None else PASS_SYMBOLS_CONDITIONED
        most = min(most, PASS_LOGITS // self.readout.width)
        examples = getattr(self.module, "examples_at_once", PASS_EXAMPLES)
        size = max(1, min(examples, most // max(symbols, 1)))
        with one_thread(), torch.inference_mode():
            parts = [keep(self._forward(part)) for part in torch.tensor(inputs).split(size)]
            return (torch.cat(parts) if len(parts) > 1 else parts[0]).cpu().numpy()

    def _forward(self, inputs: Tensor) -> Tensor:
        arguments = [inputs.float() if self.space.real else inputs.long()]
        if self.conditioning is not None:
            levels = np.full(len(inputs), self.level)
            arguments.append(torch.from_numpy(self.conditioning(inputs.numpy(), levels)))
        device = device_of(self.module)
        logits: Tensor = self.module(*(each.to(device) for each in arguments))
        # One sum is far quicker than a look at each position.
        if not logits.sum().isfinite():
            finite = logits.amax(-1).isfinite().cpu().numpy()
            if not finite[answered(self.space, inputs.numpy())].all():
                note_not_finite()
        return logits


def errors_by_part(model: Hypothesis, batch: Batch, counts: Ints | None = None) -> Iterator[int]:
    """Count its wrong examples a part at a time, so that a caller can stop at the first.

    `counts` says how many examples each stands for.
    """
    part = slice(0, PASS_EXAMPLES)
    while part.start < len(batch):
        wrong = wrong_examples(model(batch.inputs[part]), batch.targets[part])
        yield int(wrong.sum() if counts is None else wrong @ counts[part])
        part = slice(part.stop, 5 * part.stop)


def as_tensor(inputs: Ints | Floats) -> Tensor:
    """Copy inputs or targets to the type that a network takes: int64, or float32 if they are real.

    Example:
        >>> as_tensor(np.array([[0, 1]], dtype=np.int16)).dtype
        torch.int64
    """
    return torch.tensor(inputs, dtype=torch.float32 if is_real(inputs) else torch.long)


def weights_of(module: nn.Module) -> State:
    """Copy the module's `state_dict` as NumPy arrays, which a state can hold.

    Example:
        >>> weights_of(nn.Linear(3, 2))["weight"].shape
        (2, 3)
    """
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: State) -> None:
    """Put `weights`, as `weights_of` gives them, into `module`.

    Example:
        >>> trained, new = nn.Linear(2, 1), nn.Linear(2, 1)
        >>> load_weights(new, weights_of(trained))
        >>> torch.equal(new.weight, trained.weight)
        True
    """
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


@contextmanager
def seeded_torch(rng: np.random.Generator) -> Iterator[None]:
    """Seed torch's global generator from `rng` inside a `with` block, and restore it after.

    Example:
        >>> with seeded_torch(np.random.default_rng(0)):
        ...     layer = nn.Linear(3, 2)
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def device_of(module: nn.Module) -> torch.device:
    return next((each.device for each in module.parameters()), torch.device(CPU))


def device_for(accelerator: str) -> str:
    """Turn `train.accelerator` into cpu, cuda or mps. Only `auto` can do without a GPU."""
    if accelerator == CPU:
        return CPU
    for device, backend in ("cuda", torch.cuda), ("mps", torch.backends.mps):
        if accelerator in ("auto", "gpu", device) and backend.is_available():
            return device
    if accelerator == "auto":
        return CPU
    raise BadInput(
        f"train.accelerator={accelerator}: torch finds no such GPU here; use cpu or auto"
    )
