from functools import cache
from itertools import islice

import numpy as np
import pytest

from helpers import machine
from peanobench import limits
from peanobench.automata.algorithms import equivalent
from peanobench.automata.automaton import LazyAutomaton, TooLarge, run
from peanobench.data import pad_words
from peanobench.method import OutOfReach
from peanobench.successors.edit_rule import growth
from peanobench.successors.edit_rule.growth import EditRule, extrapolate
from peanobench.successors.edit_rule.program import KEEP, NEW, Case, Program
from peanobench.successors.edit_rule.successor import EditRuleSuccessor
from peanobench.utils import stream
from progressions.families import FAMILIES

SOME = [
    *("dyck1", "counting", "anbn", "modulo", "dyck2", "shuffle2", "at least m", "torus", "queue"),
    *("a^n b^n c^n", "a^m b^m c^m alone", "count what is left", "m-th from last", "mirror"),
]


@cache
def learned(name):
    models = [FAMILIES[name].at(level) for level in range(1, 6)]
    successor = EditRuleSuccessor()
    return successor.rule(successor.fit(FAMILIES[name].space, models, {}, 0).value), models[-1]


def unfold(name):
    rule, model = learned(name)
    return EditRule(rule.program, rule.groups).unfold(model)


@pytest.fixture
def edits(monkeypatch):
    """Every state that a rule is asked about."""
    asked, edit = [], Program.edit
    monkeypatch.setattr(Program, "edit", lambda *call: asked.append(call[-1]) or edit(*call))
    return asked


def wanders(automaton, rng, n=200, length=40):
    """Words that mostly stay inside `automaton`."""
    words = []
    for steps in rng.integers(length, size=n):
        state, word = 0, []
        while len(word) < steps and state >= 0:
            weights = (automaton.transitions[state] >= 0) + 0.01
            word.append(rng.choice(len(weights), p=weights / weights.sum()))
            state = automaton.transitions[state, word[-1]]
        words.append(word)
    return pad_words(words)


@pytest.mark.parametrize("name", SOME)
def test_growing_on_demand_answers_as_the_true_automaton_does(name, monkeypatch):
    learned(name)
    monkeypatch.setattr(growth, "SMALL", 0)
    levels = unfold(name)
    for level in 9, 7:
        lazy, truth = levels.at(level - 5), FAMILIES[name].at(level)
        assert isinstance(lazy, LazyAutomaton)
        words = wanders(truth, stream(name))
        assert np.array_equal(run(lazy, words).read, run(truth, words).read)
        assert np.array_equal(lazy(words), truth(words))
        assert equivalent(lazy.table(), truth)


@pytest.mark.parametrize("name", [*SOME[:6], "from m to 2m"])
def test_several_steps_at_once_equal_one_at_a_time(name):
    rule, model = learned(name)
    afresh = model
    for _ in range(3):
        afresh = rule(afresh, 1)
    assert np.array_equal(rule(model, 3).transitions, afresh.transitions)


@pytest.mark.parametrize("name", ["dyck1", "modulo", "from m to 2m"])
def test_work_is_in_proportion_to_the_states_added(name, edits):
    learned(name)
    work = []
    for times in 300, 3000:
        edits.clear()
        unfold(name).table(times)
        work.append(len(edits))
    assert 9 < work[1] / work[0] < 11


def test_a_word_of_depth_100_makes_few_states_of_dyck2(edits):
    level = unfold("dyck2").at(95)
    edits.clear()
    opens = (2 * stream(0).integers(2, size=101)).tolist()
    word = opens[1:] + [symbol + 1 for symbol in opens[:0:-1]]
    deeper, wrong = [opens[0], *word, opens[0] + 1], [*word[:-1], word[-1] ^ 2]
    assert level(pad_words([word, wrong, deeper])).tolist() == [1, 0, 0]
    assert len(set(edits)) < 1000


def test_depth_does_not_run_into_the_recursion_limit():
    word = [0] * 300 + [2] * 300 + [1] * 300 + [3] * 300
    assert unfold("shuffle2").at(2000)(pad_words([word, word[1:]])).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "last", "limit"),
    [("dyck2", 17, "states"), ("shuffle2", 998, "states"), ("count what is left", 1998, "edits")],
)
def test_a_table_past_a_limit_is_refused_before_it_is_grown(name, last, limit, edits):
    levels = unfold(name)
    edits.clear()
    with pytest.raises(TooLarge, match=limit) as refusal:
        levels.table(last + 1 - 5)
    assert (5 + refusal.value.times, edits) == (last, [])


def test_a_rule_that_cannot_be_lazy_stops_at_its_last_whole_level(monkeypatch):
    levels = unfold("from m to 2m")
    monkeypatch.setattr(limits, "MAX_STATES", 201)
    with pytest.raises(OutOfReach, match="201 states") as limit:
        levels.at(5000)
    assert limit.value.times == 95
    assert equivalent(limit.value.best, FAMILIES["from m to 2m"].at(100))


def test_a_word_that_needs_too_many_states_gets_no_answer(monkeypatch):
    level = unfold("dyck1").at(10_000)
    monkeypatch.setattr(limits, "MAX_STATES", 100)
    assert level(pad_words([[0] * n + [1] * n for n in (200, 20)])).tolist() == [-1, 1]


def test_a_step_that_would_never_end_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STATES", 1000)
    slots = (Case((), NEW),), (Case((), KEEP),)
    with pytest.raises(OutOfReach, match="1,000 states") as limit:
        EditRule(Program(slots, slots), [[0]])(machine(0, lambda *_: None, bool, symbols=1), 1)
    assert limit.value.times == 0


@pytest.mark.parametrize(
    "size",
    [lambda n: 7, lambda n: 3 * n, lambda n: n**3, lambda n: 3**n - n, lambda n: n * 2**n + n // 2],
)
def test_the_forecast_continues_polynomial_and_exponential_growth(size):
    totals = [size(n) for n in range(16)]
    assert list(islice(extrapolate(totals), 40)) == [size(n) for n in range(40)]


def test_from_too_few_steps_the_forecast_errs_low_but_still_bends():
    size = [n * 2**n + n * n for n in range(5, 15)]
    ahead = list(islice(extrapolate(size[:5]), 10))
    assert all(low <= high for low, high in zip(ahead, size, strict=True))
    assert ahead[-1] > size[-1] / 4
