"""Cells that hold a list as Python, pandas, NumPy or PyTorch prints it.

A word can have brackets and commas among its symbols too. So one cell decides nothing: a file's
column holds lists if all of its cells can be read as lists, and some cannot be meant otherwise.
"""

import re
from typing import NamedTuple

from peanobench.data import UNANSWERED
from peanobench.io.data_rows import Rows, quoted

# If no more than this share of a column's cells are not lists, those are taken to be damaged.
MAX_DAMAGED_SHARE = 0.05
MISSING = "None", "nan", "NaN", "null", "<NA>"

_CALL = r"(?:np\.|numpy\.|torch\.)?(?:array|tensor|list)|(?:np|numpy)\.\w+"
_WRAPPED = re.compile(rf"(?:{_CALL})\((.*?)(?:,\s*(?:dtype|device|shape)=.*)?\)", re.S)
_ITEM = re.compile(rf"""(?:{_CALL})\((?:'[^']*'|[^()]*)\)|'[^']*'|"[^"]*"|[^\s,'"\[\]]+""")
_LITERAL = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?|True|False|None|nan|\.\.\.|['\"].*")
_STARTS = "[", "(", "array(", "tensor(", "list(", "np.", "numpy.", "torch."


class Printed(NamedTuple):
    """A list's items, still in their quotes. `[]` and `[a]` are not `certain` to be lists."""

    items: list[str]
    certain: bool


def parse_list(cell: str) -> Printed | None:
    """Read a cell as a list, or return None if it is not one."""
    if not cell.startswith(_STARTS):
        return None
    if cell.endswith("...") and ", " in cell:
        return Printed(["..."], True)
    wrapped = _WRAPPED.fullmatch(cell)
    text = wrapped[1] if wrapped else cell
    if (brackets := text[:1] + text[-1:]) not in ("[]", "()"):
        return Printed([text], True) if wrapped and _ITEM.fullmatch(text) else None
    body = text[1:-1]
    items, gaps = _ITEM.findall(body), _ITEM.sub("x", body)
    if "," in gaps:
        # Without the space that Python prints, a tuple is more likely a word.
        comma = r"\s*,\s*" if brackets == "[]" else r",\s+"
        is_list = re.fullmatch(rf"\s*x({comma}x)*,?\s*", gaps) is not None
    else:
        # NumPy prints no commas. It pads only fractions on the right, so `[ 1 2 ]` is a word.
        spaced = re.fullmatch(r"(\s*x(\s+x)*)?", gaps.rstrip() if "." in body else gaps)
        literal = len(items) < 2 or all(map(_LITERAL.fullmatch, items))
        is_list = spaced is not None and literal and (brackets == "[]" or not body)
    if not is_list:
        return None
    return Printed(items, bool(wrapped) or len(items) > 1 or body.startswith(("'", '"', "np.")))


def read_lists(rows: Rows, start: int, answer: bool, has_marks: bool) -> None:
    """If the inputs or answers from row `start` on are printed lists, put spaces between the items.

    With `has_marks`, an item such as `None` becomes the mark for a position that is not scored.
    """
    cells = rows.answers if answer else rows.inputs
    # A cell that ends in a space was a list in its format already.
    filled = [row for row in range(start, len(cells)) if cells[row][-1:].strip()]
    if 2 * sum(cells[row].startswith(_STARTS) for row in filled) <= len(filled):
        return
    texts: dict[int, str] = {}
    certain, others, spaced = list[int](), list[int](), list[int]()
    for row in filled:
        if (printed := parse_list(cells[row])) is None:
            others.append(row)
            if 2 * len(others) > len(filled):
                return
            continue
        if printed.certain:
            certain.append(row)
            if "..." in printed.items:
                cause = "the list was cut short at '...' when it was printed; save it with tolist()"
                raise rows.error(row, cause, answer)
        symbols = [_symbol(item, has_marks) for item in printed.items]
        texts[row] = " ".join(symbols) + " "
        if len(texts[row].split()) != len(symbols):
            spaced.append(row)
    if not certain:
        return
    if len(others) > max(1, MAX_DAMAGED_SHARE * len(filled)):
        if 2 * len(certain) > len(filled):
            cause = (
                f"{quoted(cells[others[0]])} is no list, so no cell of its column is read as one"
            )
            rows.warn(others[0], cause, answer)
    elif others:
        cause = f"{quoted(cells[others[0]])} is not a list, as the other cells of its column are"
        raise rows.error(others[0], cause, answer)
    elif spaced:
        raise rows.error(spaced[0], "a symbol in a list is empty, or holds a space", answer)
    else:
        for row, text in texts.items():
            cells[row] = text


def _symbol(item: str, has_marks: bool) -> str:
    if item.isdecimal():
        return item
    if wrapped := _WRAPPED.fullmatch(item):
        item = wrapped[1]
    if item[:1] in ("'", '"'):
        return item[1:-1].replace("\\\\", "\\")
    if has_marks and item in MISSING:
        return UNANSWERED
    plain = re.fullmatch(r"(-?[0-9]+)\.0*|np\.(True|False)_", item)
    return plain[1] or plain[2] if plain else item
