"""Finetuning, the baseline of the lifelong paradigm, which the other lifelong methods extend."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from peanobench import (
    Batch,
    BatchedMethod,
    Learner,
    Outcome,
    Run,
    TrainOptions,
    cache_by_state,
    stream,
)
from peanobench.data import ByLevel, Hypothesis, Ints, State
from peanobench.limits import MAX_HIDDEN
from peanobench.training import TrainRequest, seeded_torch, train_batched, weights_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    """The network after training on `level`. `conditioning` is the width of its further inputs."""

    level: int
    hidden: int
    conditioning: int
    weights: State

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights.values())

    def stored(self) -> State:
        shape = {"hidden": self.hidden, "context": self.conditioning}
        return {"level": self.level, "shape": shape, "weights": self.weights}

    @classmethod
    def from_stored(cls, stored: State) -> Self:
        shape = stored["shape"]
        return cls(stored["level"], shape["hidden"], shape["context"], stored["weights"])


@dataclass(kw_only=True)
class Finetune(BatchedMethod):
    """One network, trained on each level in turn, with nothing to stop it from forgetting.

        weights of stage k = train(data of level k, starting from the weights of stage k - 1)

    This is experiment 2 of Chang and Bisk. To do something against forgetting, subclass it and
    override `request` and `after_stage`. Each seed has its own object, so these may keep what they
    need on `self`. `history` has the stages so far, and `work` counts the examples that gave a
    gradient.

    Args:
        capacity: Whether the width is `fixed`, or is to `grow` or `shrink` from stage to stage. Of
            a list of these, the last goes on to the end.
        resize: The factor by which it grows or shrinks.
    """

    capacity: str | Sequence[str] = "fixed"
    resize: float = 1.5
    history: list[Stage] = field(default_factory=list, init=False)
    work: int = field(default=0, init=False)

    def request(self, learner: Learner, level: int, batch: Batch, hidden: int) -> TrainRequest:
        """Say how to train the next stage, which is `hidden` wide, on the examples of `level`."""
        options, start = TrainOptions(hidden=hidden), None
        if self.history:
            start, before = self.history[-1].weights, self.history[-1].hidden
            if before != hidden:
                with seeded_torch(stream("new units", learner.seed, level)):
                    untrained = weights_of(learner.untrained(options, level))
                resizing = Resizing(start, before, untrained, hidden)
                start = resizing.weights(start)
                self.on_resize(resizing)
        return TrainRequest(learner, {level: batch}, start, options)

    def after_stage(self, learner: Learner, stage: Stage, batch: Batch) -> None:
        """Keep what later stages need from this one, whose examples they will not see."""

    def on_resize(self, resizing: "Resizing") -> None:
        """Give whatever was kept the new shapes of the weights."""

    def resources(self) -> dict[str, int]:
        """Count what it holds now. `stored_numbers` are neither parameters nor examples."""
        parameters = self.history[-1].parameters
        return {"parameters": parameters, "stored_examples": 0, "stored_numbers": 0}

    def models(self, history: Sequence[Stage], learner: Learner) -> list[Hypothesis | ByLevel]:
        """Make the model that there was after each stage."""
        return [learner.network(each.weights, TrainOptions(hidden=each.hidden)) for each in history]

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        method, levels = runs[0].method, list(runs[0].data)
        sizes = widths(runs[0].learner.hidden, method.capacity, method.resize, len(levels))
        outcomes: list[dict[int, Outcome[State]]] = [{} for _ in runs]
        for level, hidden in zip(levels, sizes, strict=True):
            log.info("training on level %d", level)
            requests = [run.method._begin_stage(run, level, hidden) for run in runs]
            trained = train_batched(requests)
            for run, request, outcome, own in zip(runs, requests, trained, outcomes, strict=True):
                own[level] = run.method._end_stage(run, level, request.options, outcome)
        for run, own in zip(runs, outcomes, strict=True):
            run.learner.report_outcome(Outcome.over_levels(own), "stages")
        return [{"stages": [stage.stored() for stage in run.method.history]} for run in runs]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        *_, last = self.stages(state, learner).values()
        return last.at(level) if isinstance(last, ByLevel) else last

    @cache_by_state
    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis | ByLevel]:
        history = [Stage.from_stored(each) for each in state["stages"]]
        models = zip(history, self.models(history, learner), strict=True)
        return {f"stage_{stage.level}": model for stage, model in models}

    def _begin_stage(self, run: Run[Self], level: int, hidden: int) -> TrainRequest:
        with seeded_torch(stream("before stage", run.learner.seed, level)):
            return self.request(run.learner, level, run.data[level], hidden)

    def _end_stage(
        self, run: Run[Self], level: int, options: TrainOptions, outcome: Outcome[State]
    ) -> Outcome[State]:
        """Returns `outcome`, with the resources that have been used so far in its report."""
        extra = 0 if options.conditioning is None else options.conditioning.width
        stage = Stage(level, options.hidden or run.learner.hidden, extra, outcome.value)
        self.history.append(stage)
        self.work += outcome.steps * run.learner.train_config.batch_size
        with seeded_torch(stream("after stage", run.learner.seed, level)):
            self.after_stage(run.learner, stage, run.data[level])
        used = {"hidden": stage.hidden, **self.resources(), "work": self.work}
        return replace(outcome, report=outcome.report | used)


def widths(first: int, capacity: str | Sequence[str], resize: float, stages: int) -> list[int]:
    """Work out the number of hidden units at each stage."""
    phases = [capacity] if isinstance(capacity, str) else capacity
    sizes = [first]
    for stage in range(stages - 1):
        direction = {"grow": 1, "fixed": 0, "shrink": -1}[phases[min(stage, len(phases) - 1)]]
        change = max(1, abs(round(sizes[-1] * resize**direction) - sizes[-1]))
        sizes.append(min(max(sizes[-1] + direction * change, 1), MAX_HIDDEN))
    return sizes


class Resizing:
    """Carries weights over to a network with more or fewer hidden units.

    New units keep their untrained weights, and no old unit reads them at first. The units that must
    go are those that are read least, by the squared weights that lead out of them. Along each axis
    of each weight the hidden units must come last, in whole groups, as in torch's layers.

    Args:
        trained: The weights of a network with `before` units.
        before: Its width.
        untrained: New weights for a network with `after` units.
        after: Its width.
    """

    def __init__(self, trained: State, before: int, untrained: State, after: int) -> None:
        self._untrained, self._before, self._after = untrained, before, after
        use = np.zeros(before)
        for name, weights in trained.items():
            if weights.ndim > 1 and (groups := self._groups(name, weights.shape, axis=1)):
                squares = np.square(weights, dtype=float).swapaxes(0, 1)[-groups * before :]
                use += squares.reshape(groups, before, -1).sum(axis=(0, 2))
        self._kept = np.sort(np.argsort(-use, kind="stable")[:after])

    def weights(self, trained: State) -> State:
        """Give `trained` the new shapes."""
        return {name: self._carry(name, trained[name], self._untrained[name]) for name in trained}

    def padded(self, values: State) -> State:
        """Do the same for other values in the shapes of the weights. New weights get a 0."""
        return {name: self._carry(name, values[name], 0 * self._untrained[name]) for name in values}

    def _carry(self, name: str, old: np.ndarray, start: np.ndarray) -> np.ndarray:
        places = [self._places(name, old.shape, axis) for axis in range(old.ndim)]
        sources, destinations = zip(*places, strict=True)
        new = start.copy()
        new[destinations[0]] = 0
        new[np.ix_(*destinations)] = old[np.ix_(*sources)]
        return new

    def _places(self, name: str, shape: tuple[int, ...], axis: int) -> tuple[Ints, Ints]:
        """Along one axis: what is kept, and where it goes."""
        groups = np.arange(self._groups(name, shape, axis))[:, None]
        others = np.arange(shape[axis] - len(groups) * self._before)
        sources = groups * self._before + self._kept
        destinations = groups * self._after + np.arange(len(self._kept))
        return np.append(others, len(others) + sources), np.append(
            others, len(others) + destinations
        )

    def _groups(self, name: str, shape: tuple[int, ...], axis: int) -> int:
        """How many times the hidden units occur along one axis."""
        change: int = self._untrained[name].shape[axis] - shape[axis]
        return change // (self._after - self._before)
