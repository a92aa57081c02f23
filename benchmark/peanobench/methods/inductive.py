"""The inductive paradigm (Chang and Bisk, 2025): the methods that run a `Successor`.

    h_1, ..., h_k = a model of each training level
    step = successor.fit(h_1, ..., h_k)
    h_(k + t) = step applied t times to h_k

The models are automata, or the networks themselves. A plugin of `kind: successor` is run by these.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from peanobench import training
from peanobench.automata.automaton import Automaton
from peanobench.data import Hypothesis, Levels, State
from peanobench.method import (
    BatchedMethod,
    Extractor,
    Learner,
    Outcome,
    Run,
    Successor,
    TrainOptions,
    cache_by_state,
)
from peanobench.successors.stepping import AutomatonSteps, Growth, NetworkSteps, learn_step
from peanobench.utils import progress
from peanobench.verdicts import unseen_symbol, with_doubt

if TYPE_CHECKING:
    from peanobench.training import Network

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class OnAutomata(BatchedMethod):
    """What the methods share once each level has its automaton, wherever that came from.

    The stages run in order, up to the first that fails. With no step, a level is answered by the
    model of the nearest training level. That of the last level is its automaton, if it has one.
    """

    inducer: Successor[Automaton]
    min_depth: int = 2

    def induce(self, automata: list[Automaton], data: Levels, learner: Learner) -> State:
        """Learn the step, and give the part of the state that holds it and the automata."""
        steps = partial(AutomatonSteps, self.inducer)
        space, seed = learner.space, learner.seed
        outcome = learn_step(self.inducer, steps, automata, data, space, seed, self.min_depth)
        report = with_doubt(outcome.report, unseen_symbol(space, data))
        _report_step(learner, replace(outcome, report=report))
        return {"automata": list(map(asdict, automata)), "successor": outcome.value}

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        automata, growth = self._automata(state)
        if growth is not None:
            return growth if level is None else growth.at(level)
        # A state that lacks this key was scored with its networks, and must answer as it did then.
        if "last_automaton" in state and (level is None or level >= len(state["networks"])):
            return automata[-1]
        models: Sequence[Hypothesis] = self._networks(state, learner) or automata
        return models[:level][-1]

    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis]:
        networks, (automata, _) = self._networks(state, learner), self._automata(state)
        made: dict[str, Sequence[Hypothesis]] = {"base_model": networks, "automaton": automata}
        return {name: models[-1] for name, models in made.items() if models}

    @cache_by_state
    def _networks(self, state: State, learner: Learner) -> list["Network[Any]"]:
        return [learner.network(weights) for weights in state.get("networks", [])]

    @cache_by_state
    def _automata(self, state: State) -> tuple[list[Automaton], Growth | None]:
        tables = [state["last_automaton"]] if "last_automaton" in state else state["automata"]
        automata, growth = [Automaton(**fields) for fields in tables], None
        if state["successor"] is not None:
            growth = Growth(automata, AutomatonSteps(self.inducer, state["successor"]))
        return automata, growth


@dataclass(kw_only=True)
class Inductive(OnAutomata):
    """Trains a network on each level alone, extracts an automaton from each, and learns the step.

    Args:
        extractor: Turns a network into an automaton.
        inducer: The successor.
        min_depth: The fewest levels that the successor can learn from.
    """

    extractor: Extractor[Automaton]

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        trained = training.train_each_level(runs)
        log.info("extracting automata and learning the successor")
        pairs = progress(list(zip(runs, trained, strict=True)), "successors", "seed")
        return [run.method.after_training(own, run.data, run.learner) for run, own in pairs]

    def after_training(
        self,
        trained: Mapping[int, Outcome[State]],
        data: Levels,
        learner: Learner,
        gives_up: Callable[[], bool] = lambda: False,
    ) -> State:
        """Once an extraction fails, `gives_up` is asked whether to leave out the other levels."""
        networks = [each.value for each in trained.values()]
        state: State = {"networks": networks, "automata": [], "successor": None}
        learner.report_outcome(base := Outcome.over_levels(trained), "base_model")
        if base.failed_stage:
            return state
        extracted = {}
        for level, each in trained.items():
            network, own = learner.network(each.value), deepcopy(data[level])
            extracted[level] = self.extractor.extract(learner.space, network, own)
            if extracted[level].failed_stage:
                log.info("seed %d, level %d: %s", learner.seed, level, extracted[level].reason)
                if gives_up():
                    break
        learner.report_outcome(extraction := Outcome.over_levels(extracted), "extraction")
        if not extraction.failed_stage:
            automata = [each.value for each in extracted.values() if each.value is not None]
            state |= self.induce(automata, data, learner)
        last = extracted[max(extracted)]
        if state["successor"] is None and last.value is not None and not last.failed_stage:
            state["last_automaton"] = asdict(last.value)
        return state


@dataclass(kw_only=True)
class OnWeights(BatchedMethod):
    """Trains each level's network on from the one before, and learns the step between them.

    Args:
        inducer: The successor.
        reads: What it takes as a model: `networks`, or just their `weights`.
        snapshots: How many further sets of weights that fit each network comes with.
        min_depth: The fewest levels that the successor can learn from.
    """

    inducer: Successor[Any]
    reads: str = "networks"
    snapshots: int = 0
    min_depth: int = 2

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        trained: list[dict[int, Outcome[State]]] = [{} for _ in runs]
        starts: Sequence[State | None] = [None] * len(runs)
        options = TrainOptions(snapshots=runs[0].method.snapshots)
        for level in runs[0].data:
            log.info("training on level %d", level)
            outcomes = training.train_batched(
                [
                    training.TrainRequest(run.learner, {level: run.data[level]}, start, options)
                    for run, start in zip(runs, starts, strict=True)
                ]
            )
            for own, outcome in zip(trained, outcomes, strict=True):
                own[level] = outcome
            starts = [outcome.value for outcome in outcomes]
        log.info("learning the successor")
        pairs = progress(list(zip(runs, trained, strict=True)), "successors", "seed")
        return [run.method._after_training(own, run.data, run.learner) for run, own in pairs]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        networks, steps = self._loaded(state, learner)
        if steps is None or (level is not None and level <= len(networks)):
            return networks[:level][-1]
        if level is None:
            return partial(steps.without_level, networks[-1], len(networks))
        return steps(networks[-1], level - len(networks))

    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis]:
        return {"base_model": self._loaded(state, learner)[0][-1]}

    def _after_training(
        self, trained: Mapping[int, Outcome[State]], data: Levels, learner: Learner
    ) -> State:
        learner.report_outcome(Outcome.over_levels(trained), "base_model")
        space, seed = learner.space, learner.seed
        # Networks that did not quite fit still have a step between them, so go on regardless.
        models = [
            training.Network(learner.network(each.value).module, space, snapshots=each.snapshots)
            for each in trained.values()
        ]
        outcome = learn_step(self.inducer, self._steps, models, data, space, seed, self.min_depth)
        _report_step(learner, outcome)
        return {"networks": [each.value for each in trained.values()], "successor": outcome.value}

    def _steps(self, step: State) -> NetworkSteps:
        return NetworkSteps(self.inducer, step, as_weights=self.reads == "weights")

    @cache_by_state
    def _loaded(
        self, state: State, learner: Learner
    ) -> tuple[list["Network[Any]"], NetworkSteps | None]:
        networks = [learner.network(weights) for weights in state["networks"]]
        return networks, None if state["successor"] is None else self._steps(state["successor"])


def _report_step(learner: Learner, outcome: Outcome[object]) -> None:
    curves = {f"successor/{name}": curve for name, curve in outcome.curves.items()}
    learner.report_outcome(replace(outcome, curves=curves), "successor")
