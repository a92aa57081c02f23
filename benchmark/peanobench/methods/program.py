"""The methods that answer with a learned program: `program` and `successor_program`."""

from collections.abc import Mapping
from typing import Any

from peanobench import Learner, Method, Outcome, Run, cache_by_state, pseudo_labels, training
from peanobench.data import Hypothesis, Levels, State
from peanobench.programs import Program, ProgramLearner, hypothesis_of


class FromProgram(Method):
    """Searches for the program that minimises its own bits plus those of its errors.

    That is the principle of minimum description length. With a `step`, the program of level m has
    integers K = a * m + b, so the successor adds a to each.

    Args:
        networks: Whether to search on the answers of a network for each level, not on the labels.
        keys: Those of `ProgramLearner`.
    """

    def __init__(self, networks: bool = False, **keys: Any) -> None:
        self.networks, self.search = networks, ProgramLearner(**keys)

    def fit(self, data: Levels, learner: Learner) -> State:
        answers, weights, space = None, [], learner.space
        if self.networks:
            (trained,) = training.train_each_level([Run(self, data, learner)])
            weights = [each.value for each in trained.values()]
            # A program may be right where its networks are not, so only its own verdict counts.
            base = Outcome.over_levels(trained)
            learner.report_outcome(
                Outcome(None, report=base.report, curves=base.curves), "base_model"
            )
            answers = {
                level: pseudo_labels(space, learner.network(each.value), data[level].inputs)
                for level, each in trained.items()
            }
        found = self.search.learn(space, data, learner.seed, learner.label_noise, answers)
        learner.report_outcome(found, "program" if self.search.step == "none" else "successor")
        return {"program": found.value and found.value.state(), "networks": weights}

    def hypothesis(self, state: State, level: int | None, learner: Learner) -> Hypothesis:
        return hypothesis_of(self._program(state), learner.space, level)

    def stages(self, state: State, learner: Learner) -> Mapping[str, Hypothesis]:
        networks = [learner.network(weights) for weights in state["networks"]]
        return {"base_model": networks[-1]} if networks else {}

    @cache_by_state
    def _program(self, state: State) -> Program | None:
        return Program.load(state["program"]) if state["program"] else None
