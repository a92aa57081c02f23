"""The base classes of users' methods and successors.

Both keep what they learn in the state that `fit` returns, and not on themselves. That is what the
store holds, and all that there is when a result is used again.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from peanobench.core.data import Levels, Space
from peanobench.core.protocols import Hypothesis, State

Model = TypeVar("Model")


class Tutor(Protocol):
    """Trains the configured model for one seed, and keeps the account of its steps."""

    @property
    def space(self) -> Space: ...

    @property
    def seed(self) -> int: ...

    def train(self, data: Levels, start: State | None = None) -> State:
        """The weights of a network that was trained on `data`, from `start` or afresh."""

    def network(self, weights: State) -> Hypothesis: ...


class Method(ABC):
    """A way to get from the data of levels 1..k to a hypothesis for any level."""

    @abstractmethod
    def fit(self, data: Levels, tutor: Tutor) -> State:
        """Learn from one seed's data. Returns a dict of JSON values and arrays."""

    @abstractmethod
    def hypothesis(self, state: State, level: int | None, tutor: Tutor) -> Hypothesis:
        """For `level`, which is None where that is not known."""


class Successor(ABC, Generic[Model]):
    """A way to learn the step from one level's model to the next.

    A model is an `Automaton`, or a network's weights by name if the YAML says `reads: weights`.
    """

    @abstractmethod
    def fit(self, space: Space, models: Sequence[Model], data: Levels, seed: int) -> State | None:
        """Learn from the models of levels 1..k. Returns a dict of JSON values and arrays.

        None says that it found no step.
        """

    @abstractmethod
    def step(self, state: State, model: Model) -> Model:
        """The model of the next level."""

    def describe(self, state: State) -> list[str]:
        """The step in words, for the summary and the leaderboard."""
        return []
