"""The `LookupTables` of message passing, with their three loops over cells compiled.

They give the very same bits and logits. After a block's first step, only the cells beside a change
are looked at again, so a signal that crosses a large grid costs about as much as one step.
"""

from typing import Any

import numpy as np
from numba import uintp

from peanobench.compiling import compiled, entry
from peanobench.data import Floats, Ints
from peanobench.models.message_passing import Bytes, LookupTables
from peanobench.training.backends.kernel.matrices import as_c_array

NORTH, WEST, SOUTH, EAST, EVERY_WAY = 1, 2, 4, 8, 15


class CompiledTables(LookupTables):
    def _open_doorways(self, is_open: Bytes) -> Bytes:
        doorways = np.empty(self._shape, np.uint8)
        _find_doorways(as_c_array(is_open, np.uint8), doorways)
        return doorways.ravel()

    def _send(self, table: Bytes, times: int) -> None:
        if times == 1:
            # NumPy's whole vectors are as quick as a loop.
            return super()._send(table, times)
        count, rows, columns = self._shape
        cells = rows * columns
        own: list[Any] = [self._kinds, self._open, self._sent]
        kinds, doorways, sent = (each.reshape(count, cells) for each in own)
        lists, room = np.zeros((2, cells), np.int32), np.zeros((2, cells), np.uint8)
        return _send(table, kinds, doorways, sent, columns, times, lists, room)

    def _fill(self, logits: Floats, cases: Ints, owns: Floats, shares: Floats) -> None:
        tables = (as_c_array(each, np.float32) for each in (owns, shares))
        _fill(logits, as_c_array(cases, np.uint16), self._open.reshape(self._shape), *tables)


@entry
def _find_doorways(is_open: Bytes, doorways: Bytes) -> None:
    count, rows, columns = doorways.shape
    for grid in range(count):
        for row in range(rows):
            own, y = doorways[grid, row], 2 * row + 1
            above, line, below = is_open[grid, y - 1], is_open[grid, y], is_open[grid, y + 1]
            # At an edge the cell beyond is any cell, and `inside` closes that way.
            north, south = is_open[grid, max(y - 2, 1)], is_open[grid, min(y + 2, 2 * rows - 1)]
            inside = EVERY_WAY - NORTH * (row == 0) - SOUTH * (row == rows - 1)
            for column in range(columns):
                x = uintp(2 * column + 1)
                ways = (above[x] & north[x]) * NORTH | (below[x] & south[x]) * SOUTH
                if column > 0:
                    ways |= (line[x - uintp(1)] & line[x - uintp(2)]) * WEST
                if column < columns - 1:
                    ways |= (line[x + uintp(1)] & line[x + uintp(2)]) * EAST
                own[column] = (ways & inside) * line[x]


@compiled
def _received(sent: Bytes, cell: int, columns: int) -> int:
    last = len(sent) - 1
    north = sent[cell - columns] & SOUTH if cell >= columns else 0
    south = sent[cell + columns] & NORTH if cell + columns <= last else 0
    west = sent[cell - 1] & EAST if cell else 0
    east = sent[cell + 1] & WEST if cell < last else 0
    return int((north | west) // 4 | (south | east) * 4)


@entry
def _send(
    table: Bytes,
    kinds: Ints,
    doorways: Bytes,
    sent: Bytes,
    columns: int,
    times: int,
    lists: Ints,
    room: Bytes,
) -> None:
    """`lists` is room for the cells of this step and of the next."""
    news, is_listed = room[0], room[1]
    neighbours = (EVERY_WAY, 0), (NORTH, -columns), (WEST, -1), (SOUTH, columns), (EAST, 1)
    for grid in range(len(sent)):
        bits, count = sent[grid], sent.shape[1]
        for at in range(count):
            lists[0, at] = at
        for time in range(times):
            cells, later, found = lists[time % 2], lists[1 - time % 2], 0
            for at in range(count):
                cell = cells[at]
                case = kinds[grid, cell] * 256 + bits[cell] * 16 + _received(bits, cell, columns)
                news[at], is_listed[cell] = table[case] & doorways[grid, cell], 0
            for at in range(count):
                changed = bits[cells[at]] ^ news[at]
                bits[cells[at]] = news[at]
                for way, step in neighbours:
                    affected = cells[at] + step
                    if changed & way and not is_listed[affected]:
                        is_listed[affected], later[found] = 1, affected
                        found += 1
            count = found
            if not count:
                break


@entry
def _fill(logits: Floats, cases: Ints, doorways: Bytes, owns: Floats, shares: Floats) -> None:
    count, rows, columns = cases.shape
    for label in range(len(logits)):
        own, share = owns[label], shares[label]
        for grid in range(count):
            for row in range(rows):
                here, ways = cases[grid, row], doorways[grid, row]
                line, below = logits[label, grid, 2 * row + 1], logits[label, grid, 2 * row + 2]
                for column in range(columns):
                    line[uintp(2 * column + 1)] = own[here[column]]
                for column in range(columns - 1):
                    both = share[here[column]] + share[here[uintp(column + 1)]]
                    line[uintp(2 * column + 2)] = both * np.float32(ways[column] // EAST)
                for column in range(columns if row < rows - 1 else 0):
                    both = share[here[column]] + share[cases[grid, row + 1, column]]
                    below[uintp(2 * column + 1)] = both * np.float32(ways[column] // SOUTH & 1)
