"""Drawing what a model marks in one maze, level by level, as a PNG picture."""

import io
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from peanobench.data import Flags, Hypothesis, Ints
from peanobench.errors import BadInput
from peanobench.evaluation.mazes import Maze, is_right
from peanobench.tasks._mazes import END, ON_PATH, START, WALL, flaws, solve
from peanobench.tasks.mazes import Mazes
from peanobench.utils import stream

PANELS = 12
SAMPLE_LEVEL = 40

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "wall": (60, 60, 60),
    "open": (255, 255, 255),
    "start": (0, 158, 115),
    "end": (204, 121, 167),
    "marked": (0, 114, 178),
    "missed": (250, 235, 170),
    "marked wrongly": (213, 94, 0),
}
LEGEND = ("start", "end", "marked", "missed", "marked wrongly")
PANELS_PER_ROW = 4
# In pixels: the least width of a panel, and the height of a line of text.
PANEL, LINE = 260, 28


def draw_levels(hypothesis: Callable[[int], Hypothesis], depth: int, maze: Maze | None) -> bytes:
    """Draw the marks of a range of levels' models, up to the level that the maze needs.

    Args:
        hypothesis: Gives the model of a level.
        depth: The last level that was trained on.
        maze: By default, one of level `SAMPLE_LEVEL` is generated.
    """
    if maze is None:
        grids = Mazes().sample_test(SAMPLE_LEVEL, 1, stream("picture")).inputs
    elif flaw := flaws(grids := maze.grid[None])[0]:
        raise BadInput(f"{maze.location}: not drawn, as {flaw}")
    (path,) = solve(grids) == ON_PATH
    # A path of m + 1 moves covers 2m + 3 characters.
    needed = (int(path.sum()) - 3) // 2
    panels = {}
    for level in _levels(depth, needed):
        (marked,) = hypothesis(level)(grids) == ON_PATH
        verdict = "right" if is_right(grids[0], marked, path) else "wrong"
        panels[f"level {level:,} ({'trained' if level <= depth else 'unseen'}): {verdict}"] = marked
    return draw(grids[0], path, panels)


def _levels(depth: int, needed: int) -> list[int]:
    """Spread levels evenly up to the maze's own: from 1 if there is room, or else from `depth`."""
    last = max(depth, needed)
    first = depth if needed - depth >= PANELS else 1
    return sorted(set(np.linspace(first, last, PANELS).round().astype(int).tolist()))


def draw(grid: Ints, path: Flags, panels: Mapping[str, Flags]) -> bytes:
    """Draw one maze several times, to compare predicted paths with the true one.

    Args:
        grid: The maze, of shape (rows, columns).
        path: The true path, as a mask of the same shape.
        panels: A predicted path for each panel, under its caption.

    Returns:
        The content of a PNG file.
    """
    scale = max(2, -(-PANEL // max(grid.shape)))
    width, height = max(grid.shape[1] * scale, PANEL) + LINE, len(grid) * scale + 2 * LINE
    rows = -(-len(panels) // PANELS_PER_ROW)
    columns = max(2, min(len(panels), PANELS_PER_ROW))
    picture = Image.new("RGB", (columns * width + LINE, rows * height + 2 * LINE), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(LINE // 2 + 2)
    for index, (caption, marked) in enumerate(panels.items()):
        left, top = LINE + index % PANELS_PER_ROW * width, LINE + index // PANELS_PER_ROW * height
        pen.text((left, top), caption, "black", font)
        pixels = _pixels(grid, path, marked).repeat(scale, axis=0).repeat(scale, axis=1)
        picture.paste(Image.fromarray(pixels), (left, top + LINE))
    left, top = LINE, rows * height + LINE // 2
    for name in LEGEND:
        pen.rectangle((left, top + 2, left + LINE // 2, top + 2 + LINE // 2), COLOURS[name])
        pen.text((left + LINE * 3 // 4, top), name, "black", font)
        left += round(pen.textlength(name, font)) + LINE * 3 // 2
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()


def _pixels(grid: Ints, path: Flags, marked: Flags) -> NDArray[np.uint8]:
    """One RGB pixel for each square. Later layers paint over earlier ones."""
    pixels = np.full((*grid.shape, 3), COLOURS["open"], dtype=np.uint8)
    layers = {
        "missed": path,
        "marked wrongly": marked,
        "marked": marked & path,
        "wall": grid == WALL,
        "start": grid == START,
        "end": grid == END,
    }
    for name, where in layers.items():
        pixels[where] = COLOURS[name]
    return pixels
