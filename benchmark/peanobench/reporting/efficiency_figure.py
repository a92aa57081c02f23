"""The curve and the surface of learning efficiency, side by side."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from peanobench.reporting.efficiency import Sizes, Transfer

TARGET, SOURCE = "examples of the target level, n", "examples of each level below, m"
# Each curve has a marker of its own, so that none is told by colour alone.
MARKERS = "osD^vP*X"


def efficiency_figure(title: str, surface: Mapping[Sizes, Transfer], file_type: str) -> bytes:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    figure.suptitle(title, parse_math=False)
    curves, grid = figure.subplots(1, 2)
    targets, sources = (sorted(set(sizes)) for sizes in zip(*surface, strict=True))
    _draw_curves(curves, surface, targets, sources)
    _draw_surface(grid, surface, targets, sources)
    for axes in curves, grid:
        axes.set_xticks(range(len(targets)), list(map(str, targets)))
        axes.set_xlabel(TARGET)
    figure.savefig(file := io.BytesIO(), format=file_type, dpi=150)
    return file.getvalue()


def _draw_curves(
    axes: Axes, surface: Mapping[Sizes, Transfer], targets: list[int], sources: list[int]
) -> None:
    axes.axhline(1, color="grey", linewidth=0.8)
    for index, source in enumerate(sources):
        curve = {targets.index(n): each for (n, m), each in surface.items() if m == source}
        values = [each.efficiency for each in curve.values()]
        marker = MARKERS[index % len(MARKERS)]
        (line,) = axes.plot(list(curve), values, marker=marker, label=f"m = {source}")
        low, high = np.transpose([each.interval or [np.nan] * 2 for each in curve.values()])
        axes.fill_between(list(curve), low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_ylabel("learning efficiency, with its 95% interval")
    axes.legend()


def _draw_surface(
    axes: Axes, surface: Mapping[Sizes, Transfer], targets: list[int], sources: list[int]
) -> None:
    values = np.full((len(sources), len(targets)), np.nan)
    for (target, source), each in surface.items():
        row, column = sources.index(source), targets.index(target)
        values[row, column] = each.efficiency
        axes.text(column, row, f"{each.efficiency:.2f}{each.mark}", ha="center", va="center")
    # The scale is twice as wide as the values, so that every cell is pale enough to write on.
    most = max(2, np.nanmax(values), 1 / np.nanmin(values)) ** 2
    axes.imshow(values, cmap="RdBu", norm=LogNorm(1 / most, most), origin="lower", aspect="auto")
    axes.set_yticks(range(len(sources)), list(map(str, sources)))
    axes.set_ylabel(SOURCE)
    axes.set_title("above 1 the source helps (blue); below, it harms (red)", fontsize="medium")
