import numpy as np
import pytest
from aalpy import MooreMachine, MooreState, bisimilar
from hypothesis import given
from hypothesis import strategies as st

from helpers import all_words, dyck, encode, induce, modulo
from peanobench import Automaton
from peanobench.automata.algorithms import equivalent, extends, minimise, trim

WORDS = all_words(2, 9)


@st.composite
def automata(draw, per_position=False):
    size = draw(st.integers(1, 4))
    row = st.lists(st.integers(-1, size - 1), min_size=2, max_size=2)
    rows = draw(st.lists(row, min_size=size, max_size=size))
    outputs = draw(st.lists(st.integers(0, 1), min_size=size, max_size=size))
    return Automaton(np.array(rows), np.array(outputs), per_position)


def in_aalpy(automaton):
    outputs = [*automaton.outputs.tolist(), 0]
    states = [MooreState(f"s{number}", output) for number, output in enumerate(outputs)]
    for state, row in zip(states, [*automaton.transitions.tolist(), [-1, -1]], strict=True):
        state.transitions = {symbol: states[target] for symbol, target in enumerate(row)}
    return MooreMachine(states[0], states)


def test_an_acceptor_rejects_what_leaves_its_table():
    assert dyck(2)(encode(["", "(())", "((()))", ")(", "("])).tolist() == [1, 1, 0, 0, 0]


def test_per_position_there_is_no_answer_past_the_table():
    automaton = Automaton(dyck(1).transitions, np.array([0, 1]), per_position=True)
    assert automaton(encode(["()(()"])).tolist() == [[0, 1, 0, 1, -1, -1]]


@given(automata())
def test_runs_agree_with_aalpy(automaton):
    theirs, words = in_aalpy(automaton), all_words(2, 4)[1:]
    sequences = (word[word >= 0].tolist() for word in words)
    expected = [theirs.execute_sequence(theirs.initial_state, word)[-1] for word in sequences]
    assert automaton(words).tolist() == expected


@given(automata(), automata())
def test_comparisons_agree_with_aalpy_and_with_trying_every_word(first, second):
    assert equivalent(first, second) == bisimilar(in_aalpy(first), in_aalpy(second))
    assert extends(first, second) == (first(all_words(2, 12)) >= second(all_words(2, 12))).all()


@given(st.booleans().flatmap(automata))
def test_minimising_keeps_the_answers_and_is_stable(automaton):
    small = minimise(automaton)
    assert np.array_equal(small(WORDS), automaton(WORDS))
    assert np.array_equal(minimise(small).transitions, small.transitions)


@given(automata())
def test_minimising_leaves_one_state_for_each_distinct_future(automaton):
    suffixes = [word[word >= 0].tolist() for word in all_words(2, 4)]
    futures = set()
    for prefix in suffixes:
        words = [(prefix + suffix + [-1] * 8)[:8] for suffix in suffixes]
        futures.add(tuple(automaton(np.array(words))))
    assert len(minimise(automaton)) == max(1, sum(map(any, futures)))


def test_trimming_keeps_what_the_words_use():
    assert equivalent(trim(dyck(5), encode(["(())", "()"])), dyck(2))


def test_a_difference_is_found_however_deep_it_lies():
    assert not equivalent(dyck(300), dyck(301))
    assert extends(dyck(301), dyck(300))
    assert not extends(modulo(3), modulo(2))


def test_a_transition_must_lead_to_a_state():
    with pytest.raises(ValueError, match="does not exist"):
        Automaton(np.array([[1, -1]]), np.array([1]))


@pytest.mark.parametrize("index", [-3, -2, 2, 3])
@pytest.mark.parametrize("times", [0, 5000], ids=["table", "lazy"])
def test_an_index_that_is_no_symbol_is_refused(index, times):
    automaton = induce([dyck(level) for level in (1, 2, 3)]).value(dyck(3), times)
    assert automaton(np.array([[0, 1, -1]])).tolist() == [1]
    with pytest.raises(ValueError, match=f"hold {index}, but .* 0 to 1"):
        automaton(np.array([[0, 1, index]]))
