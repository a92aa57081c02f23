"""A small language of programs, and its learner. The manual's page "Programs" explains both."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peanobench.programs.language import Program

if TYPE_CHECKING:
    from peanobench.programs.hypothesis import hypothesis_of
    from peanobench.programs.learner import ProgramLearner

__all__ = ["Program", "ProgramLearner", "hypothesis_of"]

# These need Numba, which the leaderboard can do without.
LAZY = {"ProgramLearner": "learner", "hypothesis_of": "hypothesis"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{LAZY[name]}"), name)
