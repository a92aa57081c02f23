"""What a label means, however it is to_override."""

import re
from collections.abc import Collection

Meaning = int | float | str

NUMBER = re.compile(r"[-+]?([0-9]{1,18}([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]{1,2})?", re.I)
TRUTH = {"true": 1, "false": 0}
# These are truth values only where no other word is a label.
ASSENT = {"yes": 1, "no": 0}
# The first label is the one that rejects a word.
REJECTING = ("no", "n", "f", "reject", "rejected", "invalid", "negative", "neg", "-")


def number_in(text: str) -> int | float | None:
    if not NUMBER.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def meanings(spellings: Collection[str]) -> dict[str, Meaning]:
    found = {spelling: _meaning(spelling) for spelling in spellings}
    if set(found.values()) <= {0, 1, *ASSENT}:
        return {spelling: ASSENT.get(str(each), each) for spelling, each in found.items()}
    return found


def in_order(labels: Collection[Meaning]) -> list[Meaning]:
    """Numbers by their size, and then names."""
    numbers = sorted(each for each in labels if not isinstance(each, str))
    names = sorted(each for each in labels if isinstance(each, str))
    return [*numbers, *sorted(names, key=lambda name: name.lower() not in REJECTING)]


def _meaning(spelling: str) -> Meaning:
    if (number := number_in(spelling)) is not None:
        return number
    # A lone letter is more likely a symbol, whose case matters.
    name = spelling.lower() if len(spelling) > 1 else spelling
    return TRUTH.get(name, name)
