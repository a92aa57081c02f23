"""A user's `peanobench.Successor`, as an inducer on automata or on weights."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from peanobench.automata.compare import equivalent
from peanobench.automata.table import Automaton
from peanobench.core.archive import as_stored
from peanobench.core.data import Levels, Space, wrong_examples
from peanobench.core.extending import Model, Successor
from peanobench.core.limits import MAX_STATES, MAX_STEPPED_STATES
from peanobench.core.protocols import Hypothesis, Outcome, OutOfReach, State
from peanobench.core.randomness import stream
from peanobench.learners.network import Network, load_weights, one_thread, seeded_torch, weights_of
from peanobench.successors.weights import TOLERANCE, by_length

NO_STEP = "it found no step"


class Steps(Generic[Model]):
    """Levels are asked for in rising order, so this goes on from the last model that it made."""

    def __init__(self, own: Successor[Model], stored: State) -> None:
        self._own, self._stored = own, stored
        self._start: object = None
        self._times = 0

    def state(self) -> State:
        return self._stored

    def report(self) -> State:
        learned = self._stored["own"]
        return {"rule": [] if learned is None else list(map(str, self._own.describe(learned)))}

    def _after(self, start: object, model: Model, times: int) -> Model:
        """`model` is `start` as the user's class takes it."""
        if start is not self._start or times < self._times:
            self._start, self._times, self._latest = start, 0, model
        while self._times < times and self._stored["own"] is not None:
            with one_thread():
                # A step may well change the model in place.
                made = self._own.step(self._stored["own"], deepcopy(self._latest))
            self._accept(made)
            self._times, self._latest = self._times + 1, made
        return self._latest

    def _accept(self, made: Model) -> None:
        """Raises if `made` is not to be used."""


class AutomatonSteps(Steps[Automaton]):
    _written = 0

    def __call__(self, model: Automaton, times: int) -> Automaton:
        return self._after(model, model, times)

    def _accept(self, made: Automaton) -> None:
        if not isinstance(made, Automaton):
            raise TypeError(f"step must return an Automaton, not {type(made).__name__}")
        self._written = len(made) + (self._written if self._times else 0)
        if len(made) > MAX_STATES or self._written > MAX_STEPPED_STATES:
            limits = f"{MAX_STATES:,} states, or {MAX_STEPPED_STATES:,} over all steps"
            raise OutOfReach(f"the automaton would pass {limits}", self._latest, self._times)


class WeightSteps(Steps[State]):
    def __init__(self, own: Successor[State], stored: State, space: Space, depth: int) -> None:
        super().__init__(own, stored)
        self._space, self._depth = space, depth

    def __call__(self, model: Network[Any], times: int | None) -> Hypothesis:
        if times is None:
            return partial(by_length, self._apply, model, self._depth)
        return self._apply(model, times)

    def _apply(self, model: Network[Any], times: int) -> Network[Any]:
        module = deepcopy(model.module)
        load_weights(module, self._after(model, weights_of(module), times))
        return Network(module, self._space)


@dataclass(frozen=True)
class OnAutomataInducer:
    make: Callable[[], Successor[Automaton]]

    def fit(
        self, space: Space, models: Sequence[Automaton], data: Levels, seed: int
    ) -> Outcome[AutomatonSteps | None]:
        stored = _learned(self.make(), space, deepcopy(models), data, seed)
        if stored["own"] is None:
            return Outcome(None, "successor", NO_STEP)
        steps = self.load(space, stored, models)
        if equivalent(steps(models[-2], 1), models[-1]):
            return Outcome(steps, report=steps.report())
        reason = f"its step from level {len(models) - 1} does not give level {len(models)}"
        return Outcome(steps, "successor", reason, steps.report())

    def load(self, space: Space, state: State, models: Sequence[Automaton]) -> AutomatonSteps:
        return AutomatonSteps(self.make(), state)


@dataclass(frozen=True)
class OnWeightsInducer:
    make: Callable[[], Successor[State]]

    def fit(
        self, space: Space, models: Sequence[Network[Any]], data: Levels, seed: int
    ) -> Outcome[WeightSteps]:
        weights = [weights_of(each.module) for each in models]
        stored = _learned(self.make(), space, weights, data, seed)
        steps, last = self.load(space, stored, models), data[max(data)]
        if stored["own"] is None:
            return Outcome(steps, "successor", NO_STEP)
        risk = wrong_examples(steps(models[-2], 1)(last.inputs), last.targets).mean()
        if risk <= TOLERANCE:
            return Outcome(steps, report=steps.report())
        reason = f"made from the level below, level {max(data)}'s training risk is {risk:.3f}"
        return Outcome(steps, "successor", reason, steps.report())

    def load(self, space: Space, state: State, models: Sequence[Network[Any]]) -> WeightSteps:
        return WeightSteps(self.make(), state, space, len(models))


def _learned(
    own: Successor[Model], space: Space, models: Sequence[Model], data: Levels, seed: int
) -> State:
    with one_thread(), seeded_torch(stream("own successor", seed)):
        return as_stored({"own": own.fit(space, models, data, seed)})
