"""The leaderboard as plain text, Markdown, LaTeX and CSV."""

import csv
import html
import io
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from peanobench.reporting.export import as_text as escape_formula
from peanobench.reporting.leaderboard.board import Leaderboard
from peanobench.reporting.leaderboard.formatting import (
    NUMERIC_COLUMNS,
    PROSE_COLUMNS,
    TextTable,
    introduction,
    text_tables,
)
from peanobench.reporting.leaderboard.ranking import Entry
from peanobench.reporting.leaderboard.tables import FlatSettings
from peanobench.reporting.table import printable
from peanobench.reporting.table import table as format_table

# An underscore inside a word is never emphasis, so it needs no escape.
MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")

# A LaTeX float cannot break across pages, and only so many can wait to be placed.
MAX_FLOAT_LINES, MAX_PENDING_FLOATS = 42, 16
# About how many characters fit on one line of a prose column.
PROSE_WIDTH = 16
MAX_CAPTION_LENGTH = 600
LATEX_SPECIAL = {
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
LATEX_ACCENTS = set("\u0300\u0301\u0302\u0303\u0306\u0307\u0308\u030a\u030b\u030c\u0327")

CSV_COLUMNS = (
    *("table", "task", "depth", "rank", "tied", "row", "method", "model", "paradigm"),
    *("dgr", "low", "high", "n", "reach", "note"),
    *("examples", "told_level", "memory", "tuned", "priors", "steps", "cpu_seconds"),
    *("settings", "protocol", "token_accuracy", "best_token_accuracy"),
)


def as_text(board: Leaderboard) -> str:
    """Format the leaderboard for a terminal."""
    parts = []
    for table in text_tables(board):
        lines = [printable(table.title), _wrap(table.legend, "  ")]
        lines.append(format_table([table.header, *table.rows]))
        lines += [f"  {printable(each)}" for each in table.footnotes]
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join([*parts, "\n".join(map(_wrap, introduction(board)))]) + "\n"


def _wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), 100, initial_indent=indent, subsequent_indent=indent)


def as_markdown(board: Leaderboard) -> str:
    """Format the leaderboard as a Markdown document."""
    parts = ["# Leaderboard", *map(_escape_markdown, introduction(board))]
    for table in text_tables(board):
        rule = ("---:" if name in NUMERIC_COLUMNS else "---" for name in table.header)
        rows = [_markdown_row(map(_escape_markdown, row)) for row in (table.header, *table.rows)]
        grid = "\n".join([rows[0], _markdown_row(rule), *rows[1:]])
        parts += [f"## {_escape_markdown(table.title)}", _escape_markdown(table.legend), grid]
        parts += map(_escape_markdown, table.footnotes)
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape_markdown(text: str) -> str:
    return html.escape(MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text)), quote=False)


def as_latex(board: Leaderboard) -> str:
    """Format the leaderboard as LaTeX tables, to include in a document that loads booktabs."""
    parts = [r"% Needs \usepackage{booktabs}.", *map(_escape_latex, introduction(board))]
    floats = (each for table in text_tables(board) for each in _latex_floats(table))
    for number, text in enumerate(floats, start=1):
        parts.append(text if number % MAX_PENDING_FLOATS else text + "\n\\clearpage")
    return "\n\n".join(parts) + "\n"


def _latex_floats(table: TextTable) -> Iterator[str]:
    """Yield a `table` environment for each page of `table`."""
    # An empty column would only take up room.
    kept = [index for index in range(len(table.header)) if any(row[index] for row in table.rows)]
    names = [table.header[index] for index in kept]
    width = 0.2 if len(names) > len(PROSE_COLUMNS) else 0.45
    size = "scriptsize" if len(names) > 7 else "footnotesize"
    prose = f"p{{{width}\\linewidth}}"
    columns = "".join(
        "r" if name in NUMERIC_COLUMNS else prose if name in PROSE_COLUMNS else "l"
        for name in names
    )

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(_escape_latex(cells[index]) for index in kept) + r" \\"

    for number, rows in enumerate(_paginate(table)):
        if number:
            caption = f"{table.title}, continued."
        else:
            caption = " ".join([f"{table.title}.", table.legend, *table.footnotes])
            caption = textwrap.shorten(caption, MAX_CAPTION_LENGTH)
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"  \centering\{size}\setlength{{\tabcolsep}}{{4pt}}",
                rf"  \caption{{{_escape_latex(caption)}}}",
                rf"  \begin{{tabular}}{{{columns}}}",
                r"    \toprule",
                line(table.header),
                r"    \midrule",
                *map(line, rows),
                r"    \bottomrule",
                r"  \end{tabular}",
                r"\end{table}",
            ]
        )


def _paginate(table: TextTable) -> list[list[Sequence[str]]]:
    """Split the rows into pages, allowing for the lines that wrapped prose takes."""
    pages: list[list[Sequence[str]]] = []
    lines_left = 0
    for row in table.rows:
        cells = zip(table.header, row, strict=True)
        prose = (text for name, text in cells if name in PROSE_COLUMNS)
        if (lines := 1 + max(map(len, prose), default=0) // PROSE_WIDTH) > lines_left:
            pages.append([])
            lines_left = MAX_FLOAT_LINES
        pages[-1].append(row)
        lines_left -= lines
    return pages


def _escape_latex(text: str) -> str:
    return "".join(map(_latex_character, printable(text))).replace("--", "-{}-{}")


def _latex_character(character: str) -> str:
    """A character that pdfLaTeX's default fonts lack is written as its code point."""
    if character.isascii():
        return LATEX_SPECIAL.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    accented = letter.isascii() and character < "\u0180" and set(marks) <= LATEX_ACCENTS
    return character if accented or character in "ßæÆœŒøØłŁ" else f"U+{ord(character):04X}"


def as_csv(board: Leaderboard) -> str:
    """Format the leaderboard as CSV: a line for each row of each table, with unrounded numbers."""
    writer = csv.DictWriter(out := io.StringIO(), CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: escape_formula(each[key]) for key in each} for each in _csv_rows(board))
    return out.getvalue()


def _csv_rows(board: Leaderboard) -> Iterator[Mapping[str, object]]:
    attributes = (
        *("method", "model", "reach", "examples", "memory", "tuned", "steps", "cpu_seconds"),
        *("token_accuracy", "best_token_accuracy"),
    )
    for table in board.tables:
        shared = {"table": table.title, "task": table.task, "depth": table.depth}
        shared["protocol"] = _join_settings(table.protocol)
        for row in table.rows:
            given = board.configs.given(row)
            yield {
                **shared,
                **_csv_fields(row),
                **{name: getattr(row, name) for name in attributes},
                "told_level": given["level"],
                "priors": "; ".join(given["priors"]),
                "settings": _join_settings(row.settings),
            }
        yield from (shared | _csv_fields(entry) for entry in table.absent)
    for each in board.overall:
        yield {"table": "overall", "method": each.method, "model": each.model, **_csv_fields(each)}


def _csv_fields(entry: Entry) -> dict[str, object]:
    fields: dict[str, object] = {"row": entry.label, "paradigm": entry.paradigm, "note": entry.note}
    fields["n"] = entry.score.n if entry.score else 0
    if entry.rank:
        fields |= {"rank": entry.rank.place, "tied": entry.rank.tied}
    if entry.score:
        low, high = entry.score.interval or (None, None)
        fields |= {"dgr": entry.score.mean, "low": low, "high": high}
    return fields


def _join_settings(settings: FlatSettings) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())
