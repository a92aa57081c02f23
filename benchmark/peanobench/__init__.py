"""A benchmark suite for easy-to-hard generalisation.

A name is public if it is in the `__all__` of this package or of one of its modules. Everything else
is internal.
"""

from typing import TYPE_CHECKING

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
from peanobench.slots import pseudo_labels
from peanobench.task import Task, Transducer
from peanobench.utils import on_first_use, progress, stream

if TYPE_CHECKING:
    from peanobench.api.datasets import LevelDataset, dataset
    from peanobench.api.external import evaluate
    from peanobench.api.result import Result
    from peanobench.api.results import Results, load, published
    from peanobench.api.running import run
    from peanobench.training import Objective

__all__ = [
    "PAD",
    "Automaton",
    "BadInput",
    "Batch",
    "BatchedMethod",
    "Learner",
    "LevelDataset",
    "Method",
    "Objective",
    "OutOfReach",
    "Outcome",
    "QuadraticPenalty",
    "Result",
    "Results",
    "Run",
    "RunFailed",
    "Space",
    "Successor",
    "Task",
    "TrainOptions",
    "Transducer",
    "Tutor",
    "cache_by_state",
    "dataset",
    "evaluate",
    "explore",
    "load",
    "pad_words",
    "progress",
    "pseudo_labels",
    "published",
    "run",
    "stream",
]

# These need Hydra or torch, which are slow to import, so they are loaded on first use.
LAZY = {
    **dict.fromkeys(("LevelDataset", "dataset"), "api.datasets"),
    **dict.fromkeys(("Results", "load", "published"), "api.results"),
    "Result": "api.result",
    "evaluate": "api.external",
    "run": "api.running",
    "Objective": "training",
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = on_first_use(__name__, LAZY)
