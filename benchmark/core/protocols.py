"""How learners, successors and methods fit together. None of them ever receives a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from peanobench.core.data import Ints, Levels, Space

State = dict[str, Any]
"""What is stored of something trained: JSON values and NumPy arrays, nested at will."""

Curve = list[tuple[int, float | None]]
"""Mean training loss by step; None where it was not finite."""

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Hypothesis(Protocol):
    """A model of one level, such as a network or an automaton."""

    def __call__(self, inputs: Ints, /) -> Ints:
        """Label indices, in the shape of the targets."""


@dataclass(frozen=True)
class Outcome(Generic[T_co]):
    """The best there is after some learning. Falling short is a result, not an exception.

    `steps` counts the updates of base models. `report` holds diagnostics, as JSON values.
    `snapshots` are those that a `Lesson` asked for.
    """

    value: T_co
    failed_stage: str | None = None
    reason: str | None = None
    report: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    curves: dict[str, Curve] = field(default_factory=dict)
    snapshots: Sequence[State] = ()

    def of(self, value: T) -> "Outcome[T]":
        """The same outcome, with `value` in place of its own."""
        return Outcome(value, self.failed_stage, self.reason, self.report, self.steps, self.curves)


@dataclass(frozen=True)
class Lesson:
    """One base model to train: from the weights `start`, or from those that `seed` draws.

    A learner that can keeps up to `snapshots` earlier weights that also fit, training on for them.
    """

    seed: int
    data: Levels
    start: State | None = None
    snapshots: int = 0


class OutOfReach(Exception):
    """A successor cannot go on. `best` is the model it had after `times` applications."""

    def __init__(self, reason: str, best: Hypothesis, times: int) -> None:
        super().__init__(reason)
        self.best = best
        self.times = times


class Learner(Protocol):
    """The base learner. An outcome depends on its own lesson alone."""

    def fit(self, space: Space, lessons: Sequence[Lesson]) -> list[Outcome[State]]: ...

    def load(self, space: Space, state: State) -> Hypothesis: ...


Model = TypeVar("Model", bound=Hypothesis, contravariant=True)
Grown = TypeVar("Grown", bound=Hypothesis, covariant=True)


class Successor(Protocol[Model, Grown]):
    """The step from one level's model to the next."""

    def __call__(self, model: Model, times: int) -> Grown:
        """The model `times` levels further on. May raise `OutOfReach`."""

    def state(self) -> State: ...


class Inducer(Protocol[Model, Grown]):
    """The inductive learner."""

    def fit(
        self, space: Space, models: Sequence[Model], data: Levels, seed: int
    ) -> Outcome[Successor[Model, Grown] | None]:
        """Learn from the models of levels 1..k.

        The report may have the `rule` as lines, a `verdict` and its `grounds`.
        """

    def load(self, space: Space, state: State, models: Sequence[Model]) -> Successor[Model, Grown]:
        """The successor that was learned from `models`."""


class Solution(Protocol):
    """What a method returns: a hypothesis for any level."""

    def at(self, level: int | None) -> Hypothesis:
        """The hypothesis for `level`, or for inputs of unknown level. May raise `OutOfReach`."""

    def stages(self) -> dict[str, Hypothesis]:
        """Models made along the way, by name, to be scored beside the solution."""

    def state(self) -> State: ...


class Method(Protocol):
    """One row of the leaderboard. It sees levels 1..k, for each seed, and nothing else."""

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]: ...

    def load(self, space: Space, state: State) -> Solution: ...
