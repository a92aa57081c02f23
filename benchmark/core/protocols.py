"""How learners, successors and methods fit together. None of them ever receives a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from peanobench.core.data import Floats, Ints, Levels, Space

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
class Shape:
    """How a network differs from the configured model.

    `context` is the number of real inputs that it reads at each position, beside the symbol.
    """

    hidden: int | None = None
    context: int = 0


AS_CONFIGURED = Shape()

Context = Callable[[Ints, Ints], Floats]
"""From inputs and their levels to (n, positions..., width), or to (n, width) for all positions."""


class Emphasis(Protocol):
    """An objective other than the mean loss, told by its gradient.

    Its attributes are numbers and arrays, so that a checkpoint can hold them.
    """

    def __call__(self, losses: Floats, levels: Ints, /) -> Floats:
        """For one update's batch: how many times its usual gradient each example contributes."""

    def report(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Anchor:
    """Adds half of `stiffness` times each weight's squared distance from `centre` to the loss."""

    centre: State
    stiffness: State


@dataclass(frozen=True)
class Lesson:
    """One base model to train: from the weights `start`, or from those that `seed` draws.

    A learner that can keeps up to `snapshots` earlier weights that also fit, training on for them.
    Batches are drawn evenly from all examples, unless `shares` gives each level's part of them.
    `emphasis` is called each time that training begins.
    """

    seed: int
    data: Levels
    start: State | None = None
    snapshots: int = 0
    shape: Shape = AS_CONFIGURED
    context: Context | None = None
    shares: Mapping[int, float] | None = None
    emphasis: Callable[[], Emphasis] | None = None
    anchor: Anchor | None = None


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


@runtime_checkable
class ByLevel(Protocol):
    def at(self, level: int | None) -> Hypothesis:
        """The hypothesis for `level`, or for inputs of unknown level. May raise `OutOfReach`."""


class Solution(ByLevel, Protocol):
    """What a method returns: a hypothesis for any level."""

    def stages(self) -> Mapping[str, Hypothesis | ByLevel]:
        """Models made along the way, by name, to be scored beside the solution."""

    def state(self) -> State: ...


def stage_after(level: int) -> str:
    """The name of what a lifelong learner was once it had learned `level`."""
    return f"stage_{level}"


class Method(Protocol):
    """One row of the leaderboard. It sees levels 1..k, for each seed, and nothing else."""

    def fit(self, space: Space, data: Mapping[int, Levels]) -> dict[int, Outcome[Solution]]: ...

    def load(self, space: Space, state: State) -> Solution: ...


@runtime_checkable
class Privileged(Protocol):
    """A reference method that trains on test levels. No ranked method may."""

    def levels(self, depth: int, horizon: int) -> list[int]:
        """Those that it is trained and scored on."""
