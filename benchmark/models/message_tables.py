"""Message passing in testing, where bits are 0 or 1 and so a cell has few cases.

Each network is asked once about each case, and then runs as a lookup table. A cell's four bits,
north first, are kept in one byte. Nothing leaves a grid, so all the cells can lie in one row.
"""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from peanobench.core.data import Floats, Ints

Bytes = NDArray[np.uint8]

# With more kinds of cell, an index into a table would not fit two bytes.
MOST_KINDS = 256
# A context that takes more values is not made of bits.
MOST_VALUES = 16

BITS = (np.arange(16)[:, None] >> np.arange(4)) & 1
# All that a doorway can see: the bit that it sent, the bit that it got, and the cell's sum.
CASES = torch.cartesian_prod(*map(torch.arange, (2.0, 2.0, 5.0)))
# Which, by the bits sent, the bits received and the direction.
CASE_OF = 10 * BITS[:, None] + 5 * BITS + BITS.sum(axis=1, keepdims=True)


class Wiring:
    """A batch of grids. Cells are of one kind if they have the same symbol and context."""

    def __init__(self, sides: Sequence[Tensor], kinds: Ints, descriptions: Tensor) -> None:
        self._sides, self._kinds = [side.numpy() for side in sides], kinds.astype(np.uint16).ravel()
        self._shape, self._descriptions = kinds.shape, descriptions
        self._open = _packed(self._sides).ravel()
        self._sent = np.zeros_like(self._open)

    @classmethod
    def of(cls, symbols: Tensor, sides: Sequence[Tensor], context: Tensor | None) -> Self | None:
        """None if the cells are of too many kinds."""
        kinds: Ints = symbols.numpy().astype(np.int16)
        descriptions = np.arange(kinds.max(initial=0) + 1, dtype=np.float32)[:, None]
        for column in [] if context is None else context.unbind(-1):
            # A context that is the same all over a grid repeats its numbers without storing them.
            numbers = (column[:, :1, :1] if column.stride(2) == 0 else column).numpy()
            if len(values := np.unique(numbers)) > MOST_VALUES or len(descriptions) > MOST_KINDS:
                return None
            kinds, used = _refined(kinds, len(descriptions), numbers, values)
            before, value = np.divmod(used, len(values))
            descriptions = np.column_stack([descriptions[before], values[value]])
        if len(descriptions) > MOST_KINDS:
            return None
        return cls(sides, kinds, torch.from_numpy(descriptions))

    def repeat(self, logits: Callable[[Tensor, Tensor], Tensor], times: int) -> None:
        """Apply a block `times` times, or until the state stands still."""
        sends = self._ask(logits, CASES) > 0
        table = _packed(np.moveaxis(sends[:, CASE_OF], -1, 0)).ravel()
        rows = self._kinds * np.uint16(256)
        for _ in range(times):
            seen = self._sent * np.uint8(16) | self._received()
            self._sent, before = table.take(rows + seen) & self._open, self._sent
            if np.array_equal(self._sent, before):
                break

    def totals(self) -> Bytes:
        """The sum of the bits that each cell receives."""
        return np.bitwise_count(self._received()).reshape(self._shape)

    def scores(self, outputs: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """`outputs` gives a cell's own scores, and then its share of a doorway's."""
        table = self._ask(outputs, torch.arange(5.0)[:, None])
        cases = (self._kinds.reshape(self._shape) * np.uint16(5) + self.totals()).astype(np.intp)
        owns, shares = np.split(table.reshape(-1, table.shape[-1]).T, 2)
        (n, rows, columns), (*_, south, east) = self._shape, self._sides
        scores = np.zeros((len(owns), n, 2 * rows + 1, 2 * columns + 1), np.float32)
        for plane, own, share in zip(scores, owns, shares, strict=True):
            plane[:, 1::2, 1::2], half = own.take(cases), share.take(cases)
            plane[:, 2:-1:2, 1::2] = (half[:, :-1] + half[:, 1:]) * south[:, :-1]
            plane[:, 1::2, 2:-1:2] = (half[..., :-1] + half[..., 1:]) * east[..., :-1]
        return torch.from_numpy(scores).movedim(0, -1)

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


def _packed(bits: Sequence[NDArray[np.bool_]] | NDArray[np.bool_]) -> Bytes:
    north, west, south, east = (each.view(np.uint8) for each in bits)
    return np.asarray(north + 2 * west + 4 * south + 8 * east)
