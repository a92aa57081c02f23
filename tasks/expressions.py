"""The two tasks of Delétang et al. (2023) on expressions with brackets, modulo 5.

Those of 1 to 4 symbols are d, -d, (d) and (-d), for a digit d. A longer one is (E op E).
"""

from operator import add, mul, sub

import numpy as np

from peanobench import Batch, Space
from peanobench.data import Hypothesis, Ints
from peanobench.tasks._lengths import ByLength
from peanobench.tasks._solver import solver

DIGITS = ("0", "1", "2", "3", "4")
MODULUS = len(DIGITS)
OPEN, CLOSE, PLUS, MINUS, UNKNOWN, EQUALS = range(MODULUS, MODULUS + 6)
OPERATIONS = {"+": add, "-": sub, "*": mul}


class BracketArithmetic(ByLength):
    """The value of an expression: ((1-3)*4) gives 2."""

    space = Space("word", (*DIGITS, *"()+-*"), labels=DIGITS)

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        return Batch(*_expressions(length, n, 3, rng))

    def reference(self, level: int) -> Hypothesis:
        return solver(self.space, _evaluate)


class SolveEquation(ByLength):
    """The digit that x stands for: (x-3)=4 gives 2. Without products there is only one."""

    space = Space("word", (*DIGITS, *"()+-x="), labels=DIGITS)
    shortest = 3

    def sample_length(self, length: int, n: int, rng: np.random.Generator) -> Batch:
        words, values = _expressions(length - 2, n, 2, rng)
        # As in the paper's code, x takes the first digit from a random place on, going round.
        later = np.arange(length - 2) >= rng.integers(length - 2, size=(n, 1))
        places = np.arange(n), ((words < MODULUS) * (later + np.int8(1))).argmax(axis=1)
        equations = np.column_stack([words, np.full_like(values, EQUALS), values])
        equations[places] = UNKNOWN
        return Batch(equations, words[places])

    def reference(self, level: int) -> Hypothesis:
        def solve(text: str) -> str:
            left, right = text.split("=")
            return next(x for x in DIGITS if _evaluate(left.replace("x", x)) == right)

        return solver(self.space, solve)


def _expressions(
    length: int, n: int, operators: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Draw `n` expressions with the first `operators` of +, - and *, and give their values too."""
    text = np.empty(n * length, dtype=np.int16)

    def write(starts: Ints, lengths: Ints) -> Ints:
        """Fill in these parts of the text, with all those at one depth of nesting together."""
        values = rng.integers(MODULUS, size=len(starts), dtype=np.int16)
        short, bracketed, lasts = lengths < 5, lengths >= 3, starts + lengths - 1
        negated = short & (lengths % 2 == 0)
        text[starts], text[lasts] = OPEN, CLOSE
        text[(starts + bracketed)[negated]] = MINUS
        text[(lasts - bracketed)[short]] = values[short]
        values[negated] *= -1
        if not short.all():
            starts, lasts = starts[~short] + 1, lasts[~short]
            middles = rng.integers(starts + 1, lasts - 1)
            text[middles] = PLUS + (chosen := rng.integers(operators, size=len(starts)))
            parts = np.r_[starts, middles + 1], np.r_[middles - starts, lasts - middles - 1]
            left, right = np.split(write(*parts), 2)
            values[~short] = np.choose(chosen, [left + right, left - right, left * right])
        return values % MODULUS

    return text.reshape(n, length), write(np.arange(n) * length, np.full(n, length))


def _evaluate(text: str) -> str:
    """Read from the left, with a stack of what each open bracket has interrupted."""
    stack: list[tuple[int, str]] = []
    # `waiting` has the operator since the last number, and any minus sign after it.
    value, waiting = 0, "+"
    for symbol in text:
        if symbol in OPERATIONS:
            waiting += symbol
        elif symbol == "(":
            stack.append((value, waiting))
            value, waiting = 0, "+"
        else:
            number = value if symbol == ")" else int(symbol)
            if symbol == ")":
                value, waiting = stack.pop()
            signed = -number if len(waiting) > 1 else number
            value, waiting = OPERATIONS[waiting[0]](value, signed) % MODULUS, ""
    return str(value)
