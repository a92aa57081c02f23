from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import AtGround, anbn, dyck, machine, modulo, space_of
from peanobench.automata.compare import equivalent
from peanobench.automata.table import renumbered
from peanobench.core.protocols import OutOfReach
from peanobench.store.archive import pack, unpack
from peanobench.successors.edit_rule import draft
from peanobench.successors.edit_rule.actions import Action, Verb
from peanobench.successors.edit_rule.inducer import EditRuleInducer
from peanobench.successors.edit_rule.rule import EditRule
from peanobench.tasks.dyck1 import Dyck1


def induce(models):
    return EditRuleInducer().fit(space_of(models[0]), models, {}, seed=0)


def two_counters(level):
    def step(counts, symbol):
        moved = list(counts)
        moved[symbol // 2] += -1 if symbol % 2 else 1
        return tuple(moved) if min(moved) >= 0 and sum(moved) <= level else None

    return machine((0, 0), step, lambda counts: counts == (0, 0), symbols=4)


FAMILIES = {
    "dyck1": (dyck, 60),
    "two levels a step": (lambda level: dyck(2 * level), 30),
    "anbn": (anbn, 60),
    "modulo": (modulo, 60),
    "dyck2": (partial(dyck, pairs=2), 8),
    "two counters": (two_counters, 15),
    "per position": (AtGround().reference, 60),
}


@pytest.mark.parametrize(("family", "far"), FAMILIES.values(), ids=FAMILIES)
def test_the_rule_carries_on_a_progression_also_once_stored(family, far):
    models = [family(level) for level in range(1, 6)]
    state = unpack(pack(induce(models).value.state()))
    rule = EditRuleInducer().load(space_of(models[0]), state)
    assert equivalent(rule(models[-1], far - 5), family(far))


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_dyck1_is_exact_at_level_1000(depth):
    grown = induce([dyck(level) for level in range(1, depth + 1)]).value(dyck(depth), 1000 - depth)
    assert len(grown) == 1001
    assert equivalent(grown, Dyck1().reference(1000))


@given(st.randoms(use_true_random=False), st.permutations([0, 1]))
def test_the_numbering_of_states_and_symbols_makes_no_difference(random, symbols):
    def scrambled(level):
        automaton = anbn(level)
        automaton.transitions[:] = automaton.transitions[:, symbols]
        return renumbered(automaton, [0, *random.sample(range(1, len(automaton)), 2 * level)])

    models = [scrambled(level) for level in range(1, 5)]
    assert equivalent(induce(models).value(models[-1], 8), scrambled(12))


@pytest.mark.parametrize(("family", "far"), FAMILIES.values(), ids=FAMILIES)
def test_revisiting_only_what_changed_equals_revisiting_everything(family, far):
    rule = induce([family(level) for level in range(1, 6)]).value
    afresh = family(5)
    for _ in range(3):
        afresh = rule(afresh, 1)
    assert np.array_equal(rule(family(5), 3).transitions, afresh.transitions)


def test_the_rule_is_told_in_words():
    outcome = induce([dyck(level) for level in range(1, 5)])
    assert outcome.report["rule"] == [
        'At an old state where "a" leads nowhere, on "a": go to a new state with output 0.',
        'At a new state, on "b": go to the state it was reached from.',
        "Everything else stays as it is.",
    ]


def test_an_odd_first_step_is_dropped():
    outcome = induce([dyck(3), dyck(2), dyck(3), dyck(4)])
    assert outcome.report["first_level"] == 2
    assert equivalent(outcome.value(dyck(4), 6), dyck(10))


@pytest.mark.parametrize("depths", [(1, 3, 4, 6, 7), (4, 3, 2, 1), (3, 4, 4, 5)])
def test_irregular_steps_are_a_failure_of_the_successor(depths):
    outcome = induce([dyck(depth) for depth in depths])
    assert (outcome.value, outcome.failed_stage) == (None, "successor")


def test_growth_stops_at_the_state_limit_with_the_last_whole_level(monkeypatch):
    rule = induce([dyck(level, pairs=2) for level in range(1, 5)]).value
    monkeypatch.setattr(draft, "MAX_STATES", 200)
    with pytest.raises(OutOfReach, match="200 states") as limit:
        rule(dyck(4, pairs=2), 50)
    assert limit.value.times == 2
    assert equivalent(limit.value.best, dyck(6, pairs=2))


def test_a_step_that_would_never_end_is_stopped():
    with pytest.raises(OutOfReach, match="path"):
        EditRule(Action(Verb.NEW))(machine(0, lambda *_: None, bool, symbols=1), 1)
