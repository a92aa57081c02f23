"""The hash of a class that has no file."""

import subprocess
import sys

import pytest

from peanobench.config.fingerprint import fingerprint

CELL = """
import numpy as np
from dataclasses import dataclass
WIDTH, TABLE, UNUSED = 3, {"a": np.arange(3)}, 1

def helper(x, scale=2):
    return x * scale if x in {"p", "q", "r"} else None

class Base:
    offset = 1

@dataclass
class Model(Base):
    size: int = 4

    @staticmethod
    def make():
        return [helper(WIDTH) for _ in TABLE]

    @property
    def twice(self):
        try:
            return 2 * self.size + Model.offset
        except KeyError:
            pass
"""


def hashed(text):
    exec(text, names := {"__name__": "__main__"})
    return fingerprint(names["Model"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WIDTH, TABLE, UNUSED = 3", "WIDTH, TABLE, UNUSED = 4"),
        ("np.arange(3)", "np.arange(1, 4)"),
        ("scale=2", "scale=3"),
        ("x * scale", "x + scale"),
        ('"r"', '"s"'),
        ("offset = 1", "offset = 2"),
        ("int = 4", "int = 5"),
        ("2 * self", "3 * self"),
        ("helper(WIDTH) for", "helper(-WIDTH) for"),
    ],
)
def test_an_edit_to_anything_that_a_class_uses_changes_it(old, new):
    assert old in CELL
    assert hashed(CELL.replace(old, new)) != hashed(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("}, 1", "}, 2"),
        ("\nclass Base:\n", '\n\n# A comment.\nclass Base:\n    """A docstring."""\n'),
        ("def make():\n", 'def make():\n        """A docstring."""\n'),
        ("2 * self.size + Model.offset", "(2 * self.size\n + Model.offset)"),
    ],
)
def test_comments_layout_and_other_variables_do_not(old, new):
    assert old in CELL
    assert hashed(CELL.replace(old, new)) == hashed(CELL)


def test_a_closure_counts():
    def made(width):
        return type("Model", (), {"width": lambda self: width})

    assert fingerprint(made(1)) == fingerprint(made(1)) != fingerprint(made(2))


@pytest.mark.parametrize("seed", ["1", "2"])
def test_another_process_gets_the_same(seed):
    code = (
        f"{CELL}\nfrom peanobench.config.fingerprint import fingerprint\nprint(fingerprint(Model))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed})
    assert printed.decode().strip() == hashed(CELL)
