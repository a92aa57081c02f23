"""Trying a module under vmap, to choose the size of its groups. 1 means that it trains alone.

The trial is on made-up inputs, so that the size depends on no seed's data.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from peanobench.data import Space
from peanobench.errors import is_order_to_stop
from peanobench.training.backends.recording import Counting
from peanobench.training.backends.vmapped import Step, to_tensor, vmapped
from peanobench.training.network import seeded_torch
from peanobench.utils import stream

GROUP_SIZES = 20, 10, 5
# A group may cost this many times what one replica would alone, since it may hold just the one.
MOST_WASTE = 2.5
# What an operation costs beside its arithmetic, in the numbers that could be computed meanwhile.
# They are constants, as the size of a group decides how it rounds, and must not follow the clock.
EAGER_OVERHEAD, REPLAY_OVERHEAD = 12_000, 3_000
# While it is made, a recording holds all that a step computes.
MOST_NUMBERS = 2**27


def group_size(
    build: Callable[[], nn.Module], space: Space, shape: tuple[int, int], extra: tuple[int, ...]
) -> int:
    """Choose the largest group that gives the module's own gradients, and is worth its cost.

    Args:
        build: Makes a network with new weights.
        space: The task's symbols and form.
        shape: The number of examples in a batch, and their length.
        extra: The shape of one example's conditioning, if it has any.
    """
    rng = stream("group size")

    def arguments() -> list[np.ndarray]:
        symbols = rng.integers(space.word_symbols, size=shape)
        inputs = rng.normal(size=(*shape, len(space.symbols))) if space.real else symbols
        return [inputs, rng.normal(size=(shape[0], *extra))] if extra else [inputs]

    with seeded_torch(rng), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # For an operation that it has no rule for, vmap warns and makes a loop.
        warnings.filterwarnings("error", "There is a performance drop")
        try:
            return _tried_size([build(), build()], arguments(), arguments())
        except Exception as error:
            if is_order_to_stop(error):
                raise
            # vmap refuses dropout, `.item()` and more. A fault of the module's own shows later.
            return 1


def _tried_size(
    pair: Sequence[nn.Module], recorded: Sequence[np.ndarray], replayed: Sequence[np.ndarray]
) -> int:
    """Compare the second network, alone, with its slot in a group whose template is the first."""
    network = pair[1].train()
    trainable = {name: each for name, each in network.named_parameters() if each.requires_grad}
    _held, before = _members(network)
    with Counting() as alone:
        logits = network(*map(to_tensor, replayed))
        factors = torch.rand_like(logits)
        grads = torch.autograd.grad(logits, [*trainable.values()], factors, materialize_grads=True)
    # A replay would not repeat what `forward` did to the module.
    keeps_state = _members(network)[1] != before
    allowed = MOST_WASTE * (alone.operations * EAGER_OVERHEAD + alone.numbers)
    if keeps_state or GROUP_SIZES[-1] * alone.numbers > min(allowed, MOST_NUMBERS):
        return 1

    rows = [[each.get_parameter(name).detach().flatten() for name in trainable] for each in pair]
    weights, logits_of = torch.stack(list(map(torch.cat, rows))).requires_grad_(), vmapped(pair)
    shapes = {name: each.shape for name, each in trainable.items()}
    step = Step(lambda *given: logits_of(weights, shapes, *given), weights, _twice(recorded))
    found = step.forward(_twice(replayed))[1], step.backward(torch.tensor([1]), factors)[1]
    if not all(map(_is_close, found, (logits, torch.cat([each.flatten() for each in grads])))):
        return 1
    operations, numbers = step.work
    room = min(allowed - REPLAY_OVERHEAD * operations, MOST_NUMBERS) / (numbers / len(pair))
    return next((size for size in GROUP_SIZES if size <= room), 1)


def _members(network: nn.Module) -> tuple[object, list[object]]:
    """Give all that it has, and marks of that which differ after any change.

    While the first is held, no other object can take the `id` or the memory of one of them.
    """
    modules = *network.modules(), getattr(network, "body", network)
    members = [value for each in modules for value in vars(each).values()]
    members += [*network.parameters(), *network.buffers()]
    tensors = [each for each in members if isinstance(each, Tensor)]
    sizes = [len(each) for each in members if isinstance(each, list | dict | set)]
    marks = [*map(id, members), *sizes, *((each._version, each.data_ptr()) for each in tensors)]
    return (members, [each.detach() for each in tensors]), marks


def _twice(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [np.stack([each, each]) for each in arrays]


def _is_close(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).norm() <= 1e-3 * expected.norm())
