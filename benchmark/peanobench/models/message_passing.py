"""Blocks for grids that pass one bit each way through every doorway between two cells.

A doorway is open unless it, or a cell beside it, holds the first symbol. The state has shape
(n, rows, columns, 4): the bit that each cell sends north, west, south and east.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from peanobench import Space
from peanobench.data import Floats, Ints
from peanobench.models import Block, BlockModel, one_hot, readout_for

Bytes = NDArray[np.uint8]

# For each direction, the shift and the axis that carry a bit to the cell it is sent to.
DIRECTIONS = (-1, 1), (-1, 2), (1, 1), (1, 2)
SOUTH, EAST = 2, 3

# With more kinds of cell, an index into a table would not fit two bytes.
MOST_KINDS = 256
# A conditioning that takes more values is not made of bits.
MOST_VALUES = 16

BITS = (np.arange(16)[:, None] >> np.arange(4)) & 1
# All that a doorway can see: the bit that it sent, the bit that it got, and the cell's sum.
CASES = torch.cartesian_prod(*map(torch.arange, (2.0, 2.0, 5.0)))
# The index in CASES, by the direction, the bits sent and the bits received.
CASE_OF = np.moveaxis(10 * BITS[:, None] + 5 * BITS + BITS.sum(axis=1, keepdims=True), -1, 0)


class Lattice(NamedTuple):
    """The encoded input: each cell's symbol, its open doorways, and its conditioning."""

    symbols: Tensor
    doorways: Tensor
    conditioning: Tensor | None


class MessagePassing(BlockModel):
    """A graph network (Gilmer et al., 2017) on the open doorways, whose messages are single bits.

        logit = perceptron(symbol, sent, received, sum received) + persistence * (sent - 1/2)

    The next bit is sigmoid(logit + noise) in training, and logit > 0 in testing.

    Args:
        inputs: The number of symbols, plus the width of any conditioning.
        hidden: The width of the perceptrons.
        noise: The standard deviation of the noise, which pushes the bits to 0 and 1.
        persistence: How strongly a bit tends to stay as it is.
    """

    # The kernel puts a quicker subclass here.
    _tables: "type[LookupTables] | None" = None

    def __init__(self, inputs: int, hidden: int, noise: float, persistence: float) -> None:
        super().__init__(inputs, hidden)
        self.noise, self.persistence = noise, persistence

    @property
    def feature_size(self) -> int:
        return 1

    def start(
        self, space: Space, grids: Tensor, conditioning: Tensor | None
    ) -> tuple[Lattice, Tensor]:
        doorways = torch.stack(_sides(grids), dim=-1)
        lattice = Lattice(grids[:, 1::2, 1::2].clamp(min=0), doorways, conditioning)
        return lattice, torch.zeros(doorways.shape, device=grids.device)

    def block(self, space: Space) -> Block:
        return MessageBlock(space, self)

    def head(self, space: Space) -> nn.Module:
        return MessageHead(space, self)

    def features(self, state: Tensor) -> Tensor:
        return _total(state)

    def infer(
        self,
        grids: Tensor,
        conditioning: Tensor | None,
        blocks: list[tuple[Block, int]],
        head: nn.Module | None,
    ) -> Tensor | None:
        """Test with lookup tables. If you change what a block or the head sees, delete this."""
        tables = (self._tables or LookupTables).of(grids, conditioning)
        if tables is None:
            return None
        for block, times in blocks:
            tables.repeat(cast(MessageBlock, block).logits, times)
        if head is None:
            return torch.from_numpy(tables.totals()).float()[..., None]
        return tables.logits(cast(MessageHead, head).outputs)


class MessageBlock(Block):
    """One small network for every doorway, whatever its direction."""

    def __init__(self, space: Space, model: MessagePassing) -> None:
        super().__init__()
        self.space, self.model = space, model
        self.layers = _perceptron(model.inputs + 3, model.hidden, 1)

    def forward(self, lattice: Lattice, state: Tensor, noise: float) -> Tensor:
        scale = noise * self.model.noise
        return self._send(lattice, state, lambda x: (x + torch.randn_like(x) * scale).sigmoid())

    @torch.no_grad()
    def repeat(self, lattice: Lattice, state: Tensor, times: int) -> Tensor:
        for _ in range(times):
            state, before = self._send(lattice, state, lambda x: (x > 0).float()), state
            if torch.equal(state, before):
                break
        return state

    def _send(self, lattice: Lattice, state: Tensor, to_bits: Callable[[Tensor], Tensor]) -> Tensor:
        received = _received(state)
        total = received.sum(dim=-1, keepdim=True).expand_as(state)
        places = lattice.doorways.flatten().nonzero()[:, 0]
        seen = torch.stack([state, received, total], dim=-1).view(-1, 3).index_select(0, places)
        if lattice.conditioning is not None:
            seen = torch.cat([seen, lattice.conditioning.flatten(0, 2)[places // 4]], dim=1)
        sent = to_bits(self.logits(lattice.symbols.flatten()[places // 4], seen))
        # Not `index_copy`, which older releases of torch lack on MPS.
        return state.new_zeros(state.numel()).scatter(0, places, sent).view_as(state)

    def logits(self, symbols: Tensor, seen: Tensor) -> Tensor:
        """`seen` has the bit sent, the bit received, the cell's sum and its conditioning."""
        learned: Tensor = self.layers(torch.cat([one_hot(self.space, symbols), seen], dim=1))
        return learned[:, 0] + self.model.persistence * (seen[:, 0] - 0.5)


class MessageHead(nn.Module):
    """A cell is scored from its symbol and the sum of the bits that it receives.

    It also gives a share of the logits of each open doorway beside it. Walls get the first label.
    """

    def __init__(self, space: Space, model: MessagePassing) -> None:
        super().__init__()
        self.space = space
        self.layers = _perceptron(model.inputs + 1, model.hidden, 2 * readout_for(space).width)

    def forward(self, lattice: Lattice, state: Tensor) -> Tensor:
        seen = _total(state)
        if lattice.conditioning is not None:
            seen = torch.cat([seen, lattice.conditioning], dim=-1)
        own, shares = self.outputs(lattice.symbols, seen).chunk(2, dim=-1)
        n, rows, columns, width = own.shape
        logits: Tensor = own.new_zeros(n, 2 * rows + 1, 2 * columns + 1, width)
        logits[:, 1::2, 1::2] = own
        logits[:, 2::2, 1::2] = (shares + shares.roll(-1, 1)) * lattice.doorways[..., SOUTH, None]
        logits[:, 1::2, 2::2] = (shares + shares.roll(-1, 2)) * lattice.doorways[..., EAST, None]
        return logits

    def outputs(self, symbols: Tensor, seen: Tensor) -> Tensor:
        """`seen` has the cell's sum received, and its conditioning."""
        outputs: Tensor = self.layers(torch.cat([one_hot(self.space, symbols), seen], dim=-1))
        return outputs


def _sides(inputs: Tensor) -> list[Tensor]:
    """For each direction, which cells have an open doorway that way.

    Nothing leaves the grid, so a roll never carries a bit round its edge.
    """
    is_open, pad = inputs > 0, nn.functional.pad
    cells = is_open[:, 1::2, 1::2].contiguous()
    down = cells[:, :-1] & cells[:, 1:] & is_open[:, 2:-1:2, 1::2].contiguous()
    right = cells[..., :-1] & cells[..., 1:] & is_open[:, 1::2, 2:-1:2].contiguous()
    return [
        pad(down, (0, 0, 1, 0)),
        pad(right, (1, 0)),
        pad(down, (0, 0, 0, 1)),
        pad(right, (0, 1)),
    ]


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def _received(sent: Tensor) -> Tensor:
    """What each cell gets back through each of its doorways."""
    arrived = [bit.roll(*move) for bit, move in zip(sent.unbind(-1), DIRECTIONS, strict=True)]
    return torch.stack([*arrived[2:], *arrived[:2]], dim=-1)


def _total(sent: Tensor) -> Tensor:
    return _received(sent).sum(dim=-1, keepdim=True)


class LookupTables:
    """Message passing in testing, where bits are 0 or 1 and so a cell has few cases.

    Each network is asked once about each case, and then runs as a lookup table. Cells are of one
    kind if they have the same symbol and conditioning. A cell's four bits, north first, are kept in
    one byte. Nothing leaves a grid, so all the cells of a batch can lie in one row.
    """

    def __init__(self, grids: Ints, kinds: Ints, descriptions: Tensor) -> None:
        self._kinds, self._shape = kinds.astype(np.uint16).ravel(), kinds.shape
        self._descriptions = descriptions
        self._open = self._open_doorways((grids > 0).view(np.uint8))
        self._sent = np.zeros_like(self._open)

    @classmethod
    def of(cls, grids: Tensor, conditioning: Tensor | None) -> Self | None:
        """None if the cells are of too many kinds."""
        kinds: Ints = grids.numpy()[:, 1::2, 1::2].astype(np.int16).clip(min=0)
        descriptions = np.arange(kinds.max(initial=0) + 1, dtype=np.float32)[:, None]
        for column in [] if conditioning is None else conditioning.unbind(-1):
            # One that is the same all over a grid repeats its numbers without storing them.
            numbers = (column[:, :1, :1] if column.stride(2) == 0 else column).numpy()
            if len(values := np.unique(numbers)) > MOST_VALUES or len(descriptions) > MOST_KINDS:
                return None
            kinds, used = _refined(kinds, len(descriptions), numbers, values)
            before, value = np.divmod(used, len(values))
            descriptions = np.column_stack([descriptions[before], values[value]])
        if len(descriptions) > MOST_KINDS:
            return None
        return cls(grids.numpy(), kinds, torch.from_numpy(descriptions))

    def repeat(self, logits: Callable[[Tensor, Tensor], Tensor], times: int) -> None:
        """Apply a block `times` times, or until the state stands still."""
        sends = self._ask(logits, CASES) > 0
        self._send(_packed([sends.take(each, axis=1) for each in CASE_OF]).ravel(), times)

    def totals(self) -> Bytes:
        """The sum of the bits that each cell receives."""
        return np.bitwise_count(self._received()).reshape(self._shape)

    def logits(self, outputs: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """`outputs` gives a cell's own logits, and then its share of a doorway's."""
        table = self._ask(outputs, torch.arange(5.0)[:, None])
        cases = self._kinds.reshape(self._shape) * np.uint16(5) + self.totals()
        owns, shares = np.split(table.reshape(-1, table.shape[-1]).T, 2)
        n, rows, columns = self._shape
        logits = np.zeros((len(owns), n, 2 * rows + 1, 2 * columns + 1), np.float32)
        self._fill(logits, cases, owns, shares)
        return torch.from_numpy(logits).movedim(0, -1)

    def _open_doorways(self, is_open: Bytes) -> Bytes:
        return _packed([side.numpy() for side in _sides(torch.from_numpy(is_open))]).ravel()

    def _send(self, table: Bytes, times: int) -> None:
        """`table` has the next bits for each kind, the bits sent and the bits received."""
        rows = self._kinds * np.uint16(256)
        for _ in range(times):
            seen = self._sent * np.uint8(16) | self._received()
            self._sent, before = table.take(rows + seen) & self._open, self._sent
            if np.array_equal(self._sent, before):
                break

    def _fill(self, logits: Floats, cases: Ints, owns: Floats, shares: Floats) -> None:
        south, east = (self._open.reshape(self._shape) >> way & 1 for way in (SOUTH, EAST))
        for plane, own, share in zip(logits, owns, shares, strict=True):
            plane[:, 1::2, 1::2], half = own.take(cases), share.take(cases)
            plane[:, 2:-1:2, 1::2] = (half[:, :-1] + half[:, 1:]) * south[:, :-1]
            plane[:, 1::2, 2:-1:2] = (half[..., :-1] + half[..., 1:]) * east[..., :-1]

    def _ask(
        self, network: Callable[[Tensor, Tensor], Tensor], cases: Tensor
    ) -> NDArray[np.float32]:
        """Its output for each kind and each case."""
        described = self._descriptions.repeat_interleave(len(cases), dim=0)
        seen = torch.cat([cases.repeat(len(self._descriptions), 1), described[:, 1:]], dim=1)
        with torch.no_grad():
            outputs: Tensor = network(described[:, 0], seen).unflatten(0, (-1, len(cases)))
        return outputs.numpy()

    def _received(self) -> Bytes:
        """Each bit in the place of the doorway that it comes through."""
        sent, received = self._sent, np.zeros_like(self._sent)
        for step, bit in (self._shape[2], 1), (1, 2):
            received[step:] |= sent[:-step] // np.uint8(4) & np.uint8(bit)
            received[:-step] |= (sent[step:] & np.uint8(bit)) * np.uint8(4)
        return received


def _refined(kinds: Ints, count: int, numbers: Floats, values: Floats) -> tuple[Ints, Ints]:
    """Tell `count` kinds apart by `numbers`. Returns the new kinds, and what each stands for.

    That is its old kind times the number of `values`, plus the place of its own.
    """
    if len(values) == 1:
        return kinds, np.arange(count)
    # With so few values, this is quicker than a search.
    pairs = kinds * len(values) + sum((numbers >= each).astype(np.int16) for each in values[1:])
    present = np.bincount(pairs.ravel()) > 0
    return (present.cumsum(dtype=np.int16) - 1).take(pairs), present.nonzero()[0]


def _packed(bits: Sequence[NDArray[np.bool_]]) -> Bytes:
    north, west, south, east = (each.view(np.uint8) for each in bits)
    return np.asarray(north + 2 * west + 4 * south + 8 * east)
