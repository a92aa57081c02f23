"""Learning and checking the edit rule."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import anbn, dyck, induce, modulo
from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import renumbered
from peanobench.io.archive import pack, unpack
from peanobench.successors.edit_rule import successor
from peanobench.successors.edit_rule.checking import Learned, judge
from peanobench.successors.edit_rule.growth import EditRule
from peanobench.successors.edit_rule.program import Fact, Kind
from peanobench.successors.edit_rule.step import Origin
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.tasks.dyck1 import Dyck1
from progressions.families import FAMILIES
from progressions.held_out import HELD_OUT
from progressions.trial import trial

# Their steps are not constant, or not local.
BEYOND_IT = {
    "count and square",
    "past half way",
    "a^n b^n or a^n b^2n",
    "a^i b^j c^i d^j",
    "binary multiples of 2m + 1",
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_is_carried_on_exactly_or_else_refuted(name):
    verdict, right, level = trial(FAMILIES[name], levels=5, most_states=1500)
    assert level > 5
    assert (verdict, right) == (("refuted", False) if name in BEYOND_IT else ("checked", True))


@pytest.mark.parametrize("name", HELD_OUT)
def test_a_held_out_family_is_exact_whenever_it_is_checked(name):
    verdict, right, level = trial(HELD_OUT[name], levels=5, most_states=1500)
    assert level > 5
    assert right or verdict != "checked"


@pytest.mark.parametrize("family", [dyck, anbn, modulo])
def test_a_stored_rule_is_the_same_rule(family):
    models = [family(level) for level in range(1, 6)]
    learned = induce(models).value
    rule = EditRuleSuccessor().rule(unpack(pack(learned.state())))
    assert rule.program == learned.program
    assert equivalent(rule(models[-1], 55), family(60))


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_dyck1_is_exact_at_level_1000(depth):
    grown = induce([dyck(level) for level in range(1, depth + 1)]).value(dyck(depth), 1000 - depth)
    assert len(grown) == 1001
    assert equivalent(grown, Dyck1().reference(1000))


@given(st.randoms(use_true_random=False), st.sampled_from(["shuffle2", "mirror", "up one or two"]))
@settings(max_examples=10)
def test_the_numbering_of_states_and_symbols_makes_no_difference(random, name):
    family = FAMILIES[name]
    order = random.sample(range(len(family.symbols)), len(family.symbols))

    def scrambled(level):
        automaton = family.at(level)
        automaton = replace(automaton, transitions=automaton.transitions[:, order])
        return renumbered(
            automaton, [0, *random.sample(range(1, len(automaton)), len(automaton) - 1)]
        )

    models = [scrambled(level) for level in range(1, 5)]
    rule = induce(models).value
    assert rule.program == induce([family.at(level) for level in range(1, 5)]).value.program
    assert equivalent(rule(models[-1], 3), scrambled(7))


def test_the_rule_is_told_in_words():
    assert induce([dyck(level) for level in range(1, 5)]).report["rule"] == [
        'At an old state, on "a": if "a" led nowhere, go to a new state.',
        'At a new state, on "b": go to its parent.',
        "At a new state: output 0.",
        "Everything else stays as it is.",
        "(Its parent is the state that first leads to it.)",
    ]


@pytest.mark.parametrize(
    ("depths", "verdict"),
    [((1, 2), "unchecked"), ((1, 2, 3), "unchecked"), ((1, 2, 3, 4), "checked")],
)
def test_it_takes_four_levels_to_be_checked(depths, verdict):
    outcome = induce([dyck(depth) for depth in depths])
    assert (outcome.report["verdict"], outcome.failed_stage) == (verdict, None)


def test_the_last_step_is_no_part_of_what_a_checked_rule_learns(monkeypatch):
    shown, learn = [], successor.learn
    monkeypatch.setattr(successor, "learn", lambda m, *rest: shown.extend(m) or learn(m, *rest))
    assert induce([dyck(level) for level in range(1, 6)]).report["verdict"] == "checked"
    assert max(map(len, shown)) == len(dyck(4))


def test_an_odd_first_step_is_left_out():
    outcome = induce([dyck(7), dyck(6), dyck(7), dyck(8), dyck(9)])
    assert (outcome.report["first_level"], outcome.report["verdict"]) == (2, "checked")
    assert equivalent(outcome.value(dyck(9), 6), dyck(15))


def test_a_case_learned_by_heart_leaves_the_rule_unchecked():
    def marked(level):
        return replace(dyck(level), outputs=(np.arange(level + 1) == 3).astype(int))

    report = induce([marked(level) for level in range(1, 7)]).report
    assert report["verdict"] == "unchecked"
    assert "a case for level 3" in report["grounds"]


def test_a_rule_that_would_break_the_trend_is_refuted_though_it_passes_the_test():
    models = [dyck(level) for level in range(1, 6)]
    rule = induce(models).value
    ((grows, otherwise), *others) = rule.program.old
    # Past depth 4, the start is out of sight of both a state and its parent.
    near = [Fact(Kind.TO_START, Origin.PARENT, (1,) * length) for length in range(4)]
    cases = [grows._replace(conditions=(*grows.conditions, (fact, True))) for fact in near]
    timid = EditRule(replace(rule.program, old=((*cases, otherwise), *others)), rule.groups)
    verdict, grounds = judge(Learned(timid, 1), models, taught=4)
    assert verdict == "refuted"
    assert "add 1, 1, 1, 1 states" in grounds
    assert "go on with 0, 0" in grounds
