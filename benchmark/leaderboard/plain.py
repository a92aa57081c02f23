"""The leaderboard for a terminal, and as Markdown."""

import html
import re
import textwrap
from collections.abc import Iterable

from peanobench.leaderboard.board import Board
from peanobench.leaderboard.sheets import NUMERIC, preamble, sheets_of
from peanobench.reporting.table import printable, table

# An underscore inside a word is never emphasis.
MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")


def as_text(board: Board) -> str:
    parts = []
    for sheet in sheets_of(board):
        lines = [printable(sheet.title), _wrapped(sheet.legend, "  ")]
        lines.append(table([sheet.header, *sheet.rows]))
        lines += [f"  {printable(each)}" for each in sheet.footnotes]
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join([*parts, "\n".join(map(_wrapped, preamble(board)))]) + "\n"


def as_markdown(board: Board) -> str:
    parts = ["# Leaderboard", *map(_escaped, preamble(board))]
    for sheet in sheets_of(board):
        rule = ("---:" if name in NUMERIC else "---" for name in sheet.header)
        rows = [_line(map(_escaped, row)) for row in (sheet.header, *sheet.rows)]
        grid = "\n".join([rows[0], _line(rule), *rows[1:]])
        parts += [f"## {_escaped(sheet.title)}", _escaped(sheet.legend), grid]
        parts += map(_escaped, sheet.footnotes)
    return "\n\n".join(filter(None, parts)) + "\n"


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), 100, initial_indent=indent, subsequent_indent=indent)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    return html.escape(MARKUP.sub(r"\\\g<0>", printable(text)), quote=False)
