"""The backends, which compute the updates of networks, and the choice between them.

- `compiled`: the kernel, our own code for standard recurrent layers and convolutions, on the CPU.
- `batched`: many standard recurrent networks in one pass of torch, for a GPU.
- `eager`: any other module, by its own `forward`.

They agree up to rounding. The choice depends on what a network computes, and nothing outside this
package knows of it.
"""

from collections.abc import Sequence

from torch import nn

from peanobench.config.schema import TrainConfig
from peanobench.data import Space
from peanobench.models.blocks import BlockModel, BlockStack
from peanobench.models.conv import Conv
from peanobench.models.sequence import Recurrent, SequenceNetwork, plain_cell
from peanobench.training.backends.base import Backend
from peanobench.training.backends.batched import BatchedBackend
from peanobench.training.backends.eager import EagerBackend
from peanobench.training.network import CPU, device_for
from peanobench.training.replica import Replica

# Their names in a record's `training_path`.
KERNEL, BATCHED, EAGER = "kernel", "stacked", "single"


def may_compile(config: TrainConfig) -> bool:
    """Tell whether the config allows the kernel."""
    # A record from a GPU must load where there is none, so only `auto` asks the machine.
    on_cpu = config.accelerator in (CPU, "auto") and device_for(config.accelerator) == CPU
    return config.kernel and on_cpu


def sequence_network(
    body: nn.Module, space: Space, hidden: int, embedding: int | None, compiled: bool
) -> nn.Module:
    if compiled and isinstance(body, Recurrent) and not (embedding or space.real):
        # Numba is slow to import, so only a model that may use it pays.
        from peanobench.training.backends.compiled import KernelNetwork

        return KernelNetwork(space, body, hidden)
    return SequenceNetwork(space, body, hidden, embedding)


def block_stack(model: BlockModel, space: Space, blocks: int, compiled: bool) -> BlockStack:
    parts = model, space, [model.block(space) for _ in range(blocks)], model.head(space)
    computed = "start", "block", "head"
    if compiled and all(getattr(type(model), each) is getattr(Conv, each) for each in computed):
        from peanobench.training.backends.compiled import KernelStack

        return KernelStack(*parts)
    return BlockStack(*parts)


def can_batch(network: nn.Module) -> bool:
    return plain_cell(network) is not None


def name_for(network: nn.Module) -> str:
    if getattr(network, "kernel_layout", None) is not None:
        return KERNEL
    return BATCHED if can_batch(network) else EAGER


def backend_for(replicas: Sequence[Replica], config: TrainConfig) -> Backend:
    """There must be just one replica, unless `can_batch` holds for their networks."""
    if (name := name_for(replicas[0].module)) == KERNEL:
        from peanobench.training.backends.compiled import KernelBackend

        return KernelBackend(replicas, config)
    return (BatchedBackend if name == BATCHED else EagerBackend)(replicas, config)
