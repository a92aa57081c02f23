"""A benchmark suite for easy-to-hard generalisation.

A name is public if it is in the `__all__` of this package or of one of its modules. Everything else
is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peanobench.automata.automaton import Automaton, explore
from peanobench.data import PAD, Batch, Space, pad_words
from peanobench.errors import BadInput, RunFailed
from peanobench.method import (
    BatchedMethod,
    Learner,
    Method,
    Outcome,
    OutOfReach,
    QuadraticPenalty,
    Run,
    Successor,
    TrainOptions,
    Tutor,
    cache_by_state,
)
from peanobench.task import Task, Transducer
from peanobench.utils import progress, stream

if TYPE_CHECKING:
    from peanobench.api import load, run
    from peanobench.training import Objective

__all__ = [
    "PAD",
    "Automaton",
    "BadInput",
    "Batch",
    "BatchedMethod",
    "Learner",
    "Method",
    "Objective",
    "OutOfReach",
    "Outcome",
    "QuadraticPenalty",
    "Run",
    "RunFailed",
    "Space",
    "Successor",
    "Task",
    "TrainOptions",
    "Transducer",
    "Tutor",
    "cache_by_state",
    "explore",
    "load",
    "pad_words",
    "progress",
    "run",
    "stream",
]

# These need Hydra or torch, which are slow to import, so they are loaded on first use.
LAZY = {"load": "api", "run": "api", "Objective": "training"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{LAZY[name]}"), name)
