"""The leaderboard as LaTeX tables, to put in a document that loads booktabs."""

import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import shorten

from peanobench.leaderboard.board import Board
from peanobench.leaderboard.sheets import NUMERIC, PROSE, Sheet, preamble, sheets_of
from peanobench.reporting.table import printable

# A float cannot break across pages, and LaTeX holds only so many that wait for a page.
LINES_IN_A_FLOAT, FLOATS_WAITING = 42, 16
# The characters on a line of a narrow column.
NARROW = 16
LONGEST_CAPTION = 600
SPECIAL = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{each: f"{{{each}}}" for each in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
# Grave, acute, circumflex, tilde, breve, dot, diaeresis, ring, double acute, caron and cedilla.
ACCENTS = set("\u0300\u0301\u0302\u0303\u0306\u0307\u0308\u030a\u030b\u030c\u0327")


def as_latex(board: Board) -> str:
    parts = [r"% Needs \usepackage{booktabs}.", *map(escaped, preamble(board))]
    floats = (each for sheet in sheets_of(board) for each in _floats(sheet))
    for number, text in enumerate(floats, start=1):
        parts.append(text if number % FLOATS_WAITING else text + "\n\\clearpage")
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    """What pdfLaTeX's default fonts lack is written as its code point."""
    return "".join(map(_character, printable(text))).replace("--", "-{}-{}")


def _character(character: str) -> str:
    if character.isascii():
        return SPECIAL.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    accented = letter.isascii() and character < "\u0180" and set(marks) <= ACCENTS
    return character if accented or character in "ßæÆœŒøØłŁ" else f"U+{ord(character):04X}"


def _pages(sheet: Sheet) -> list[list[Sequence[str]]]:
    pages: list[list[Sequence[str]]] = []
    room = 0
    for row in sheet.rows:
        prose = (text for name, text in zip(sheet.header, row, strict=True) if name in PROSE)
        if (lines := 1 + max(map(len, prose), default=0) // NARROW) > room:
            pages.append([])
            room = LINES_IN_A_FLOAT
        pages[-1].append(row)
        room -= lines
    return pages


def _floats(sheet: Sheet) -> Iterator[str]:
    # A column with nothing in it would only take room.
    kept = [index for index in range(len(sheet.header)) if any(row[index] for row in sheet.rows)]
    names = [sheet.header[index] for index in kept]
    width = 0.2 if len(names) > len(PROSE) else 0.45
    size = "scriptsize" if len(names) > 7 else "footnotesize"
    columns = "".join(
        "r" if name in NUMERIC else f"p{{{width}\\linewidth}}" if name in PROSE else "l"
        for name in names
    )

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(escaped(cells[index]) for index in kept) + r" \\"

    for number, rows in enumerate(_pages(sheet)):
        caption = " ".join([f"{sheet.title}.", sheet.legend, *sheet.footnotes])
        caption = f"{sheet.title}, continued." if number else shorten(caption, LONGEST_CAPTION)
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"  \centering\{size}\setlength{{\tabcolsep}}{{4pt}}",
                rf"  \caption{{{escaped(caption)}}}",
                rf"  \begin{{tabular}}{{{columns}}}",
                r"    \toprule",
                line(sheet.header),
                r"    \midrule",
                *map(line, rows),
                r"    \bottomrule",
                r"  \end{tabular}",
                r"\end{table}",
            ]
        )
