"""Recording the operations that torch carries out, to run them again on the same tensors.

For a small network, most of a step goes on Python, on autograd's graph and on vmap's bookkeeping.
A recording is made beneath all three, so a replay pays for the arithmetic alone. It is what a CUDA
graph is on a GPU, and has the same condition: no shape, and no branch, may depend on the data.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only


class Counting(TorchDispatchMode):
    """Inside a `with` block, counts the operations that compute, and the numbers that they give."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls = self.numbers = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        outputs = [each for each in tree_leaves(result) if isinstance(each, Tensor)]
        if not _is_view(op):
            self.calls += 1
            self.numbers += sum(each.numel() for each in outputs)
            self.note(op, args, kwargs or {}, outputs)
        return result

    def note(self, op: Any, args: Any, kwargs: dict[str, Any], outputs: list[Tensor]) -> None:
        pass


class Recording(Counting):
    """Also keeps them. Change a tensor that they read, in place, and `replay` updates the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[Callable[[], object]] = []

    def note(self, op: Any, args: Any, kwargs: dict[str, Any], outputs: list[Tensor]) -> None:
        # Views of their own, since a later operation may change a tensor's shape in place.
        args, kwargs, outputs = tree_map_only(Tensor, Tensor.detach, (args, kwargs, outputs))
        variant, names = _out_variant(op)
        if op._schema.is_mutable:
            self._calls.append(partial(op._op, *args, **kwargs))
        elif variant is not None and len(names) == len(outputs):
            into = dict(zip(names, outputs, strict=True))
            self._calls.append(partial(variant._op, *args, **kwargs, **into))
        else:
            self._calls.append(partial(_copy_into, outputs, partial(op._op, *args, **kwargs)))

    def replay(self) -> None:
        with torch.inference_mode():
            for call in self._calls:
                call()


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
    results = (each for each in tree_leaves(compute()) if isinstance(each, Tensor))
    for output, result in zip(outputs, results, strict=True):
        output.copy_(result)
