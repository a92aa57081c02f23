"""Products of matrices in panels. Each number in a result is summed in one fixed order."""

from peanobench.kernel.compiling import compiled
from peanobench.kernel.vectors import (
    LANES,
    TILE,
    Panels,
    add_outer,
    load,
    load_tile,
    store,
    store_tile,
)


@compiled
def add_product(
    out: Panels, left: Panels, right: Panels, start: int, stop: int, shift: int
) -> None:
    """out += left @ right, from row `start` to `stop`, and on to the end of that tile.

    The rows of `left` are taken `shift` further down.
    """
    for panel in range(len(right)):
        for row in range(start, stop, TILE):
            tile = load_tile(out, panel, row)
            for inner in range(len(left)):
                for lane in range(LANES):
                    vector = load(right, panel, inner * LANES + lane)
                    tile = add_outer(left, inner, row + shift, lane, LANES, vector, tile)
            store_tile(out, panel, row, tile)


@compiled
def add_transposed_product(
    out: Panels, left: Panels, right: Panels, start: int, stop: int, shift: int
) -> None:
    """out += left[start + shift : stop + shift].T @ right[start:stop]"""
    for panel in range(len(out)):
        for inner in range(len(left)):
            for lane in range(0, LANES, TILE):
                tile = load_tile(out, panel, inner * LANES + lane)
                for row in range(start, stop):
                    vector = load(right, panel, row)
                    tile = add_outer(left, inner, row + shift, lane, 1, vector, tile)
                store_tile(out, panel, inner * LANES + lane, tile)


@compiled
def transpose(out: Panels, matrix: Panels) -> None:
    for panel in range(len(matrix)):
        for band in range(len(out)):
            for row in range(LANES):
                for lane in range(LANES):
                    out[band, panel * LANES + lane, row] = matrix[panel, band * LANES + row, lane]


@compiled
def clear(matrix: Panels, start: int, stop: int) -> None:
    for panel in range(len(matrix)):
        for row in range(start, stop):
            store(matrix, panel, row, 0.0)
