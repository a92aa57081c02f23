"""A maze as a PNG picture, with a panel for the path that each level's model marks."""

import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from peanobench.data import Flags, Ints
from peanobench.mazes.grid import END, START, WALL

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
COLUMNS = 4
# In pixels. A panel is at least this wide, and a line of text this high.
PANEL, LINE = 260, 28


def draw(grid: Ints, path: Flags, panels: Mapping[str, Flags]) -> bytes:
    """`panels` has what is marked, by caption. `path` is what should be."""
    scale = max(2, -(-PANEL // max(grid.shape)))
    width, height = max(grid.shape[1] * scale, PANEL) + LINE, len(grid) * scale + 2 * LINE
    rows = -(-len(panels) // COLUMNS)
    columns = max(2, min(len(panels), COLUMNS))
    picture = Image.new("RGB", (columns * width + LINE, rows * height + 2 * LINE), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(LINE // 2 + 2)
    for index, (caption, marked) in enumerate(panels.items()):
        left, top = LINE + index % COLUMNS * width, LINE + index // COLUMNS * height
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
