"""How many multiply-adds one core can do in a second, with nothing to load or store."""

import time

import numba

from peanobench.training.backends.kernel.matrices import zeros
from peanobench.training.backends.kernel.vectors import LANES, TILE, Panels, fma, load, store

TURNS = 20_000_000


@numba.njit
def _spin(numbers: Panels, turns: int) -> None:
    """Independent sums, so that none waits for another: as many as there are registers for."""
    x, a, b, c = load(numbers, 0, 0), load(numbers, 0, 1), load(numbers, 0, 2), load(numbers, 0, 3)
    d, e, f = load(numbers, 0, 4), load(numbers, 0, 5), load(numbers, 0, 6)
    g, h = load(numbers, 0, 7), load(numbers, 0, 8)
    for _ in range(turns):
        a, b, c, d = fma(x, x, a), fma(x, x, b), fma(x, x, c), fma(x, x, d)
        if TILE == 8:
            e, f, g, h = fma(x, x, e), fma(x, x, f), fma(x, x, g), fma(x, x, h)
    store(numbers, 0, 0, a + b + c + d + e + f + g + h)


def multiply_adds_per_second() -> float:
    seconds = []
    for _ in range(5):
        started = time.process_time()
        _spin(zeros(1, 9), TURNS)
        seconds.append(time.process_time() - started)
    return TURNS * TILE * LANES / min(seconds)
