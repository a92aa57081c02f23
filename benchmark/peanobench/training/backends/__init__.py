"""The backends, which compute the updates of networks, and the choice between them.

- `compiled` and `compiled_stacks`: the kernel, our own code for the commonest networks, on the CPU.
- `batched`: many standard recurrent networks in one pass of torch, for a GPU.
- `vmapped`: a group of networks of any small module in one pass of torch, on the CPU.
- `eager`: any other module, by its own `forward`.

They agree up to rounding. The choice depends on what a network computes, and nothing outside this
package knows of it.
"""

from collections.abc import Iterator, Sequence

from torch import nn

from peanobench.config.fingerprint import has_code_of
from peanobench.config.schema import TrainConfig
from peanobench.data import Space
from peanobench.models.blocks import BlockModel, BlockStack
from peanobench.models.conv import Conv
from peanobench.models.hints import Hints
from peanobench.models.message_passing import MessagePassing
from peanobench.models.sequence import Recurrent, SequenceNetwork, plain_cell
from peanobench.models.stack_rnn import StackRnn
from peanobench.models.tape_rnn import TapeRnn
from peanobench.models.transformer import Transformer
from peanobench.training.backends.base import Backend
from peanobench.training.backends.batched import BatchedBackend
from peanobench.training.backends.eager import EagerBackend
from peanobench.training.backends.vmapped import VmappedBackend, groups_of
from peanobench.training.network import CPU, device_for
from peanobench.training.replica import Replica

# Their names in a record's `training_path`.
KERNEL, BATCHED, VMAPPED, EAGER = "kernel", "stacked", "vmapped", "single"


def on_cpu(config: TrainConfig) -> bool:
    # A record from a GPU must load where there is none, so only `auto` asks the machine.
    return config.accelerator in (CPU, "auto") and device_for(config.accelerator) == CPU


def sequence_network(
    body: nn.Module, space: Space, hidden: int, embedding: int | None, hints: Hints, kernel: int
) -> nn.Module:
    """`kernel` is the version of the kernel to use, or 0 for none."""
    known = isinstance(body, Recurrent | StackRnn | TapeRnn) and kernel >= 1
    # A stored model must answer as when it was scored, and another path might round otherwise.
    known |= kernel >= 2 and has_code_of(body, Transformer)
    if known and not (embedding or space.real or hints):
        # Numba is slow to import, so only a model that may use it pays.
        from peanobench.training.backends.compiled import KernelNetwork

        return KernelNetwork(space, body, hidden)
    return SequenceNetwork(space, body, hidden, embedding, hints)


def block_stack(model: BlockModel, space: Space, blocks: int, compiled: bool) -> BlockStack:
    parts = model, space, [model.block(space) for _ in range(blocks)], model.head(space)
    is_conv = _computes_as(model, Conv)
    passes_messages = _computes_as(model, MessagePassing) or has_code_of(model, MessagePassing)
    if not (compiled and (is_conv or passes_messages)):
        return BlockStack(*parts)
    from peanobench.training.backends.compiled_stacks import ConvStack, MessageStack

    return ConvStack(*parts) if is_conv else MessageStack(*parts)


def _computes_as(model: BlockModel, known: type) -> bool:
    parts = "start", "block", "head"
    return all(getattr(type(model), each) is getattr(known, each) for each in parts)


def is_batched_by_hand(network: nn.Module) -> bool:
    """Tell whether any number of such networks can share the kernel, or else `batched`."""
    if (layout := getattr(network, "kernel_layout", None)) is not None:
        return not layout.trains_alone
    return name_for(network) == BATCHED


def name_for(network: nn.Module, group_size: int = 1) -> str:
    """`group_size` is what `vmap_trial` chose for it, if it was asked."""
    if getattr(network, "kernel_layout", None) is not None:
        return KERNEL
    if plain_cell(network) is not None:
        return BATCHED
    return VMAPPED if group_size > 1 else EAGER


def backends_for(
    replicas: Sequence[Replica], config: TrainConfig, group_size: int
) -> Iterator[tuple[Backend, Sequence[Replica]]]:
    """Share out replicas whose weights and data have the same shapes among backends."""
    if (name := name_for(replicas[0].module, group_size)) == KERNEL:
        from peanobench.training.backends.compiled import KernelBackend

        together = is_batched_by_hand(replicas[0].module)
        for group in [replicas] if together else [[each] for each in replicas]:
            yield KernelBackend(group, config), group
    elif name == BATCHED:
        yield BatchedBackend(replicas, config), replicas
    elif name == VMAPPED:
        for group in groups_of(replicas, group_size):
            yield VmappedBackend(group, config, group_size), group
    else:
        yield from ((EagerBackend([each], config), [each]) for each in replicas)
