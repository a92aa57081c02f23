"""Running any `Successor`: learning its step, checking it, and applying it up to any level."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from peanobench import training
from peanobench.automata.algorithms import equivalent, extends
from peanobench.automata.automaton import Automaton, LazyAutomaton, Machine, TooLarge, run
from peanobench.data import (
    NO_ANSWER,
    Hypothesis,
    Ints,
    Levels,
    Space,
    State,
    word_lengths,
    wrong_examples,
)
from peanobench.errors import BadInput, is_order_to_stop
from peanobench.io.archive import as_stored
from peanobench.limits import MAX_LEVEL, MAX_STATES, MAX_STEPPED_STATES
from peanobench.method import Outcome, OutOfReach, Successor, call_hook, overrides
from peanobench.utils import digest, one_thread, stream
from peanobench.verdicts import CHECKED, LEVELS_TO_CHECK, REFUTED, UNCHECKED

if TYPE_CHECKING:
    from peanobench.training import Network

log = logging.getLogger(__name__)

Model = TypeVar("Model", bound=Hypothesis)

# The share of training examples that a step on networks may get wrong.
TOLERANCE = 0.01


class Steps(ABC, Generic[Model]):
    """A successor with the state that it learned. Call it to get a model some levels up."""

    def __init__(self, successor: Successor[Any], state: State) -> None:
        self.successor, self.state = successor, state
        self._advances = overrides(type(successor), "advance", shortcut_for="step")
        self._start: Model | None = None
        self._copy: Any = None
        self._hash, self._times = "", 0

    def __call__(self, model: Model, times: int) -> Hypothesis:
        with one_thread():
            if self._advances:
                given = self.given(self._copy_of(model))
                made = call_hook(self.successor, "advance", self.state, given, times)
            else:
                made = self._stepped(model, times)
        return self.hypothesis(made, model)

    def given(self, model: Model) -> Any:
        """Put `model` in the form that the successor reads."""
        return model

    def hypothesis(self, made: Any, start: Model) -> Hypothesis:
        """Turn what the successor made from `start` into a hypothesis."""
        if not callable(made):
            raise TypeError(f"a successor must make a model, not {type(made).__name__}")
        hypothesis: Hypothesis = made
        return hypothesis

    @abstractmethod
    def check(self, models: Sequence[Model], data: Levels) -> str | None:
        """Say what is wrong, if the step from the last level but one does not give the last."""

    @abstractmethod
    def _arrays(self, model: Model) -> object:
        """Give the numbers that `model` is made of."""

    def _copy_of(self, model: Model) -> Model:
        """It is the same object until the successor writes in it, so that its caches hold."""
        if model is not self._start or digest(self._arrays(self._copy)) != self._hash:
            self._start, self._copy = model, deepcopy(model)
            self._hash = digest(self._arrays(model))
        copy: Model = self._copy
        return copy

    def _stepped(self, model: Model, times: int) -> Any:
        # Levels are asked for in rising order, so go on from the last model that was made.
        if model is not self._start or times < self._times:
            self._start, self._times, self._latest = model, 0, self.given(model)
        while self._times < times:
            made = self.successor.step(self.state, deepcopy(self._latest))
            self._accept(made)
            self._times, self._latest = self._times + 1, made
        return self._latest

    def _accept(self, made: Any) -> None:
        """Raise if what one step made is not to be used."""


class AutomatonSteps(Steps[Automaton]):
    _states_made = 0

    def check(self, models: Sequence[Automaton], data: Levels) -> str | None:
        with suppress(OutOfReach):
            if _same_answers(self(models[-2], 1), models[-1], data):
                return None
        return f"its step from level {len(models) - 1} does not give level {len(models)}"

    def _arrays(self, model: Automaton) -> object:
        return [model.transitions, model.outputs]

    def _accept(self, made: Any) -> None:
        if not isinstance(made, Automaton):
            raise TypeError(f"step must return an Automaton, not {type(made).__name__}")
        self._states_made = len(made) + (self._states_made if self._times else 0)
        if len(made) > MAX_STATES or self._states_made > MAX_STEPPED_STATES:
            limits = f"{MAX_STATES:,} states, or {MAX_STEPPED_STATES:,} over all steps"
            raise OutOfReach(f"the automaton would pass {limits}", self._latest, self._times)


def _same_answers(made: Hypothesis, wanted: Automaton, data: Levels) -> bool:
    """An automaton is compared on all words, and any other hypothesis on the training inputs."""
    if isinstance(made, LazyAutomaton):
        with suppress(TooLarge):
            made = made.table()
    if isinstance(made, Automaton):
        return equivalent(made, wanted)
    last = data[max(data)]
    answers = np.where(last.targets < 0, last.targets, wanted(last.inputs))
    return not wrong_examples(made(last.inputs), answers).any()


class NetworkSteps(Steps["Network[Any]"]):
    """With `as_weights`, the successor reads and makes dicts of arrays."""

    def __init__(self, successor: Successor[Any], state: State, as_weights: bool) -> None:
        super().__init__(successor, state)
        self._as_weights = as_weights

    def given(self, model: "Network[Any]") -> Any:
        return training.weights_of(model.module) if self._as_weights else model

    def hypothesis(self, made: Any, start: "Network[Any]") -> Hypothesis:
        if not isinstance(made, Mapping):
            return super().hypothesis(made, start)
        training.load_weights(module := deepcopy(start.module), dict(made))
        return training.Network(module, start.space)

    def check(self, models: Sequence["Network[Any]"], data: Levels) -> str | None:
        last = data[max(data)]
        risk = wrong_examples(self(models[-2], 1)(last.inputs), last.targets).mean()
        reason = f"made from the level below, level {max(data)}'s training risk is {risk:.3f}"
        return reason if risk > TOLERANCE else None

    def _arrays(self, model: "Network[Any]") -> object:
        return training.weights_of(model.module)

    def without_level(self, model: "Network[Any]", depth: int, inputs: Ints) -> Ints:
        """Answer inputs of unknown level. None is of a level above its length, or its cells."""
        if model.space.form == "grid":
            return self(model, (inputs.shape[1] // 2) * (inputs.shape[2] // 2))(inputs)
        return _by_length(self, model, depth, inputs)


def _by_length(
    steps: Callable[[Any, int], Hypothesis], model: Hypothesis, depth: int, inputs: Ints
) -> Ints:
    """Answer each word with the model whose level is the word's length, or else with `model`."""
    outputs, lengths = model(inputs), word_lengths(inputs)
    for level in np.unique(lengths[lengths > depth]).tolist():
        try:
            made = steps(model, level - depth)
        except OutOfReach:
            outputs[lengths >= level] = NO_ANSWER
            break
        outputs[lengths == level] = made(inputs[lengths == level])
        if isinstance(made, type(model)):
            model, depth = made, level
    return outputs


def learn_step(
    successor: Successor[Any],
    steps_of: Callable[[State], Steps[Model]],
    models: Sequence[Model],
    data: Levels,
    space: Space,
    seed: int,
    min_depth: int = 2,
) -> Outcome[State | None]:
    """Fit `successor` to the models of levels 1 to k, and check its last step.

    A successor that has seen that step could just repeat it. So it is then fitted again without
    level k, as a test. The state that is returned is always the one from all the levels.
    """

    def fit(depth: int) -> State | Outcome[State | None] | None:
        given = list(map(steps_of({}).given, deepcopy(models[:depth])))
        own = {level: deepcopy(batch) for level, batch in data.items() if level <= depth}
        with one_thread(), training.seeded_torch(stream("own successor", seed)):
            return successor.fit(space, given, own, seed)

    fitted = fit(len(models))
    outcome = fitted if isinstance(fitted, Outcome) else Outcome(fitted)
    if outcome.value is None:
        return replace(
            outcome, failed_stage="successor", reason=outcome.reason or "it found no step"
        )
    outcome = replace(outcome, value=(state := as_stored(outcome.value)))
    if (rule := list(map(str, successor.describe(state)))) or not isinstance(fitted, Outcome):
        outcome = replace(outcome, report={"rule": rule} | outcome.report)
    if outcome.failed_stage or len(models) < 2:
        return outcome
    if reason := steps_of(state).check(models, data):
        return replace(outcome, failed_stage="successor", reason=reason)
    if successor.checks_itself:
        return outcome
    if len(models) < (needed := max(LEVELS_TO_CHECK, min_depth + 1)):
        message = "warning: seed %d: the step is unchecked, as it takes depth=%d to hold one out"
        log.warning(message, seed, needed)
        return outcome
    verdict, grounds = _test_held_out_step(fit, steps_of, models, data)
    if verdict == CHECKED and "verdict" in outcome.report:
        # The successor's own test may be stricter.
        return outcome
    report = {"rule": [], **outcome.report, "verdict": verdict, "grounds": grounds}
    if verdict == REFUTED:
        return replace(outcome, report=report, failed_stage="successor", reason=grounds)
    return replace(outcome, report=report)


def _test_held_out_step(
    fit: Callable[[int], State | Outcome[State | None] | None],
    steps_of: Callable[[State], Steps[Model]],
    models: Sequence[Model],
    data: Levels,
) -> tuple[str, str]:
    """Learn from all levels but the last, try to make the last, and give a verdict with grounds."""
    last = len(models)
    levels, state = f"levels 1 to {last - 1}", None
    try:
        fitted = fit(last - 1)
        if (state := fitted.value if isinstance(fitted, Outcome) else fitted) is None:
            return UNCHECKED, f"it finds no step from {levels} alone, so none could be held out"
        reason = steps_of(as_stored(state)).check(models, data)
    except Exception as error:
        # The real fit has worked, and a test must not cost its result.
        if is_order_to_stop(error):
            raise
        return UNCHECKED if state is None else REFUTED, f"given {levels} alone, it raises {error!r}"
    if reason:
        return REFUTED, f"learned from {levels} alone, {reason}"
    return CHECKED, f"the step learned from {levels} gets level {last} right"


class Growth:
    """The automata of levels 1 to k, and every level above. As a hypothesis it needs no level."""

    def __init__(
        self, automata: list[Automaton], steps: Callable[[Automaton, int], Hypothesis]
    ) -> None:
        self.automata, self.steps = automata, steps
        self._limit: OutOfReach | None = None

    def at(self, level: int) -> Hypothesis:
        times = level - len(self.automata)
        if times <= 0:
            return self.automata[level - 1]
        # Reaching a limit can take long, so do it only once.
        if self._limit is not None and times > self._limit.times:
            raise self._limit
        try:
            return self.steps(self.automata[-1], times)
        except OutOfReach as limit:
            self._limit = limit
            raise

    def __call__(self, inputs: Ints) -> Ints:
        """Raise the level until that cannot change an input's answer.

        That is when its run stays in the automaton, or leaves it at the same symbol as at the
        level tried before. An input that is still on the growing edge at the last gets no answer.
        """
        outputs = np.full_like(self.automata[-1](inputs), NO_ANSWER)
        pending, read_before = np.arange(len(inputs)), np.full(len(inputs), -1)
        machines = self._rising()
        while len(pending) and (machine := next(machines, None)) is not None:
            if not isinstance(machine, Machine):
                # A plain function cannot tell where a run leaves it.
                top, depth = self.automata[-1], len(self.automata)
                outputs[pending] = _by_length(self.steps, top, depth, inputs[pending])
                break
            answers, read = run(machine, inputs[pending])
            settled = (read == word_lengths(inputs[pending])) | (read == read_before)
            outputs[pending[settled]] = answers[settled]
            pending, read_before = pending[~settled], read[~settled]
        return outputs

    def _rising(self) -> Iterator[Hypothesis]:
        """The automata of `_levels`. Each must keep the answers of the one before."""
        below = len(self.automata) - 1
        lower = self.at(below)
        for level in self._levels():
            upper = self.at(level)
            if isinstance(lower, Automaton) and isinstance(upper, Automaton):
                _check_agreement(below, lower, level, upper)
            yield upper
            below, lower = level, upper

    def _levels(self) -> Iterator[int]:
        """k, 2k, 4k, ..., and then the last two that there are."""
        level, last = len(self.automata), MAX_LEVEL
        yield level
        while level < last:
            try:
                self.at(higher := min(2 * level, last))
            except OutOfReach as limit:
                higher = last = len(self.automata) + limit.times
            yield from range(max(higher - (higher == last), level + 1), higher + 1)
            level = higher


def _check_agreement(below: int, lower: Automaton, level: int, upper: Automaton) -> None:
    if not extends(upper, lower):
        raise BadInput(
            f"levels {below} and {level} of this model disagree on some inputs; "
            "choose one with --level"
        )
