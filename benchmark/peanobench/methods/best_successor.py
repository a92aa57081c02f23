"""`method=successor`: the edit rule or a program, whichever the training levels speak for."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self, cast

import numpy as np

from peanobench import training
from peanobench.automata.automaton import Automaton
from peanobench.data import Batch, Hypothesis, Space, State, input_keys, wrong_examples
from peanobench.method import (
    BatchedMethod,
    Extractor,
    Learner,
    Outcome,
    OutOfReach,
    Run,
    Successor,
    cache_by_state,
)
from peanobench.methods.inductive import Inductive, OnWeights
from peanobench.programs import Program, ProgramLearner, hypothesis_of
from peanobench.slots import answers, from_slots
from peanobench.successors.stepping import AutomatonSteps, learn_step
from peanobench.utils import progress
from peanobench.verdicts import CHECKED, CONSISTENT, REFUTED

log = logging.getLogger(__name__)

RULE, PROGRAM, AUTOMATON, NETWORK = "edit rule", "program", "last automaton", "last network"

Found = Outcome[Program | None]
Stages = dict[str, Outcome[Any]]


class BestSuccessor(BatchedMethod):
    """Keeps the edit rule where that is checked, and else chooses with the last level held out.

    Args:
        inducer: The successor on automata or, without an `extractor`, on networks.
        extractor: Turns a network into an automaton.
        programs: Whether to search for programs too. They take no grids.
        keys: Those of `ProgramLearner`.
    """

    def __init__(
        self,
        inducer: Successor[Any],
        extractor: Extractor[Automaton] | None = None,
        programs: bool = True,
        **keys: Any,
    ) -> None:
        self.inducer, self.extractor = inducer, extractor
        self.search = ProgramLearner(step="both", **keys) if programs and extractor else None
        self.base: Inductive | OnWeights = (
            Inductive(extractor=extractor, inducer=inducer)
            if extractor
            else OnWeights(inducer=inducer)
        )

    @classmethod
    def fit_seeds(cls, runs: Sequence[Run[Self]]) -> list[State]:
        if runs[0].method.search is None:
            own: list[Any] = [Run(run.method.base, run.data, run.learner) for run in runs]
            return runs[0].method.base.fit_seeds(own)
        # Each searches when it is first asked. Where the edit rule cannot be checked, that is at
        # once, since a program that passes its test spares the networks.
        searches = [cache(partial(run.method._learn, run)) for run in runs]
        needed = [
            index
            for index, run in enumerate(runs)
            if run.method._may_check_rule(run) or searches[index]().failed_stage
        ]
        outcomes = training.train_each_level([runs[each] for each in needed])
        trained = dict(zip(needed, outcomes, strict=True))
        log.info("learning the successor")
        return [
            runs[index].method._choose(runs[index], trained.get(index), searches[index])
            for index in progress(range(len(runs)), "successors", "seed")
        ]

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        if "program" not in state or (level is not None and level <= state["by_networks"]):
            return self.base.hypothesis(state, level, learner)
        return hypothesis_of(self._program(state), learner.space, level)

    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis]:
        return self.base.stages(state, learner)

    @cache_by_state
    def _program(self, state: State) -> Program:
        return Program.load(state["program"])

    def _learn(self, run: Run[Self]) -> Found:
        search, learner = cast(ProgramLearner, self.search), run.learner
        return search.learn(learner.space, run.data, learner.seed, learner.label_noise)

    def _may_check_rule(self, run: Run[Self]) -> bool:
        """Not under noise. And an automaton that writes answers needs a state for each of them."""
        if run.learner.label_noise or cast(ProgramLearner, self.search).noise:
            return False
        if (space := run.learner.space).decoding is None:
            return True
        written = input_keys(from_slots(space, run.data[max(run.data)])[1])
        return len(set(written)) <= getattr(self.extractor, "max_states", np.inf)

    def _choose(
        self,
        run: Run[Self],
        trained: Mapping[int, Outcome[State]] | None,
        search: Callable[[], Found],
    ) -> State:
        state: State = {"networks": [], "automata": [], "successor": None}
        held, base = _HeldBack(run.learner), cast(Inductive, self.base)
        if trained is not None:
            learner = cast(Learner, held)
            state = base.after_training(
                trained, run.data, learner, lambda: not search().failed_stage
            )
        stages, rule = held.stages, held.stages.get("successor", Outcome(None))
        if rule.report.get("verdict") == CHECKED:
            if run.learner.label_noise:
                stages["successor"] = replace(rule, report=rule.report | {"verdict": CONSISTENT})
            return _reported(run.learner, stages, RULE, "it passes its own test", state)

        if state["automata"]:
            state["last_automaton"] = state["automata"][-1]
        risks = self._held_out_risks(run, state)
        stands = RULE in risks and not rule.failed_stage
        if stands and not risks[RULE]:
            del state["last_automaton"]
            return _reported(run.learner, stages, RULE, "it gets a held-out level right", state)

        found = search()
        if found.value is not None:
            risks[PROGRAM] = float(found.report.get("held_out_risk", 1))
        choice, why = _preferred(risks, stands, found)
        if choice == PROGRAM:
            # A refuted program gives way, at the training levels, to networks that fit them.
            fits = "base_model" in stages and not stages["base_model"].failed_stage
            state["by_networks"] = len(run.data) * (fits and found.report["verdict"] == REFUTED)
            state["program"] = cast(Program, found.value).state()
            stages = _for_program(stages, found)
        else:
            summary = {name: found.report[name] for name in ("verdict", "grounds", "work")}
            stages |= {"successor": rule, "program": Outcome(None, report=summary)}
        stages["successor"].report["held_out_risks"] = risks
        if choice != RULE:
            state["successor"] = None
        if choice in (RULE, NETWORK):
            state.pop("last_automaton", None)
        return _reported(run.learner, stages, choice, why, state)

    def _held_out_risks(self, run: Run[Self], state: State) -> dict[str, float]:
        """Make each kind of model without the last level, and score it on that."""
        learner, data, models = run.learner, dict(run.data), dict[str, Hypothesis | None]()
        last, automata = data.pop(max(data)), [Automaton(**each) for each in state["automata"][:-1]]
        if state["successor"] is not None:
            steps, models[RULE] = partial(AutomatonSteps, self.inducer), None
            if len(automata) > 1:
                step = learn_step(self.inducer, steps, automata, data, learner.space, learner.seed)
                with suppress(OutOfReach):
                    models[RULE] = (
                        None if step.value is None else steps(step.value)(automata[-1], 1)
                    )
        network = learner.network(state["networks"][-2]) if state["networks"] else None
        if "last_automaton" in state:
            # Where no automaton was extracted from it, the network of that level stands in.
            models[AUTOMATON] = automata[-1] if automata else network
        if network is not None:
            models[NETWORK] = network
        return {name: _risk(learner.space, model, last) for name, model in models.items()}


def _risk(space: Space, model: Hypothesis | None, batch: Batch) -> float:
    if model is None:
        return 1.0
    return float(wrong_examples(answers(space, model, batch.inputs), batch.targets).mean())


def _preferred(risks: Mapping[str, float], rule_stands: bool, found: Found) -> tuple[str, str]:
    """Choose a model, and say why. Of equally good ones, the first in `risks` is taken."""
    if not found.failed_stage:
        return PROGRAM, "it passes its test on a held-out level, and no edit rule does"
    if rule_stands:
        return RULE, "it fits every level, and no program passes its test"
    # A program that fits every level wins a tie with models that only fit one.
    fits = found.report["verdict"] != REFUTED
    choice = min(risks, key=lambda name: (risks[name], not (fits and name == PROGRAM)))
    return choice, "nothing passes its test, and it does best on a held-out level"


def _for_program(stages: Stages, found: Found) -> Stages:
    """What fell short on the way to the edit rule is reported, and is no failure of the result."""
    report = dict(found.report)
    if failure := next((each for each in stages.values() if each.failed_stage), None):
        report["edit_rule_fell_short"] = f"{failure.failed_stage}: {failure.reason}"
    passed = {
        "edit_rule" if name == "successor" else name: replace(each, failed_stage=None)
        for name, each in stages.items()
    }
    return passed | {"successor": replace(found, report=report)}


def _reported(learner: Learner, stages: Stages, choice: str, why: str, state: State) -> State:
    for name, outcome in stages.items():
        learner.report_outcome(outcome, name)
    learner.report("successor", chosen=choice, chosen_because=why)
    log.info("seed %d: chose the %s, as %s", learner.seed, choice, why)
    return state


class _HeldBack:
    """A learner that keeps what is reported to it, until it is known which failures count."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self.stages = learner, Stages()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._learner, name)

    def report_outcome(self, outcome: Outcome[Any], stage: str) -> None:
        self.stages[stage] = outcome
