"""The interfaces of methods and successors, for built-ins and plugins alike.

A method gets one seed's training data and a `Learner`, which trains the configured model for it.
It keeps all that it learns in the state that `fit` returns, and nothing on itself: the state is
what the store holds, and every later call goes to a new object.
"""

import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar, cast

from peanobench.data import Batch, ByLevel, Floats, Hypothesis, Ints, Levels, Space, State

if TYPE_CHECKING:
    from torch import nn

    from peanobench.config.schema import TrainConfig
    from peanobench.training import Network, Objective

log = logging.getLogger(__name__)

Curve = list[tuple[int, float | None]]
"""Pairs of a step and the mean training loss there, which is None where it was not finite."""

T_co = TypeVar("T_co", covariant=True)
Model = TypeVar("Model")
Function = TypeVar("Function", bound=Callable[..., Any])


class Conditioning(Protocol):
    """Real numbers that a network reads beside each symbol, such as an embedding of the level."""

    @property
    def width(self) -> int:
        """How many numbers it gives at each position."""

    def __call__(self, inputs: Ints, levels: Ints, /) -> Floats:
        """From inputs (n, ...) and their levels (n,) to float32 of shape (n, width).

        To differ between positions, give (n, T + 1, width), or for a grid one vector a cell.
        """


@dataclass(frozen=True)
class QuadraticPenalty:
    """Adds `importance / 2 * (weight - center) ** 2`, summed over all weights, to the loss.

    Args:
        center: The weights to stay near, as arrays by name.
        importance: How strongly each weight is held, with the same names and shapes.

    Example:
        Hold all the weights equally:

        >>> import numpy as np
        >>> weights = {"readout.bias": np.array([0.5, -0.5])}
        >>> importance = {name: np.ones_like(each) for name, each in weights.items()}
        >>> options = TrainOptions(penalty=QuadraticPenalty(weights, importance))
    """

    center: State
    importance: State


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """How one training differs from the usual one. Every backend honours all of these.

    Args:
        objective: A loss to minimise in place of the mean over the batch's examples.
        level_weights: Each level's share of a batch, summing to 1. By default all examples are
            equally likely.
        penalty: A pull towards earlier weights.
        conditioning: Further inputs for the network.
        hidden: The network's width, in place of `model.hidden`.
        snapshots: How many earlier weights to keep that also fit the data. Training goes on until
            it has them. Models of blocks keep none.
        steps: Make just this many updates, with no restarts and no early stop.

    Example:
        >>> options = TrainOptions(level_weights={1: 0.25, 2: 0.75}, hidden=32)
    """

    objective: "Objective | None" = None
    level_weights: Mapping[int, float] | None = None
    penalty: QuadraticPenalty | None = None
    conditioning: Conditioning | None = None
    hidden: int | None = None
    snapshots: int = 0
    steps: int | None = None


DEFAULT_OPTIONS = TrainOptions()


@dataclass(frozen=True)
class Outcome(Generic[T_co]):
    """What some learning gave, and how it went. To fall short is a result, not an exception.

    Args:
        value: The best that was found, such as a network's weights.
        failed_stage: The name of the stage that fell short, if one did.
        reason: Why it fell short, for a person to read.
        report: Diagnostics for the record, as JSON values.
        steps: The number of updates that were made.
        curves: Training losses, by name.
        snapshots: The weights that `TrainOptions.snapshots` asked for.

    Example:
        >>> Outcome({"shift": 1}, "successor", "level 3 is wrong").failed_stage
        'successor'
    """

    value: T_co
    failed_stage: str | None = None
    reason: str | None = None
    report: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    curves: dict[str, Curve] = field(default_factory=dict)
    snapshots: Sequence[State] = ()

    @staticmethod
    def over_levels(outcomes: Mapping[int, "Outcome[object]"]) -> "Outcome[None]":
        """Join the outcomes of one stage at every level. The lowest failure speaks for them."""
        failed = [(level, each) for level, each in outcomes.items() if each.failed_stage]
        return Outcome(
            None,
            failed_stage=failed[0][1].failed_stage if failed else None,
            reason=f"level {failed[0][0]}: {failed[0][1].reason}" if failed else None,
            report={str(level): each.report for level, each in outcomes.items()},
            steps=sum(each.steps for each in outcomes.values()),
            curves={
                f"level_{level}/{name}": curve
                for level, each in outcomes.items()
                for name, curve in each.curves.items()
            },
        )


class Learner(Protocol):
    """Trains the configured model for one seed, and collects what goes in that seed's record.

    Example:
        >>> from peanobench import run
        >>> class Reporting(Method):
        ...     def fit(self, data, learner):
        ...         weights = learner.train(data)
        ...         logits = learner.network(weights).logits(data[1].inputs)
        ...         learner.report("probe", shape=logits.shape)
        ...         return weights
        ...
        ...     def hypothesis(self, state, level, learner):
        ...         return learner.network(state)
        >>> results = run("train.max_steps=9", horizon=5, method=Reporting, logger="none")
        >>> (result,) = results.values()
        >>> result.record["report"]["probe"]
        {'shape': [10000, 2]}
    """

    @property
    def space(self) -> Space:
        """The task's symbols, labels and form."""

    @property
    def seed(self) -> int:
        """The seed of this run."""

    @property
    def label_noise(self) -> float:
        """The share of training labels that `task.label_noise` has made wrong."""

    @property
    def hidden(self) -> int:
        """The width of the configured model."""

    @property
    def train_config(self) -> "TrainConfig":
        """The config keys under `train`, such as `batch_size`."""

    def train(
        self, data: Levels, start: State | None = None, options: TrainOptions = DEFAULT_OPTIONS
    ) -> State:
        """Train a network until it fits `data` or runs out of steps.

        The steps are counted and checkpointed, and an equal training is taken from the store.

        Args:
            data: The examples of one or more levels, which are pooled.
            start: Weights to go on from. By default they are drawn from the seed.
            options: Another objective, further inputs, and so on.

        Returns:
            The network's `state_dict`, as NumPy arrays.
        """

    def network(
        self, weights: State, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1
    ) -> "Network[Any]":
        """Make the hypothesis that `weights` stand for. It also gives logits and its `nn.Module`.

        Args:
            weights: What `train` returned.
            options: Those that it was trained with. Only `hidden` and `conditioning` matter.
            level: The level that the conditioning is told.
        """

    def untrained(self, options: TrainOptions = DEFAULT_OPTIONS, level: int = 1) -> "nn.Module":
        """Make a new network, from symbols to logits, for a training loop of your own.

        Its weights come from torch's global generator. A model of blocks gets `level` blocks.
        """

    def unlabelled(self, level: int, n: int) -> Ints:
        """Draw `n` inputs of any level up to the horizon, shuffled, with no labels or kinds.

        The method's YAML file must have `uses_unlabelled: true`, which puts its records in the
        track `transductive`. Equal calls give equal inputs.
        """

    def report(self, stage: str, failure: str | None = None, **values: Any) -> None:
        """Put diagnostics in the record, under `report[stage]`.

        Args:
            stage: A name for this part of the method.
            failure: Why the stage fell short, if it did. The first one sets `failed_stage`.
            values: JSON values or NumPy arrays.
        """

    def report_outcome(
        self, outcome: Outcome[object], stage: str | None = None, own_steps: int = 0
    ) -> None:
        """Put the report, failure and curves of `outcome` in the record.

        A method that never calls this has its trainings reported for it, numbered in order, and
        falls short if the last of them does not fit.

        Args:
            outcome: From `train_batched`, for example.
            stage: The key to put its report under. By default it goes at the top of `report`.
            own_steps: Updates that a loop of your own made to base models, to be counted too.
        """


Tutor = Learner
"""Another name for `Learner`."""


class OutOfReach(Exception):
    """A successor cannot go as far as it was asked. Higher levels are scored with `best`.

    Args:
        reason: What stopped it.
        best: The last model that it made.
        times: How many steps that took.
    """

    def __init__(self, reason: str, best: Hypothesis, times: int) -> None:
        super().__init__(reason)
        self.best, self.times = best, times


class _WithHooks:
    """Lets a subclass use the name of an optional method for something of its own."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # A dataclass would take the inherited method for the default of a field of that name.
        for name in HOOKS.keys() & inspect.get_annotations(cls).keys() - vars(cls).keys():
            setattr(cls, name, field())


# The optional methods, each with the parameters by which an override of it is known.
HOOKS = {
    "stages": ("state", "learner"),
    "fit_seeds": ("runs",),
    "training_levels": ("depth", "horizon"),
    "advance": ("state", "model", "times"),
}


class Method(_WithHooks, ABC):
    """A way to get from the data of levels 1 to k to a hypothesis for any level.

    Write `fit` and `hypothesis`. The other methods are optional, and an override of one must keep
    the names of its parameters. The keys of the YAML file are passed to `__init__`.

    Example:
        >>> class LastLevel(Method):
        ...     def fit(self, data, learner):
        ...         return learner.train({max(data): data[max(data)]})
        ...
        ...     def hypothesis(self, state, level, learner):
        ...         return learner.network(state)
    """

    @abstractmethod
    def fit(self, data: Levels, learner: Learner, /) -> State:
        """Learn from one seed's data. Torch's global generator is seeded for the call.

        Args:
            data: A `Batch` for each training level.
            learner: Trains the configured model.

        Returns:
            The state: a dict of JSON values and NumPy arrays.
        """

    @abstractmethod
    def hypothesis(self, state: State, level: int | None, learner: Learner, /) -> Hypothesis:
        """Give the function from inputs to labels that answers at `level`.

        Args:
            state: What `fit` returned, with lists for tuples and strings for keys.
            level: The level of the inputs, or None if that is not known.
            learner: Makes networks from stored weights.
        """

    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis | ByLevel]:
        """Give models that were made along the way, by name, to be scored beside the last one.

        With the names `stage_1` to `stage_k`, the record also measures forgetting.
        """
        return {}

    @classmethod
    def fit_seeds(cls, runs: Sequence["Run[Self]"]) -> list[State]:
        """Do what `fit` does for several seeds at once, and return their states in order.

        Override this to train their networks side by side, with `training.train_batched`. No
        state may depend on the other seeds, so draw randomness from `stream` and the run's seed.
        """
        return [run.method.fit(run.data, run.learner) for run in runs]

    def training_levels(self, depth: int, horizon: int) -> list[int] | None:
        """Name the levels to train and be scored on, in place of the usual ones.

        Only a method of the paradigm `reference`, which is never ranked, may do so.
        """
        return None


M = TypeVar("M", bound=Method, covariant=True)


@dataclass(frozen=True)
class Run(Generic[M]):
    """One seed's part of `Method.fit_seeds`: a new object of the method, and what `fit` gets."""

    method: M
    data: Levels
    learner: Learner


class BatchedMethod(Method):
    """The base class of a method that is written as `fit_seeds`, which its `fit` calls.

    Example:
        >>> from peanobench.training import TrainRequest, train_batched
        >>> class Pooled(BatchedMethod):
        ...     @classmethod
        ...     def fit_seeds(cls, runs):
        ...         requests = [TrainRequest(run.learner, run.data) for run in runs]
        ...         return [outcome.value for outcome in train_batched(requests)]
        ...
        ...     def hypothesis(self, state, level, learner):
        ...         return learner.network(state)
    """

    def fit(self, data: Levels, learner: Learner, /) -> State:
        return self.fit_seeds([Run(self, data, learner)])[0]

    @classmethod
    @abstractmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]: ...


class Successor(_WithHooks, ABC, Generic[Model]):
    """A way to learn the step from one level's model to the next.

    What a model is depends on the key `reads` of the YAML file: a minimal `Automaton` for
    `automata`, a dict of arrays for `weights`, and a `training.Network` for `networks`.

    Example:
        >>> class Drift(Successor):
        ...     def fit(self, space, models, data, seed):
        ...         return {name: models[-1][name] - models[-2][name] for name in models[-1]}
        ...
        ...     def step(self, state, model):
        ...         return {name: model[name] + state[name] for name in model}
        >>> Drift().advance({"bias": 0.5}, {"bias": 1.0}, times=4)
        {'bias': 3.0}
    """

    checks_itself = False
    """Set this to skip the second `fit`, without level k, by which the last step is tested."""

    @abstractmethod
    def fit(
        self, space: Space, models: Sequence[Model], data: Levels, seed: int
    ) -> State | Outcome[State | None] | None:
        """Learn the step. Torch's global generator is seeded for the call.

        Args:
            space: The task's symbols, labels and form.
            models: Those of levels 1 to k.
            data: The training examples of those levels.
            seed: The seed of this run.

        Returns:
            The state, a dict of JSON values and NumPy arrays, or None if no step was found. To add
            a report, curves or a failure to the record, wrap either in an `Outcome`.
        """

    @abstractmethod
    def step(self, state: State, model: Model) -> Model:
        """Make the model of the next level. `model` is a copy, and may be changed in place."""

    def advance(self, state: State, model: Model, times: int) -> Model | Hypothesis:
        """Make the model `times` levels above `model`, which is a copy.

        Override this to get there more cheaply than step by step, or to be lazy: any function from
        inputs to labels will do. It may raise `OutOfReach`.
        """
        for _ in range(times):
            model = self.step(state, model)
        return model

    def describe(self, state: State) -> list[str]:
        """Tell the step in lines of text, for the summary and the leaderboard."""
        return []


class Extractor(Protocol[T_co]):
    """A way to turn a trained network into a model that a successor can read."""

    def extract(self, space: Space, network: Hypothesis, data: Batch) -> Outcome[T_co | None]:
        """Extract from `network`, which was trained on `data`."""


def cache_by_state(function: Function) -> Function:
    """Make a method `(self, state, ...)` remember its result while `state` is the same object.

    `hypothesis` and `advance` are called once for every level. Use this for the part of their work
    that is the same each time, such as loading networks.

    Example:
        >>> class Loader:
        ...     @cache_by_state
        ...     def load(self, state):
        ...         return list(state.values())
        >>> loader, state = Loader(), {"bias": 0.5}
        >>> loader.load(state) is loader.load(state)
        True
    """

    @wraps(function)
    def cached(self: object, state: State, *arguments: Any) -> Any:
        results = vars(self).setdefault("_cached_by_state", {})
        if function not in results or results[function][0] is not state:
            results[function] = state, function(self, state, *arguments)
        return results[function][1]

    return cast(Function, cached)


@cache
def overrides(cls: type, hook: str, shortcut_for: str | None = None) -> bool:
    """Tell whether `cls` has its own version of one of `HOOKS`, and not just a member of that name.

    A hook that is a `shortcut_for` another method does not count once a subclass has changed that
    method, since the shortcut would skip the change.
    """
    for owner in cls.__mro__:
        if owner in (Method, Successor):
            break
        if hook in vars(owner):
            return _is_hook(owner, hook)
        if shortcut_for in vars(owner):
            break
    return False


def _is_hook(owner: type, hook: str) -> bool:
    member = vars(owner)[hook]
    if not inspect.isfunction(function := getattr(member, "__func__", member)):
        return False
    names = [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]
    if tuple(names) != HOOKS[hook]:
        message = "warning: peanobench will not call %s.%s, as its parameters are not (%s)"
        log.warning(message, owner.__name__, hook, ", ".join(HOOKS[hook]))
    return tuple(names) == HOOKS[hook]


def call_hook(component: object, hook: str, *arguments: Any) -> Any:
    """Call the class's version of a hook, which an attribute of the object may be hiding."""
    member = inspect.getattr_static(type(component), hook)
    return member.__get__(component, type(component))(*arguments)
