"""A device that computes on the CPU, but keeps a GPU's rules: no mixing with the CPU, no NumPy."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("meta")
MAY_MIX = "__getitem__", "__set__", "copy_", "_has_compatible_shallow_copy_type"


def is_there(tensor):
    return getattr(tensor.untyped_storage(), "there", False)


def tensors_in(*things):
    return [each for each in tree_leaves(things) if isinstance(each, Tensor)]


def put(result, there):
    for each in tensors_in(result):
        each.untyped_storage().there = there
    return result


class MockGpu(TorchFunctionMode):
    calls = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = dict(options or {}), function.__name__
        given = tensors_in(arguments, options)
        there = any(map(is_there, given))
        if there and function == Tensor.device.__get__:
            return DEVICE
        if there and function == Tensor.is_cpu.__get__:
            return False
        if there and name in ("numpy", "__array__"):
            raise TypeError("a tensor on the device cannot be an array")
        if name in ("to", "cpu"):
            device, dtype, *_ = torch._C._nn._parse_to(*arguments[1:] or ["cpu"], **options)
            if device is not None and (device == DEVICE) != there:
                return put(arguments[0].to(dtype=dtype, copy=True), not there)
            return put(arguments[0].to(dtype=dtype), there)
        if options.get("device") == DEVICE:
            return put(function(*arguments, **options | {"device": "cpu"}), True)
        if (
            there
            and name not in MAY_MIX
            and any(each.ndim and not is_there(each) for each in given)
        ):
            raise RuntimeError(f"{name} was given tensors of two devices")
        result = function(*arguments, **options)
        self.calls += there
        return put(result, True) if there and name != "copy_" else result
