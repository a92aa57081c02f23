"""Recording the operations that torch carries out, to run them again on the same tensors.

For a small network, most of a step goes on Python, on autograd's graph and on vmap's bookkeeping.
A recording is made beneath all three, so a replay pays for the arithmetic alone. It is what a CUDA
graph is on a GPU, and has the same condition: no shape, and no branch, may depend on the data.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode


class Call(NamedTuple):
    op: Any
    args: Any
    kwargs: dict[str, Any]
    outputs: list[Tensor]


class Counting(TorchDispatchMode):
    """Inside a `with` block, counts the operations that compute, and the numbers that they give."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.operations = self.numbers = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        if not _is_view(op):
            self.note(Call(op, args, kwargs or {}, _tensors(result)))
        return result

    def note(self, call: Call) -> None:
        self.operations += 1
        self.numbers += sum(each.numel() for each in call.outputs)


class Recording(Counting):
    """Also keeps them, for `replayable`."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def note(self, call: Call) -> None:
        super().note(call)
        # Views of their own, since a later operation may change a tensor's shape in place.
        self.calls.append(Call(*_mapped(Tensor.detach, call)))


def replayable(calls: Sequence[Call], results: Sequence[Tensor]) -> list[Callable[[], object]]:
    """Make a function of each call. To `replay` them all updates `results` from what they read.

    Any other tensor that they make takes the memory of one that is no longer needed, which is
    likely to be in the processor's cache.
    """
    last_use = {_address(each): at for at, call in enumerate(calls) for each in _tensors(call)}
    fixed, places = set(map(_address, results)), dict[int, torch.UntypedStorage]()
    free, functions = defaultdict[int, list[torch.UntypedStorage]](list), []

    def moved(tensor: Tensor) -> Tensor:
        if (place := places.get(_address(tensor))) is None:
            return tensor
        return tensor.new_empty(0).set_(
            place, tensor.storage_offset(), tensor.shape, tensor.stride()
        )

    for at, call in enumerate(calls):
        fixed |= set(map(_address, _tensors((call.args, call.kwargs)))) - places.keys()
        for own in (each.untyped_storage() for each in call.outputs):
            if own.data_ptr() not in fixed and own.data_ptr() not in places:
                spare = free[own.nbytes()]
                places[own.data_ptr()] = spare.pop() if spare else own
        functions.append(_function(*_mapped(moved, call)))
        for address in dict.fromkeys(map(_address, _tensors(call))):
            if address in places and last_use[address] == at:
                free[places[address].nbytes()].append(places[address])
    return functions


def replay(functions: Sequence[Callable[[], object]]) -> None:
    with torch.inference_mode():
        for function in functions:
            function()


def _function(op: Any, args: Any, kwargs: Any, outputs: list[Tensor]) -> Callable[[], object]:
    if op._schema.is_mutable:
        return partial(op._op, *args, **kwargs)
    variant, names = _out_variant(op)
    if variant is None or len(names) != len(outputs):
        return partial(_copy_into, outputs, partial(op._op, *args, **kwargs))
    return partial(variant._op, *args, **kwargs, **dict(zip(names, outputs, strict=True)))


def _mapped(function: Callable[[Tensor], object], tree: Any) -> Any:
    """Apply `function` to the tensors in nested lists and dicts. Torch's own is far slower."""
    if isinstance(tree, list | tuple):
        return [_mapped(function, each) for each in tree]
    if isinstance(tree, dict):
        return {name: _mapped(function, each) for name, each in tree.items()}
    return function(tree) if isinstance(tree, Tensor) else tree


def _tensors(tree: object) -> list[Tensor]:
    found: list[Tensor] = []
    _mapped(found.append, tree)
    return found


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


@cache
def _is_view(op: Any) -> bool:
    """A view shares its memory with its source, and so is never out of date."""
    unmarked = op.name().partition(".")[0] in ("aten::_unsafe_view", "aten::unsafe_split")
    return bool(op.is_view or unmarked or torch.Tag.inplace_view in op.tags)


@cache
def _out_variant(op: Any) -> tuple[Any, list[str]]:
    """Find the overload of `op` that writes to given tensors, and its names for them."""
    wanted = [(each.name, str(each.type)) for each in op._schema.arguments]
    for name in op.overloadpacket.overloads():
        arguments = (variant := getattr(op.overloadpacket, name))._schema.arguments
        taken = [(each.name, str(each.type)) for each in arguments if not each.is_out]
        outs = [each for each in arguments if each.is_out]
        if taken == wanted and outs and all(str(each.type) == "Tensor" for each in outs):
            return variant, [each.name for each in outs]
    return None, []


def _copy_into(outputs: list[Tensor], compute: Callable[[], object]) -> None:
    for output, result in zip(outputs, _tensors(compute()), strict=True):
        output.copy_(result)
