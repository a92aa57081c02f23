"""A benchmark suite for easy-to-hard generalisation.

The names in ``__all__`` are the public Python API. Every other module is internal.
"""

from peanobench.automata.table import Automaton
from peanobench.core.data import Batch, Space
from peanobench.core.task import Task

__all__ = ["Automaton", "Batch", "Space", "Task"]
