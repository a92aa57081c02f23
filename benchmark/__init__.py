"""A benchmark suite for easy-to-hard generalisation.

The names in ``__all__`` are the public Python API. Every other module is internal.
"""

from peanobench.automata.explore import explore
from peanobench.automata.table import Automaton
from peanobench.core.data import PAD, Batch, Space, pad_words
from peanobench.core.errors import BadInput
from peanobench.core.extending import Method, Successor, Tutor
from peanobench.core.task import Task
from peanobench.core.transducer import Transducer

__all__ = [
    "PAD",
    "Automaton",
    "BadInput",
    "Batch",
    "Method",
    "Space",
    "Successor",
    "Task",
    "Transducer",
    "Tutor",
    "explore",
    "pad_words",
]
