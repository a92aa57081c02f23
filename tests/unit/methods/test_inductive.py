from dataclasses import asdict
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import anbn, dyck, encode, induce, is_balanced, machine, modulo, trainer_for
from peanobench import Batch
from peanobench.errors import BadInput
from peanobench.io.archive import as_stored
from peanobench.method import Outcome, OutOfReach, Successor
from peanobench.methods.inductive import Inductive
from peanobench.methods.loading import FittedMethod
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.successors.extraction import LStar
from peanobench.successors.stepping import Growth
from peanobench.tasks.dyck1 import Dyck1
from peanobench.training.learner import SeedLearner
from peanobench.utils import stream


@cache
def growth_of(family):
    models = [family(level) for level in range(1, 5)]
    return Growth(models, induce(models).value)


def deep(depth):
    return "(" * depth + ")" * depth


balanced = st.recursive(
    st.integers(0, 30).map(deep), lambda words: st.tuples(words, words).map("({0[0]}){0[1]}".format)
)


@given(st.lists(balanced | st.tuples(balanced, st.text("()", max_size=4), balanced).map("".join)))
def test_growing_as_needed_decides_words_of_any_depth(words):
    assert growth_of(dyck)(encode(words)).tolist() == [is_balanced(word) for word in words]


def test_growth_does_not_assume_a_chain():
    words = [deep(70), deep(70) + ")", deep(70)[:-1], "()()", ""]
    assert growth_of(anbn)(encode(words)).tolist() == [1, 0, 0, 0, 0]


def test_a_jump_over_the_edge_is_not_taken_for_a_dead_end():
    def jumps(level):
        def step(height, symbol):
            height += -1 if symbol else 3
            return height if 0 <= height <= level else None

        return machine(0, step, lambda n: n == 0)

    growth = Growth([jumps(level) for level in range(1, 5)], lambda _, times: jumps(4 + times))
    assert growth(encode(["(" * n + ")))" * n for n in range(30)])).all()


def test_a_word_past_the_successors_last_level_gets_no_answer():
    def up_to_ten(model, times):
        if times > 6:
            raise OutOfReach("no more", dyck(10), 6)
        return dyck(4 + times)

    growth = Growth([dyck(level) for level in range(1, 5)], up_to_ten)
    assert growth(encode([deep(10), deep(11), ")" + deep(11), deep(2)])).tolist() == [1, -1, 0, 1]


def test_where_levels_disagree_the_level_is_asked_for():
    with pytest.raises(BadInput, match="--level"):
        growth_of(modulo)(encode(["(" * 7]))


class Planted(SeedLearner):
    """A learner whose "network" for each level is the automaton of a given depth."""

    def __init__(self, depths):
        def train(requests):
            levels = [level for request in requests for level in request.data]
            return [Outcome({"depth": depths[level - 1]}, steps=10) for level in levels]

        super().__init__(trainer_for(Dyck1.space), seed=0)
        self.trainer.train = train

    def network(self, weights):
        return dyck(weights["depth"])


class Clueless(Successor):
    def fit(self, space, models, data, seed):
        return Outcome(None, "successor")

    def step(self, state, model):
        raise AssertionError("there is no step to take")


@pytest.mark.parametrize(
    ("depths", "max_states", "successor", "stage", "accepted"),
    [
        ((1, 2, 3, 4), 200, EditRuleSuccessor(), None, 9),
        ((1, 2, 3, 4), 4, EditRuleSuccessor(), "extraction", 4),
        ((1, 2, 3, 4), 200, Clueless(), "successor", 4),
        ((1, 2, 3, 3), 200, EditRuleSuccessor(), "successor", 3),
    ],
)
def test_a_failure_names_its_stage_and_falls_back_on_the_best_model(
    depths, max_states, successor, stage, accepted
):
    method = Inductive(extractor=LStar(20_000, max_states), inducer=successor)
    data = {level: Dyck1().sample(level, 500, stream(level)) for level in range(1, 5)}
    learner = Planted(depths)
    fitted = FittedMethod(method, as_stored(method.fit(data, learner)), learner)
    outcome = learner.summary()
    assert (outcome.failed_stage, outcome.steps) == (stage, 40)
    answers = fitted.at(9)(encode([deep(depth) for depth in range(1, 12)]))
    assert np.array_equal(answers, np.arange(1, 12) <= accepted)


class Blunt(Planted):
    """Its networks accept everything, so it shows whether a network or an automaton answers."""

    def network(self, weights):
        return lambda inputs: np.ones(len(inputs), int)


class Extracts:
    def __init__(self, *failing):
        self.failing, self.level = failing, 0

    def extract(self, space, network, data):
        self.level += 1
        if self.level in self.failing:
            return Outcome(None, "extraction", "too large")
        return Outcome(dyck(self.level))


def fit_to(learner, method, words=("()",)):
    data = {level: Batch(encode(words), [1] * len(words)) for level in range(1, 5)}
    return FittedMethod(method, as_stored(method.fit(data, learner)), learner)


@pytest.mark.parametrize(("failing", "extracted"), [((), True), ((2,), True), ((2, 4), False)])
def test_with_no_step_the_last_automaton_answers_if_there_is_one(failing, extracted):
    fitted = fit_to(Blunt("1234"), Inductive(extractor=Extracts(*failing), inducer=Clueless()))
    words = encode([deep(4), ")("])
    for level in 4, 9, None:
        assert fitted.at(level)(words).tolist() == [1, 0 if extracted else 1]
    assert ("automaton" in fitted.stages()) == extracted


def test_a_state_that_was_scored_with_its_networks_still_answers_with_them():
    state = {
        "networks": [{}, {}],
        "automata": [asdict(dyck(1)), asdict(dyck(2))],
        "successor": None,
    }
    method = Inductive(extractor=Extracts(), inducer=Clueless())
    assert method.hypothesis(state, 9, Blunt("12"))(encode([")("])).tolist() == [1]


@pytest.mark.parametrize(("word", "verdict"), [("()", "checked"), ("((", "unchecked")])
def test_a_rule_is_not_checked_on_a_symbol_that_the_data_lacks(word, verdict):
    method = Inductive(extractor=Extracts(), inducer=EditRuleSuccessor())
    report = fit_to(Blunt("1234"), method, [word]).learner.summary().report["successor"]
    assert report["verdict"] == verdict
    assert ("level 4 has the symbol ')'" in report["grounds"]) == (verdict == "unchecked")
