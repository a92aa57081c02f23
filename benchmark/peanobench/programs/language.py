"""The program language, as data.

A program is a few *passes*, whose outputs are joined. A pass's *wiring* turns the input into a
sequence of *readings*. Its *table* says what to do at each, given the state and the top of the
stack: how to change the stack and the registers, what to write, and which state is next.
"""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from peanobench.data import Ints, Space, State

# Readings. The codes of symbols, or of one symbol from each head, come after these.
START, END, TICK, FIRST_SYMBOL = range(4)

# The columns of a table's entry. From `ASSIGN` on there are three for each register.
NEXT, MOVE, WRITE, WRITE_SECOND, ASSIGN = range(5)
# In place of the next state.
UNDEFINED, STOP = -1, -2
# Moves of the stack. One above 0 pushes that symbol, and a counter is a stack of one symbol.
KEEP, POP = 0, -1
# In place of a label to write.
NOTHING, HEIGHT, REGISTER = -1, -2, -3

# A register becomes x + y * z, for three of these operands. A push saves all the registers.
MAX_REGISTERS = 3
ZERO, ONE, MINUS_ONE, TWO, DIGIT, REGISTERS = range(6)
SAVED = REGISTERS + MAX_REGISTERS
OPERANDS = SAVED + MAX_REGISTERS
# With no modulus, a value of this size gives no answer. Products then fit JavaScript's numbers.
TOO_LARGE = 2**26

# What a pass's integer K does, if it has one.
PLAIN, SLIDE, TURN, REPEAT, DWELL, DELAY, BOUND, MODULUS = range(8)

# A head reads the whole input, or one of the fields between separators, which count from 1.
WHOLE, MAX_FIELDS = 0, 3
FORWARDS, BACKWARDS = 1, -1
NO_PAD = -1


class Wiring(NamedTuple):
    """How a pass reads. Each head is a field and a direction, and K is slope * level + offset."""

    heads: tuple[tuple[int, int], ...]
    role: int = PLAIN
    slope: int = 0
    offset: int = 0


class Layout(NamedTuple):
    """How what the passes write becomes the answer.

    Attributes:
        backwards: Whether the answer's last label is written first.
        pad: A label that is stripped from the end that is written last, such as a leading zero.
        keeps_one: Whether one pad is left where nothing else is.
    """

    backwards: bool = False
    pad: int = NO_PAD
    keeps_one: bool = False


@dataclass(frozen=True, eq=False)
class Pass:
    """One pass over the input.

    Attributes:
        classes: For each reading, its place in the table. Readings that act alike may share one.
        table: Of shape (states, tops, classes, columns). Top 0 is the empty stack. With a `BOUND`,
            the upper half of the other tops stand for a stack that is K high.
    """

    wiring: Wiring
    classes: Ints
    table: Ints


@dataclass(frozen=True, eq=False)
class Program:
    """A learned program. `ProgramLearner` makes one, and `hypothesis_of` runs it.

    Attributes:
        space: The task's own space, without slots. An acceptor's two labels may be swapped.
        separators: The symbols that cut every input into fields, each as often as it occurs.
        layout: How what is written becomes the answer.
        passes: They run in order.
    """

    space: Space
    separators: tuple[int, ...]
    layout: Layout
    passes: tuple[Pass, ...]

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same at every level, so that its step is the identity."""
        return not any(each.wiring.slope for each in self.passes)

    def state(self) -> State:
        """Give it as JSON values and arrays, to be stored."""
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Self:
        """Make a program from its `state`. Compiled code checks no index, so that is done here."""
        passes = []
        for each in state["passes"]:
            heads, *integer = each["wiring"]
            arrays = (np.array(each[name], dtype=np.int32) for name in ("classes", "table"))
            passes.append(Pass(Wiring(tuple(map(tuple, heads)), *integer), *arrays))
        parts = Space(**state["space"]), tuple(state["separators"]), Layout(*state["layout"])
        program = cls(*parts, tuple(passes))
        if len(program.separators) >= MAX_FIELDS or not all(map(program._is_valid, passes)):
            raise ValueError("the program's tables do not fit together")
        return program

    def with_pass(self, index: int, **changes: Wiring | Ints) -> Self:
        passes = list(self.passes)
        passes[index] = replace(passes[index], **changes)  # type: ignore[arg-type]
        return replace(self, passes=tuple(passes))

    def _is_valid(self, own: Pass) -> bool:
        states, _, classes, columns = own.table.shape
        return bool(
            own.table.size
            and columns in range(ASSIGN, ASSIGN + 3 * MAX_REGISTERS + 1, 3)
            and own.classes.shape == (readings_of(self.space, own.wiring),)
            and np.isin(own.classes, range(classes)).all()
            and np.isin(own.table[..., NEXT], range(STOP, states)).all()
            and np.isin(own.table[..., ASSIGN:], range(OPERANDS)).all()
            and all(0 <= field <= MAX_FIELDS for field, _ in own.wiring.heads)
        )


def readings_of(space: Space, wiring: Wiring) -> int:
    """Count the possible readings. Outside its field a head reads a blank, one more symbol."""
    return FIRST_SYMBOL + int((len(space.symbols) + 1) ** len(wiring.heads))


@cache
def digits_of(space: Space) -> dict[int, int]:
    """Give the value of each symbol that is also a label: that label's index, or the numeral."""
    values = space.labels or tuple(map(str, range(1000)))
    return {index: values.index(name) for index, name in enumerate(space.symbols) if name in values}


def is_acceptor(space: Space) -> bool:
    """Whether it has one label of two for each word, of which the first is taken to reject."""
    return space.form == "word" and len(space.labels or ()) == 2
