"""How the tables of a user's levels are to_override in their files."""

import re
from dataclasses import dataclass

from peanobench.data import NO_ANSWER, Space, label_text

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,11}")
# Tables hold no negative outputs, so integers are counted from far below any that a file can have.
ZERO = 10**15


@dataclass(frozen=True)
class Notation:
    """`sink` is the output of the state that a Moore machine's missing transitions lead to."""

    space: Space
    sink: str | None = None

    def output(self, label: str) -> int:
        return ZERO + int(label) if self.space.labels is None else self.space.labels.index(label)

    def label(self, output: int) -> str:
        if self.space.labels is None and output != NO_ANSWER:
            return str(output - ZERO)
        return label_text(self.space, output)
