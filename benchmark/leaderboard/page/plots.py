"""The geometry of the page's plots. Each is drawn in a square of `SIDE`, and stretched to fit."""

from math import log

from peanobench.leaderboard.curves import level_ticks, mean_curve, seed_curves
from peanobench.leaderboard.rows import Row

SIDE = 1000


class LevelAxis:
    def __init__(self, horizon: int) -> None:
        self._scale = SIDE / log(max(horizon, 2))
        self.ticks = [(level, self.share(level)) for level in level_ticks(horizon)]

    def share(self, level: int) -> str:
        return f"{100 * self._x(level) / SIDE:.1f}%"

    def lines(self, row: Row) -> tuple[list[str], str]:
        """The points of each seed's curve, and of their mean."""
        curves = seed_curves(row)
        return list(map(self._points, curves)), self._points(mean_curve(curves))

    def _points(self, curve: list[tuple[int, float]]) -> str:
        return " ".join(f"{self._x(level)},{round(SIDE * (1 - risk))}" for level, risk in curve)

    def _x(self, level: int) -> int:
        return round(self._scale * log(max(level, 1)))


def seed_dots(row: Row) -> str:
    """A path with a dot at each seed's DGR, each at its own height so that none hides another."""
    scores = list(row.by_seed.values())
    return "".join(
        f"M{round(SIDE * score)} {round(SIDE * (index + 0.5) / len(scores))}h.01"
        for index, score in enumerate(scores)
    )
